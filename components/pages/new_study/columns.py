"""The form's risk factors: what is made of each column, for the user to confirm or change."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.model import Kind
from analytics.cohort.roles import ROLES
from analytics.intake.decisions import Reason
from analytics.wording import counted
from components.pages.new_study import fields
from components.pages.new_study.fields import LABELS, FormState, grid, select, setting
from components.pages.new_study.state.survey import ColumnGuess
from components.text.numbers import percent
from components.widgets import ui

_PAGE = 60
_KINDS = [(Kind.NUMBER, "Number"), (Kind.YES_NO, "Yes or no"), (Kind.CATEGORY, "Category")]
_STRAYS = [(None, "Ask"), ("missing", "Count as missing"), ("limit", 'Read "<5" as 5')]
_HEADS = ("Column", "Read as", "Meaning", "Missing", "Change")


def _is_used(state: FormState, column: ColumnGuess) -> bool:
    if found := state.review.assembly:
        return any(factor.name == column.name for factor in found.cohort.factors)
    return column.left_out is None and column.name not in state.listed("exclude")


def _is_fixed(column: ColumnGuess) -> bool:
    """Whether no tick could make it a risk factor."""
    reason = column.left_out and column.left_out.reason
    is_id = column.left_out is not None and column.left_out.why.startswith("is the patient id")
    return reason is Reason.OUTCOME or is_id or not (column.kind or column.question)


def _meaning(state: FormState, column: ColumnGuess) -> Component:
    if column.question and _is_used(state, column):
        return ui.badge("Needs an answer", "warn")
    if column.suspicion and _is_used(state, column):
        return html.Span(f"It {column.suspicion.why}.", className="doubt")
    found = state.review.assembly
    reasons = {each.column: each for each in found.left_out} if found else {}
    unit = f" in {column.unit}" if column.unit else ""
    if left_out := reasons.get(column.name, column.left_out):
        role = f"{column.label}{unit}. " if column.role and left_out.reason is Reason.CHOICE else ""
        return html.Span(f"{role}It {left_out.why}.", className="muted")
    levels = list(dict.fromkeys(column.levels.values()))
    shown = ", ".join(levels[:4]) + (", …" if len(levels) > 4 else "")
    if column.kind is Kind.CATEGORY:
        count = counted(len(levels) or column.distinct, "level")
        return html.Span(f"{count}: {shown}" if shown else count)
    if column.role == "sex":
        return html.Span(", ".join(f"{value} = {name}" for value, name in column.levels.items()))
    return html.Span(f"{column.label}{unit}")


def _level_names(state: FormState, column: ColumnGuess) -> list[Component]:
    if column.kind is Kind.NUMBER or (column.kind is Kind.YES_NO and column.role):
        return []
    key = ("columns", column.name, "levels")
    return [
        state.text(f"Name for {label}", (*key, value), column.levels.get(value, ""))
        for value, label in column.options
    ]


def _editor(state: FormState, column: ColumnGuess) -> Component:
    key = ("columns", column.name)
    roles = sorted(((name, role.label) for name, role in ROLES.items()), key=lambda r: r[1].lower())
    role = state.at(*key, "role") or column.role or ""
    parts = [
        state.text("Label", (*key, "label"), column.label),
        select("Clinical role", setting((*key, "role")), [("", "None"), *roles], role),
    ]
    if role and ROLES[role].unit:
        units = [(unit, unit) for unit in ROLES[role].units]
        chosen = state.at(*key, "unit") or column.unit
        parts.append(select("Unit", setting((*key, "unit")), units, chosen))
    elif column.kind is Kind.NUMBER:
        parts.append(state.text("Unit", (*key, "unit"), column.unit))
    for which, label in (("men", "Value for men"), ("yes", "Value for yes")):
        if given := state.listed(*key, which):
            parts.append(select(label, setting((*key, which)), column.options, str(given[0])))
    if column.kind is Kind.NUMBER:
        parts.append(state.text(LABELS["bands"], (*key, "bands"), "20 50", hint=fields.BANDS_HINT))
    parts.append(state.text("Codes that mean missing", (*key, "missing"), "999 -1"))
    if state.at(*key, "stray"):
        parts.append(state.select("Words among the numbers", (*key, "stray"), _STRAYS))
    names = grid(*_level_names(state, column))
    group = ui.group(f"Settings of {column.name}", "stack", grid(*parts), names)
    return html.Tr(html.Td(group, colSpan=len(_HEADS)), className="editor")


def _rows(state: FormState, column: ColumnGuess) -> list[Component]:
    name, fixed = column.name, _is_fixed(column)
    editing = state.form.shown.get("column") == name
    chosen = state.at("columns", name, "kind") or column.kind
    kind = select(f"Read {name} as", setting(("columns", name, "kind")), _KINDS, chosen, bare=True)
    edit = {"do": "show", "part": "column", "value": None if editing else name}
    label = "Done" if editing else "Edit"
    change = fields.button(label, edit, "quiet", aria_expanded=editing, aria_label=f"Edit {name}")
    missing = percent(column.missing / len(state.table)) if column.missing else ""
    use = {"do": "use", "column": name}
    cells = [
        html.Td(fields.tick(name, use, _is_used(state, column), disabled=fixed)),
        html.Td(None if fixed else kind),
        html.Td(_meaning(state, column)),
        html.Td(missing, className="number"),
        html.Td(change if not fixed or state.at("columns", name) else None, className="number"),
    ]
    return [html.Tr(cells), *([_editor(state, column)] if editing else [])]


def _pager(state: FormState, start: int, total: int) -> Component:
    def turn(label: str, to: int) -> Component:
        edit = {"do": "show", "part": "from", "value": to}
        return fields.button(label, edit, disabled=not 0 <= to < total)

    label, sought = "Find a column", state.form.shown.get("find") or ""
    find = fields.text(label, {"do": "show", "part": "find"}, sought, label, bare=True)
    where = f"{min(start + 1, total)}–{min(start + _PAGE, total)} of {total:,}"
    back, on = turn("Previous", start - _PAGE), turn("Next", start + _PAGE)
    return ui.div("row", find, back, html.Span(where), on)


def derived_factors(state: FormState) -> dict[str, str]:
    """Labels, by name, of the factors that are no column, such as BMI from height and weight."""
    factors = state.review.assembly.cohort.factors if state.review.assembly else ()
    own = [rule.get("name") for rule in state.listed("factors")]
    labels = {name: name for name in state.listed("exclude")} | {f.name: f.title for f in factors}
    return {k: v for k, v in labels.items() if k not in state.review.columns and k not in own}


def _derived(state: FormState) -> Component | None:
    boxes = [
        fields.tick(label, {"do": "use", "column": name}, name not in state.listed("exclude"))
        for name, label in derived_factors(state).items()
    ]
    heading = html.H3("Derived from the columns")
    return ui.div("part", heading, ui.div("ticks", *boxes)) if boxes else None


def columns_card(state: FormState) -> Component:
    columns, shown = list(state.review.columns.values()), state.form.shown
    paged = len(columns) > _PAGE
    sought = (shown.get("find") or "").lower() if paged else ""
    found = [c for c in columns if sought in f"{c.name} {c.label}".lower()]
    start = shown.get("from", 0) if shown.get("from", 0) < len(found) else 0
    heads = [html.Th(head, scope="col") for head in _HEADS[:3]]
    heads.append(html.Th(_HEADS[3], scope="col", className="number"))
    heads.append(html.Th(html.Span(_HEADS[4], className="unseen"), scope="col"))
    rows = [row for column in found[start : start + _PAGE] for row in _rows(state, column)]
    used = [column.name for column in columns if _is_used(state, column)]
    none = {"do": "use_none", "columns": used}
    return ui.card(
        "Risk factors",
        ui.muted("Tick only what was known at the start of follow-up."),
        _derived(state),
        _pager(state, start, len(found)) if paged else None,
        html.Div(html.Table([html.Thead(html.Tr(heads)), html.Tbody(rows)]), className="table"),
        tools=fields.button("Untick all", none, "quiet", disabled=not used),
        className="form-columns",
    )
