"""The form's own risk factors and exclusion rules: named lists of conditions."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.model import Kind
from analytics.studies.spec import Key
from components.pages.new_study.fields import Controls, button, fields, named, select, setting
from components.pages.new_study.state.edits import rule_join

_OPERATORS = {
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "<": "is below",
    "=": "is",
    "!=": "is not",
    "missing": "is missing",
    "present": "is not missing",
}
_JOINS = [("all", "all of these hold"), ("any", "any of these holds")]
_BLANK = {"operator": ">="}


def _value(state: Controls, key: Key) -> Component | None:
    operator, column = (
        state.at(*key, "operator"),
        state.review.columns.get(state.at(*key, "column")),
    )
    if operator in ("missing", "present"):
        return None
    given = state.listed(*key, "value")
    if column and column.values and column.kind is not Kind.NUMBER and len(given) <= 1:
        options = [(choice.value, choice.label) for choice in column.values]
        return select("Value", setting((*key, "value")), options, str(given[0]) if given else None)
    return state.text("Value", (*key, "value"), column.unit if column else "")


def _condition(state: Controls, key: Key, removable: bool) -> Component:
    remove = (
        button("Remove condition", {"do": "remove", "key": key}, "quiet") if removable else None
    )
    if {"all", "any"} & state.at(*key).keys():
        return fields(html.P("A group of conditions from the spec.", className="muted"), remove)
    return fields(
        state.select("Column", (*key, "column"), named(state.table.columns)),
        state.select("Comparison", (*key, "operator"), _OPERATORS.items()),
        _value(state, key),
        remove,
    )


def _rule(state: Controls, key: Key, noun: str, example: str) -> Component:
    join = rule_join(state.at(*key))
    conditions = len(state.at(*key, join))
    joining = select("Applies when", {"do": "join", "key": key}, _JOINS, join)
    actions = [
        button("Add a condition", {"do": "add", "key": [*key, join], "value": _BLANK}),
        button(f"Remove this {noun}", {"do": "remove", "key": key}, "quiet"),
    ]
    return html.Div(
        [
            fields(
                state.text("Name", (*key, "name"), example), joining if conditions > 1 else None
            ),
            *(_condition(state, (*key, join, i), conditions > 1) for i in range(conditions)),
            html.Div(actions, className="row"),
        ],
        className="stack part",
        role="group",
        **{"aria-label": f"{noun.capitalize()} {int(key[1]) + 1}"},
    )


def _rules(state: Controls, kind: str, noun: str, example: str) -> list[Component]:
    add = {"do": "add", "key": [kind], "value": {"all": [_BLANK]}}
    rules = [_rule(state, (kind, i), noun, example) for i in range(len(state.listed(kind)))]
    return [*rules, html.Div(button(f"Add a {noun}", add), className="row")]


def own_factors(state: Controls) -> list[Component]:
    about = "A yes/no risk factor from conditions on your columns, in the file's own units."
    return [html.P(about, className="muted"), *_rules(state, "factors", "factor", "Large waist")]


def only_these(state: Controls) -> list[Component]:
    about = "Keep only the rows for which each of these is known to be true."
    conditions = [_condition(state, ("where", i), True) for i in range(len(state.listed("where")))]
    add = button("Add a condition", {"do": "add", "key": ["where"], "value": _BLANK})
    return [html.P(about, className="muted"), *conditions, html.Div(add, className="row")]


def exclusions(state: Controls) -> list[Component]:
    about = "Patients to leave out. The Cohort page counts those whom each rule removes."
    return [html.P(about, className="muted"), *_rules(state, "exclusions", "rule", "Under 18")]
