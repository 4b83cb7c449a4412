"""The page's frame. What depends on the cut is filled in by callbacks.py."""

from dash import html
from dash.development.base_component import Component

from analytics.studies.comparison import reference_lines
from components.figures.curves import shown_time
from components.figures.style import figure
from components.figures.tradeoff import tradeoff_figure
from components.pages.hierarchy import cluster_table
from components.pages.hierarchy.cut_line import dendrogram_card, number_field
from components.pages.hierarchy.naming import views_menu
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.server.settings import current_settings
from components.text.risks import risk_footnote
from components.widgets.controls import menu
from components.widgets.graph import graph
from components.widgets.tables import table_downloads
from components.widgets.text import answer, card, icon, method

_EXPORTS = (
    ("Report (HTML)", "report.html", False),
    ("Report under disclosure rules", "report.html?disclosure=1", False),
    ("Rules as SQL (PostgreSQL, SQLite, DuckDB)", "rules.sql", False),
    ("Rules for MySQL", "rules.sql?dialect=mysql", False),
    ("Rules for SQL Server", "rules.sql?dialect=tsql", False),
    ("Each patient's cluster (CSV)", "patients.csv", True),
    ("Each patient's cluster (Excel)", "patients.xlsx", True),
)


def _actions(screen: Screen) -> list[Component]:
    if screen.presenting:
        hint = html.Span("← → one split at a time", className="muted small")
        return [hint, html.Button("Leave", className="button", **{"data-action": "leave"})]
    exports = [
        html.Button(label, className="button", **{"data-export": target})
        for label, target, by_patient in _EXPORTS
        if not (by_patient and current_settings().read_only)
    ]
    return [
        views_menu(screen.address),
        menu([icon("download"), "Export"], *exports),
        html.Button([icon("present"), "Present"], className="button", **{"data-action": "present"}),
    ]


def _curves_card(screen: Screen) -> Component:
    stage = screen.address.hierarchies
    unit = shown_time(stage.last_time, stage.time_unit)[1]
    horizon = number_field("horizon", f"Horizon ({unit})" if unit else "Horizon")
    tools = [html.Div(id="scale-switch"), html.Div(id="part-switch"), horizon]
    blank = figure([], xaxis={"visible": False}, yaxis={"visible": False})
    return html.Section(
        [
            html.Div(tools, className="card-head curve-tools"),
            graph(blank, "Curves by cluster", "100%", id="curves"),
            html.Div(id="at-risk"),
            html.P(id="curves-note", className="muted small"),
        ],
        className="card fills",
        **{"aria-label": "Curves"},
    )


def _tradeoff_card(screen: Screen) -> Component:
    address = screen.address
    drawn = tradeoff_figure(
        address.hierarchies, address.cut.hierarchy, screen.height, reference_lines(address.study)
    )
    plot = graph(drawn, "Clusters and concordance against the cut", 270, id="tradeoff")
    marks = [html.Div(className="cut-mark", hidden=True) for _ in range(2)]
    return card(
        "Detail against accuracy",
        html.Div([plot, *marks], id="tradeoff-plots"),
        method(
            "A lower cut gives more clusters. Concordance is the chance that, of two patients, the "
            "one who has the event first was given the higher risk: 0.5 is a coin toss, and 1 is "
            "perfect. Training patients chose the splits, so their curve flatters; the held-out "
            "one can be quoted.",
            "The best and suggested cuts come from five-fold cross-validation among the training "
            "patients. The suggested cut has the fewest clusters within one standard error of the "
            "best. Click a point to cut there.",
        ),
    )


def _table_card(screen: Screen) -> Component:
    stage = screen.address.hierarchies
    return card(
        "Clusters, by predicted risk",
        html.Div(cluster_table.grid(), id="table-frame"),
        html.P(risk_footnote(stage, screen.address.study.spec), className="muted small"),
        method(
            f"The hierarchy was grown on {stage.patients - stage.held_out:,} training patients, "
            f"splitting only into groups of at least {stage.min_size:,}; {stage.held_out:,} "
            "patients were held out and influenced nothing. A node's height, SSR, is the sum of "
            "its squared martingale residuals, and is close to its number of training events.",
            "Observed risks exaggerate the extremes, because most of these patients chose the "
            "splits. The predicted risk corrects for that: it leans on the parent cluster as far "
            "as a cluster lacks events, and is then adjusted to what cross-validation observed at "
            "that level of risk. The held-out risk is the independent check.",
        ),
        tools=[html.Div(id="column-switch"), table_downloads("clusters")],
    )


def layout(address: Address) -> Component:
    screen = Screen(address)
    detail = html.Section(id="detail", className="card", **{"aria-label": "Cluster detail"})
    return html.Div(
        [
            answer(html.Span("…", id="headline"), html.Span(id="byline"), _actions(screen)),
            html.Div([dendrogram_card(screen), _curves_card(screen)], className="pair stage"),
            html.Div([_tradeoff_card(screen), detail], className="pair backstage"),
            html.Div(_table_card(screen), className="backstage"),
        ],
        className="stack hierarchy" + " presenting" * screen.presenting,
    )
