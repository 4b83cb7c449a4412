"""The page's frame. What depends on the cut is filled in by a callback."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.model import AGE
from analytics.cohort.units import factor_units
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.model import Hierarchies
from analytics.hierarchy.settings import ONLY_GUIDED, Criterion
from analytics.studies.comparison import hazards_reading, reference_lines
from analytics.wording import listed
from components.figures.curves import Scale, shown_time
from components.figures.tradeoff import tradeoff_figure
from components.pages.hierarchy import cluster_table, flow, own_split
from components.pages.hierarchy.cut_line import dendrogram_card, drawing, number_field
from components.pages.hierarchy.naming import views_menu
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.server.cache import memoised
from components.server.settings import current_settings
from components.text.risks import risk_footnote
from components.widgets import ui

_SCALE_NAMES = {
    Scale.RISK: "Risk",
    Scale.SURVIVAL: "Survival",
    Scale.HAZARD: "Cum. hazard",
    Scale.LOGLOG: "LOGLOGS",
}
_EXPORTS = (
    ("Report (HTML)", "report.html", False),
    ("Manuscript (Word)", "report.docx", False),
    ("Slides (PowerPoint)", "report.pptx", False),
    ("Pocket card (PDF)", "card.pdf", False),
    ("Pocket card (HTML)", "card.html", False),
    ("Report under disclosure rules", "report.html?disclosure=1", False),
    ("Manuscript under disclosure rules", "report.docx?disclosure=1", False),
    ("Slides under disclosure rules", "report.pptx?disclosure=1", False),
    ("Card under disclosure rules", "card.pdf?disclosure=1", False),
    ("Rules as SQL (PostgreSQL, SQLite, DuckDB)", "rules.sql", False),
    ("Rules for MySQL", "rules.sql?dialect=mysql", False),
    ("Rules for SQL Server", "rules.sql?dialect=tsql", False),
    ("Each patient's cluster (CSV)", "patients.csv", True),
    ("Each patient's cluster (Excel)", "patients.xlsx", True),
)


def _units_menu(candidates: Candidates) -> Component | None:
    """For every page and export: each unit that some risk factor could take in place of its own."""
    offered: dict[str, list[str]] = {}
    for factor in candidates.factors:
        for unit in factor_units(factor)[1:]:
            offered.setdefault(unit, []).append(factor.label)
    items = []
    for unit, labels in offered.items():
        chosen, others = unit in candidates.units, [u for u in candidates.units if u != unit]
        units = ",".join(others if chosen else [unit, *others]) or None
        button = ui.go(unit, {"units": units}, aria_pressed=chosen)
        items.append(ui.div("row unit-choice", button, html.Span(listed(labels, 4))))
    label = f"Units: {', '.join(candidates.units)}".removesuffix(": ")
    return ui.menu(label, html.H3("Show in"), *items) if items else None


def _actions(screen: Screen) -> list[Component]:
    if screen.presenting:
        steps = (("← Merge", "merge"), ("Split →", "split"), ("Leave", "leave"))
        return [ui.button(text, data_action=to) for text, to in steps]
    exports = [
        ui.button(label, data_export=target)
        for label, target, by_patient in _EXPORTS
        if not (by_patient and current_settings().read_only)
    ]
    return [
        _units_menu(screen.cut.stage.candidates),
        views_menu(screen.address),
        ui.menu([ui.icon("download"), "Export"], *exports),
        ui.button([ui.icon("present"), "Present"], data_action="present"),
    ]


def scale_switch(screen: Screen) -> Component:
    return ui.switch("Curve", "curves", _SCALE_NAMES, screen.scale)


def part_switch(screen: Screen) -> Component | None:
    parts = screen.parts
    return ui.switch("Patients shown", "part", parts, screen.part) if len(parts) > 1 else None


def curves_note(screen: Screen) -> str:
    if screen.scale is not Scale.LOGLOG:
        return ""
    cut = screen.cut
    return memoised(cut.study, ("hierarchy",), ("hazards", cut.key), lambda: hazards_reading(cut))


def _curves_card(stage: Hierarchies) -> Component:
    unit = shown_time(stage.last_time, stage.time_unit)[1]
    labels = {"horizon": f"Horizon ({unit})" if unit else "Horizon"}
    if stage.origin is not None:
        first = "From age" if stage.time_unit == AGE else f"From ({unit or 'time'})"
        labels = {"origin": first, "horizon": "to"}
    span = ui.div("row", *(number_field(*each) for each in labels.items()))
    parts = [
        ui.div("card-head", html.Div(id="scale-switch"), html.Div(id="part-switch"), span),
        drawing("curves", "Curves"),
        html.P(id="curves-note", className="muted small"),
    ]
    return html.Section(parts, className="card fills", **{"aria-label": "Curves and their scale"})


def _tradeoff_card(screen: Screen) -> Component:
    cut = screen.cut
    drawn = tradeoff_figure(cut.stage, cut.hierarchy, screen.ruler, reference_lines(cut.study))
    plot = ui.graph(drawn, "Clusters and concordance against the cut", 290, id="tradeoff")
    marks = [html.Div(className="cut-mark", hidden=True) for _ in range(2)]
    return ui.card(
        "Detail against accuracy",
        html.Div([plot, *marks], id="tradeoff-plots"),
        ui.method(
            "A lower cut gives more clusters. Concordance is the chance that, of two patients, the "
            "one who has the event first was given the higher risk: 0.5 is a coin toss, and 1 is "
            "perfect. Training patients chose the splits, so their curve flatters; the solid "
            "one can be quoted.",
            "The best and suggested cuts come from five-fold cross-validation among the training "
            "patients. The suggested cut has the fewest clusters within one standard error of the "
            "best. Click a point to cut there.",
        ),
    )


def _how_grown(screen: Screen) -> list[str]:
    stage = screen.cut.stage
    checked = {
        "held-out": f"{stage.held_out:,} more were held out and influenced nothing: their risk is "
        "the independent check.",
        "cross-validated": "It is checked by repeating the whole analysis without some patients, "
        "and judging it on those: they are out of fold.",
        "apparent": "Nobody was held out, so nothing checks it.",
    }
    height = (
        "A node's height, deviance, is how much the smooth model's risks still differ within it."
        if screen.cut.hierarchy.criterion is Criterion.GUIDED
        else "A node's height, SSR, is the sum of its squared martingale residuals, and is close "
        "to its number of training events."
    )
    return [
        f"The hierarchy was grown on {stage.patients - stage.held_out:,} patients, splitting only "
        f"into groups of at least {stage.min_size:,}. {checked[stage.judged_on]} {height}",
        "Observed risks exaggerate the extremes, because these patients chose the splits. The "
        "predicted risk corrects for that. Classes are runs of clusters in order of predicted "
        "risk, with the borders that keep the most concordance.",
        *[ONLY_GUIDED] * (stage.origin is not None),
    ]


def _table_card(screen: Screen) -> Component:
    return ui.card(
        "Clusters, by predicted risk",
        html.Div(cluster_table.grid(), id="table-frame"),
        ui.small(risk_footnote(screen.cut.stage, screen.cut.study.spec)),
        ui.method(*_how_grown(screen)),
        tools=[html.Div(id="column-switch"), ui.downloads("clusters")],
    )


def layout(address: Address) -> Component:
    screen = Screen(address)
    _ = screen.grouping  # A link with an impossible move is refused here, with a way out.
    flowing = flow.is_shown(screen)
    tree = dendrogram_card(screen, flow.tree_switch(screen), flow.panel() if flowing else None)
    detail = html.Section(id="detail", className="card", **{"aria-label": "Cluster detail"})
    return ui.div(
        "stack hierarchy" + " presenting" * screen.presenting + " flowing" * flowing,
        ui.answer(html.Span("…", id="headline"), html.Span(id="byline"), _actions(screen)),
        own_split.banner(address.cut),
        ui.div("pair stage", tree, _curves_card(address.hierarchies)),
        html.Div(id="classes", className="backstage"),
        ui.div("pair backstage", detail, _tradeoff_card(screen)),
        html.Div(id="own-split", className="backstage"),
        ui.div("backstage last", _table_card(screen)),
    )
