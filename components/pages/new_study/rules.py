"""The form's own risk factors and exclusion rules: named lists of conditions."""

from dash.development.base_component import Component

from analytics.cohort.model import Kind
from analytics.studies.spec import Key
from components.pages.new_study import fields
from components.pages.new_study.fields import Controls, grid, named, select, setting
from components.pages.new_study.state.edits import rule_join
from components.widgets import ui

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
    if state.at(*key, "operator") in ("missing", "present"):
        return None
    given, column = state.listed(*key, "value"), state.review.columns.get(state.at(*key, "column"))
    if column and column.values and column.kind is not Kind.NUMBER and len(given) <= 1:
        chosen = str(given[0]) if given else None
        return select("Value", setting((*key, "value")), column.options, chosen)
    return state.text("Value", (*key, "value"), column.unit if column else "")


def _condition(state: Controls, key: Key, removable: bool) -> Component:
    remove = fields.remover("Remove condition", key) if removable else None
    if {"all", "any"} & state.at(*key).keys():
        return grid(ui.muted("A group of conditions from the spec."), remove)
    return grid(
        state.select("Column", (*key, "column"), named(state.table.columns)),
        state.select("Comparison", (*key, "operator"), _OPERATORS.items()),
        _value(state, key),
        remove,
    )


def _rule(state: Controls, key: Key, noun: str, example: str) -> Component:
    join = rule_join(state.at(*key))
    conditions = len(state.at(*key, join))
    joining = select("Applies when", {"do": "join", "key": key}, _JOINS, join)
    add = fields.adder("Add a condition", (*key, join), _BLANK)
    return ui.group(
        f"{noun.capitalize()} {int(key[1]) + 1}",
        "stack part",
        grid(state.text("Name", (*key, "name"), example), joining if conditions > 1 else None),
        *(_condition(state, (*key, join, i), conditions > 1) for i in range(conditions)),
        ui.div("row", add, fields.remover(f"Remove this {noun}", key)),
    )


def _rules(state: Controls, kind: str, noun: str, example: str) -> list[Component]:
    rules = [_rule(state, (kind, i), noun, example) for i in range(len(state.listed(kind)))]
    return [*rules, ui.div("row", fields.adder(f"Add a {noun}", (kind,), {"all": [_BLANK]}))]


def own_factors(state: Controls) -> list[Component]:
    about = "A yes/no risk factor from conditions on your columns, in the file's own units."
    return [ui.muted(about), *_rules(state, "factors", "factor", "Large waist")]


def only_these(state: Controls) -> list[Component]:
    about = ui.muted("Keep only the rows for which each of these is known to be true.")
    conditions = [_condition(state, ("where", i), True) for i in range(len(state.listed("where")))]
    return [about, *conditions, ui.div("row", fields.adder("Add a condition", ("where",), _BLANK))]


def exclusions(state: Controls) -> list[Component]:
    about = "Patients to leave out. The Cohort page counts those whom each rule removes."
    return [ui.muted(about), *_rules(state, "exclusions", "rule", "Under 18")]
