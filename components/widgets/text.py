"""The page's answer, cards, notes and figures in words."""

from typing import Any

from dash import html, set_props
from dash.development.base_component import Component


def icon(name: str) -> Component:
    """A file in assets/icons, drawn in the colour of the text by its rule in icons.css."""
    return html.Span(className=f"icon icon-{name}", **{"aria-hidden": "true"})


def answer(sentence: Any, detail: Any = None, actions: Any = None) -> Component:
    """What every page opens with."""
    words = [html.H1(sentence), html.P(detail, className="muted") if detail is not None else None]
    return html.Div([html.Div(words), html.Div(actions, className="row")], className="answer")


def card(title: Any, *children: Any, tools: Any = None, className: str = "") -> Component:
    head = html.Div([html.H2(title), html.Div(tools, className="row")], className="card-head")
    return html.Section([head, *children], className=f"card {className}")


def small(text: Any) -> Component:
    """A footnote."""
    return html.P(text, className="muted small")


def method(*paragraphs: Any, title: str = "How this was worked out") -> Component:
    """The method, one click away."""
    return html.Details([html.Summary(title), *map(html.P, paragraphs)], className="method")


def notice(children: Any, tone: str = "info") -> Component:
    """`tone` is "info", "good", "warn" or "bad"."""
    return html.Div(children, className=f"notice {tone}")


def badge(text: str, tone: str = "info", title: str | None = None) -> Component:
    return html.Span(text, className=f"badge {tone}", title=title)


def stat(label: str, value: Any, note: Any = None) -> Component:
    """One large figure with its name above and, say, its interval below."""
    parts = [html.Span(label, className="stat-label"), html.Span(value, className="stat-value")]
    return html.Div([*parts, html.Span(note, className="stat-note")], className="stat")


def swatch(colour: str) -> Component:
    return html.Span(className="swatch", style={"background": colour})


def show_message(text: str) -> None:
    """From inside a callback: a message over the page, until it is closed or the URL changes."""
    close = html.Button("Close", className="button quiet", **{"data-action": "dismiss"})
    set_props("message", {"children": notice([html.Span(text), close], "bad")})
