"""The page's frame. What depends on the cut is filled in by callbacks.py."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.model import AGE
from analytics.hierarchy.settings import ONLY_GUIDED, Criterion
from analytics.studies.comparison import reference_lines
from components.figures.curves import shown_time
from components.figures.tradeoff import tradeoff_figure
from components.pages.hierarchy import cluster_table, flow, own_split
from components.pages.hierarchy.cut_line import dendrogram_card, drawing, number_field
from components.pages.hierarchy.naming import views_menu
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.server.settings import current_settings
from components.text.risks import risk_footnote
from components.widgets.controls import menu
from components.widgets.graph import graph
from components.widgets.tables import table_downloads
from components.widgets.text import answer, card, icon, method
from components.widgets.units import units_menu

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


def _actions(screen: Screen) -> list[Component]:
    if screen.presenting:
        steps = (("← Merge", "merge"), ("Split →", "split"), ("Leave", "leave"))
        return [html.Button(text, className="button", **{"data-action": to}) for text, to in steps]
    exports = [
        html.Button(label, className="button", **{"data-export": target})
        for label, target, by_patient in _EXPORTS
        if not (by_patient and current_settings().read_only)
    ]
    return [
        units_menu(screen.address.cut.stage.candidates),
        views_menu(screen.address),
        menu([icon("download"), "Export"], *exports),
        html.Button([icon("present"), "Present"], className="button", **{"data-action": "present"}),
    ]


def _curves_card(screen: Screen) -> Component:
    stage = screen.address.hierarchies
    unit = shown_time(stage.last_time, stage.time_unit)[1]
    labels = {"horizon": f"Horizon ({unit})" if unit else "Horizon"}
    if stage.origin is not None:
        first = "From age" if stage.time_unit == AGE else f"From ({unit or 'time'})"
        labels = {"origin": first, "horizon": "to"}
    tools = [html.Div(id="scale-switch"), html.Div(id="part-switch")]
    tools.append(html.Div([number_field(*each) for each in labels.items()], className="row"))
    return html.Section(
        [
            html.Div(tools, className="card-head"),
            drawing("curves", "Curves"),
            html.P(id="curves-note", className="muted small"),
        ],
        className="card fills",
        **{"aria-label": "Curves and their scale"},
    )


def _tradeoff_card(screen: Screen) -> Component:
    address = screen.address
    drawn = tradeoff_figure(
        address.hierarchies, address.cut.hierarchy, screen.ruler, reference_lines(address.study)
    )
    plot = graph(drawn, "Clusters and concordance against the cut", 290, id="tradeoff")
    marks = [html.Div(className="cut-mark", hidden=True) for _ in range(2)]
    return card(
        "Detail against accuracy",
        html.Div([plot, *marks], id="tradeoff-plots"),
        method(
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
    stage = screen.address.hierarchies
    checked = {
        "held-out": f"{stage.held_out:,} more were held out and influenced nothing: their risk is "
        "the independent check.",
        "cross-validated": "It is checked by repeating the whole analysis without some patients, "
        "and judging it on those: they are out of fold.",
        "apparent": "Nobody was held out, so nothing checks it.",
    }
    height = (
        "A node's height, deviance, is how much the smooth model's risks still differ within it."
        if screen.address.cut.hierarchy.criterion is Criterion.GUIDED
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
    address = screen.address
    return card(
        "Clusters, by predicted risk",
        html.Div(cluster_table.grid(), id="table-frame"),
        html.P(risk_footnote(address.hierarchies, address.study.spec), className="muted small"),
        method(*_how_grown(screen)),
        tools=[html.Div(id="column-switch"), table_downloads("clusters")],
    )


def layout(address: Address) -> Component:
    screen = Screen(address)
    _ = screen.grouping  # A link with an impossible move is refused here, with a way out.
    flowing = flow.is_shown(screen)
    tree = dendrogram_card(screen, flow.tree_switch(screen), flow.panel() if flowing else None)
    detail = html.Section(id="detail", className="card", **{"aria-label": "Cluster detail"})
    return html.Div(
        [
            answer(html.Span("…", id="headline"), html.Span(id="byline"), _actions(screen)),
            own_split.banner(address.cut),
            html.Div([tree, _curves_card(screen)], className="pair stage"),
            html.Div(id="classes", className="backstage"),
            html.Div([detail, _tradeoff_card(screen)], className="pair backstage"),
            html.Div(id="own-split", className="backstage"),
            html.Div(_table_card(screen), className="backstage last"),
        ],
        className="stack hierarchy" + " presenting" * screen.presenting + " flowing" * flowing,
    )
