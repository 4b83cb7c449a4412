"""The elements that pages are built from. assets/base.css gives them their looks."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from components.figures.style import CONFIG, Figure, figure

BLANK = figure([], xaxis={"visible": False}, yaxis={"visible": False})


def attributes(**properties: Any) -> dict[str, Any]:
    """`aria_label` becomes aria-label, and `data_go` data-go. Their values are text, or JSON."""
    spelt = {}
    for name, value in properties.items():
        if name.startswith(("aria_", "data_")):
            spelt[name.replace("_", "-")] = value if isinstance(value, str) else json.dumps(value)
        else:
            spelt[name] = value
    return spelt


def div(className: str, *children: Any, **properties: Any) -> Component:
    return html.Div(children, className=className, **attributes(**properties))


def group(label: str, className: str, *children: Any, **properties: Any) -> Component:
    """Controls or cells that a screen reader announces together."""
    return div(className, *children, role="group", aria_label=label, **properties)


def icon(name: str) -> Component:
    """A file in assets/icons, drawn in the colour of the text by its rule in icons.css."""
    return html.Span(className=f"icon icon-{name}", **attributes(aria_hidden=True))


def answer(sentence: Any, detail: Any = None, actions: Any = None) -> Component:
    """What every page opens with."""
    words = [html.H1(sentence), muted(detail) if detail is not None else None]
    return div("answer", html.Div(words), html.Div(actions, className="row"))


def card(title: Any, *children: Any, tools: Any = None, className: str = "") -> Component:
    head = div("card-head", html.H2(title), html.Div(tools, className="row"))
    return html.Section([head, *children], className=f"card {className}")


def muted(text: Any) -> Component:
    return html.P(text, className="muted")


def small(text: Any) -> Component:
    """A footnote."""
    return html.P(text, className="muted small")


def hint(text: Any) -> Component:
    """A few quiet words within a row."""
    return html.Span(text, className="muted small")


def folded(title: Any, *children: Any, className: str = "method", **properties: Any) -> Component:
    return html.Details([html.Summary(title), *children], className=className, **properties)


def method(*paragraphs: Any, title: str = "How this was worked out") -> Component:
    """The method, one click away."""
    return folded(title, *map(html.P, paragraphs))


def notice(children: Any, tone: str = "info") -> Component:
    """`tone` is "info", "good", "warn" or "bad"."""
    return html.Div(children, className=f"notice {tone}")


def badge(text: str, tone: str = "info", title: str | None = None) -> Component:
    return html.Span(text, className=f"badge {tone}", title=title)


def stat(label: Any, value: Any, note: Any = None) -> Component:
    """One large figure with its name above and, say, its interval below."""
    parts = {"stat-label": label, "stat-value": value, "stat-note": note}
    return div("stat", *(html.Span(part, className=kind) for kind, part in parts.items()))


def swatch(colour: str) -> Component:
    return html.Span(className="swatch", style={"background": colour})


def button(label: Any, kind: str = "", **properties: Any) -> Component:
    """`kind` is "primary", "quiet" or "danger", or another class."""
    return html.Button(label, className=f"button {kind}", **attributes(**properties))


def go(label: Any, changes: Mapping[str, object], kind: str = "", **properties: Any) -> Component:
    """A button that changes parameters of the URL, by assets/shell.js. None removes one."""
    return button(label, kind, data_go=changes, **properties)


def switch(label: str, parameter: str, choices: Mapping[Any, str], chosen: Any) -> Component:
    """A row of buttons, of which one is pressed, for the values of one parameter."""
    buttons = (go(text, {parameter: v}, aria_pressed=v == chosen) for v, text in choices.items())
    return group(label, "switch", *buttons)


def menu(label: Any, *items: Any) -> Component:
    """A button that folds out its items."""
    summary = html.Summary(label, className="button")
    return html.Details([summary, div("menu-items", *items)], className="menu")


def minor_button(label: str, meaning: str, **properties: Any) -> Component:
    """`meaning` says in full what it does."""
    return html.Button(label, className="save", **attributes(aria_label=meaning, **properties))


def graph(
    drawn: Figure, name: str, height: int | str = 320, widest: int | None = None, **properties: Any
) -> Component:
    """`name` describes the figure to a screen reader and names its SVG and PNG downloads.

    Labels that were placed for one width drift in a much wider figure, which `widest` prevents.
    """
    saves = (
        minor_button(kind, f"Download {name} as {kind}", data_figure=kind.lower())
        for kind in ("SVG", "PNG")
    )
    size = {"height": height, "maxWidth": widest, "marginInline": widest and "auto"}
    plot = dcc.Graph(figure=drawn, config=CONFIG, responsive=True, style=size, **properties)
    return html.Figure([plot, div("saves", *saves)], className="figure", **{"aria-label": name})


def downloads(name: str) -> Component:
    """Buttons for the entry `name` of the page's `tables`, as the URL stands when pressed."""
    buttons = (
        minor_button(label, f"Download {name} as {label}", data_table=f"{name}.{kind}")
        for kind, label in (("csv", "CSV"), ("xlsx", "Excel"))
    )
    return div("row", *buttons)


def table(frame: pd.DataFrame, label: str, numbers: Collection[str] | None = None) -> Component:
    """Cells are ready text or components. `numbers` are aligned right: all but the first column,
    unless they are named."""
    numbers = frame.columns[1:] if numbers is None else numbers
    classes = ["number" if column in numbers else None for column in frame.columns]
    head = [html.Th(c, className=kind, scope="col") for c, kind in zip(frame, classes, strict=True)]
    rows = [
        html.Tr([html.Td(cell, className=kind) for cell, kind in zip(row, classes, strict=True)])
        for row in frame.to_numpy(dtype=object).tolist()
    ]
    body = html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)])
    return group(label, "table", body, tabIndex="0")
