"""The parts of the form that are folded away until they are wanted."""

from collections.abc import Callable
from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.cohort.model import Kind
from analytics.intake.decisions import Reason
from analytics.intake.settings import OF_THE_SCALE, Table1Settings
from analytics.studies.spec import Spec
from components.pages.new_study import fields
from components.pages.new_study.columns import derived_factors
from components.pages.new_study.fields import LABELS, FormState, grid, named, select, setting
from components.pages.new_study.rules import exclusions, only_these, own_factors
from components.text.numbers import RULE_NAMES, percent
from components.widgets import ui
from components.widgets.upload import drop_zone

_DEFAULTS = Spec()
_SHARES = (0.0, 0.2, 0.3, 0.4, 0.5)


def _table1(state: FormState) -> list[Any]:
    on, found = state.at("table1") is not None, state.review.assembly
    edit = {"do": "table1", "factors": list(derived_factors(state))}
    parts = [
        ui.muted(
            "Yes/no factors for incident diabetes, as in Table 1 of the paper on divisive "
            "clustering: glucose bands, obesity, and severity of hypertension and lipids. They are "
            "derived from the columns that have a clinical role, and take their place."
        ),
        fields.tick("Use the Table 1 factors", edit, on),
    ]
    if not on:
        return parts
    leave_out = "Also apply the paper's exclusions, such as diabetes at baseline"
    defaults = Table1Settings().model_dump(exclude={"exclusions"})
    limits = [state.text(LABELS[k], ("table1", k), f"{limit:g}") for k, limit in defaults.items()]
    absent = [f"{each.label} (needs {each.needs})" for each in found.not_available] if found else []
    return [
        *parts,
        fields.tick(
            leave_out, setting(("table1", "exclusions")), bool(state.at("table1", "exclusions"))
        ),
        grid(*limits),
        ui.notice(f"Not available from this file: {'; '.join(absent)}.") if absent else None,
    ]


def _numbers(state: FormState) -> list[tuple[str, str]]:
    return named(
        name
        for name, column in state.review.columns.items()
        if column.kind is Kind.NUMBER
        and not (column.left_out and column.left_out.reason in (Reason.OUTCOME, Reason.ID))
    )


def _scores(state: FormState) -> list[Any]:
    about = "A risk score in your file is compared with the clusters, and is no risk factor itself."
    boxes = fields.ticks("Score columns", ("scores",), _numbers(state), state.listed("scores"))
    return [ui.muted(about), boxes]


def _kmeans(state: FormState) -> list[Any]:
    key, about = ("kmeans", "variables"), "With none ticked, Cutline chooses the measurements."
    boxes = fields.ticks("Variables to cluster on", key, _numbers(state), state.listed(*key))
    return [ui.muted(about), boxes]


def _held_out(state: FormState) -> Component:
    share, column = state.at("holdout"), state.at("validation_column")
    shares = sorted({*_SHARES, share or 0.0})
    options: list[tuple[Any, str]] = [({}, "30%, or cross-validate if events are few")]
    options += [
        ({"holdout": s}, f"{percent(s)} at random" if s else "Nobody: accuracy will be too high")
        for s in shares
    ]
    options += [
        ({"validation_column": name}, f"Those marked in {name}")
        for name, each in state.review.columns.items()
        if each.distinct == 2 or name == column
    ]
    chosen = {"validation_column": column} if column else {"holdout": share}
    chosen = {key: value for key, value in chosen.items() if value is not None}
    edit = {"do": "one_of", "key": [], "among": ["holdout", "validation_column"]}
    return select("Held-out patients", edit, options, chosen)


def _settings(state: FormState) -> list[Any]:
    unit = f" ({state.review.time_unit})" if state.review.time_unit else ""
    delayed = state.at("origin") or any(state.at("outcomes", 0, key) for key in OF_THE_SCALE)
    rules = [(None, "All, opening on the best"), *RULE_NAMES.items()]
    ids = [(None, "Guess it"), ("", "There is none")]
    days = [(None, "Ask if unclear"), (True, "Day first"), (False, "Month first")]
    marks = [(None, "Ask if unclear"), (".", "Point: 1.5"), (",", "Comma: 1,5")]
    controls = grid(
        state.select("Split rule", ("hierarchy", "criterion"), rules),
        state.text(LABELS["min_size"], ("hierarchy", "min_size"), "Automatic: 15 to 50"),
        *([state.text(LABELS["origin"] + unit, ("origin",), "Automatic")] if delayed else []),
        state.text(LABELS["horizon"] + unit, ("horizon",), "Automatic"),
        _held_out(state),
        state.text(LABELS["seed"], ("seed",), _DEFAULTS.seed),
        state.select("Patient id", ("id",), [*ids, *named(state.table.columns)]),
        state.select("Order of dates", ("day_first",), days),
        state.select("Decimal mark", ("decimal",), marks),
    )
    simulated = bool(state.at("simulated"))
    return [
        controls,
        fields.tick(
            "Store the patient id", setting(("store_id",)), state.at("store_id") is not False
        ),
        fields.tick("These data are simulated", setting(("simulated",)), simulated),
    ]


def _spec(state: FormState) -> list[Any]:
    hint = "A TOML file from Download spec. It replaces the choices in this form."
    return [drop_zone("form-spec", "Choose or drop a spec", hint, (".toml",))]


_PARTS: dict[str, tuple[str, Callable[[FormState], list[Any]]]] = {
    "table1": ("Diabetes risk factors (Table 1)", _table1),
    "factors": ("Risk factors of your own", own_factors),
    "where": ("Only these patients", only_these),
    "exclusions": ("Exclusion rules", exclusions),
    "scores": ("Risk scores to compare with", _scores),
    "kmeans": ("K-means variables", _kmeans),
    "settings": ("Settings", _settings),
    "spec": ("Use a saved spec", _spec),
}


def _is_in_use(state: FormState, part: str) -> bool:
    given = state.at(part, "variables") if part == "kmeans" else state.at(part)
    return given not in (None, [])


def options_card(state: FormState) -> Component:
    parts = []
    for part, (title, contents) in _PARTS.items():
        label = [title, ui.badge("in use") if _is_in_use(state, part) else None]
        inside = contents(state) if state.form.shown.get(part) else None
        parts.append(html.H3(fields.unfold(state, part, label)))
        parts.append(inside and ui.div("stack folded", *inside))
    return ui.card("Optional", *parts, className="form-options")
