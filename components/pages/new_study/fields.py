"""The form's controls. Each names the edit that it makes, and assets/form.js sends it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.intake.reading.table import Table
from analytics.studies.spec import Key
from analytics.studies.uploads import Upload
from components.pages.new_study.state.draft import Draft, DraftForm
from components.pages.new_study.state.edits import Values, value_at
from components.pages.new_study.state.review import Review

Edit = dict[str, Any]
Options = Iterable[tuple[Any, str]]

LABELS: dict[str | int, str] = {
    "study_end": "Last day of the study",
    "icd10": "Codes of your own",
    "min_size": "Fewest training patients in a cluster",
    "bands": "Cut into bands at",
    "horizon": "Horizon of the risks",
    "origin": "Risks run from",
    "seed": "Seed",
    "sbp": "High systolic BP from (mmHg)",
    "dbp": "High diastolic BP from (mmHg)",
    "ldl": "High LDL from (mg/dL)",
    "triglycerides": "High triglycerides from (mg/dL)",
    "hdl_men": "Low HDL in men below (mg/dL)",
    "hdl_women": "Low HDL in women below (mg/dL)",
    "bmi": "Obesity from (kg/m²)",
    "fpg_normal": "Normal FPG up to (mg/dL)",
    "fpg_high": "High FPG above (mg/dL)",
    "fpg_diabetes": "Diabetes from FPG (mg/dL)",
}
"""Of the fields that are typed in, by their key, so that a message can name the field."""
BANDS_HINT = "Each number begins a band. With >20, the value 20 stays in the band below."


@dataclass(frozen=True)
class Controls:
    """All that the controls of a spec are drawn from. `values` are the spec's so far."""

    values: Values
    table: Table
    review: Review
    codes: Upload | None

    def at(self, *key: str | int) -> Any:
        return value_at(self.values, key)

    def listed(self, *key: str | int) -> list[Any]:
        value = self.at(*key)
        return value if isinstance(value, list) else [] if value is None else [value]

    def select(self, label: str, key: Key, options: Options, **looks: Any) -> Component:
        return select(label, setting(key), options, self.at(*key), **looks)

    def text(self, label: str, key: Key, placeholder: object = "", **looks: Any) -> Component:
        value = " ".join(map(str, self.listed(*key)))
        return text(label, setting(key), value, placeholder, **looks)


@dataclass(frozen=True)
class FormState(Controls):
    """All that the New study form is drawn from."""

    draft: Draft
    form: DraftForm


def setting(key: Key, **more: Any) -> Edit:
    return {"do": "set", "key": list(key), **more}


def _edits(edit: Edit) -> dict[str, str]:
    return {"data-edit": json.dumps(edit)}


def _input(**properties: Any) -> Component:
    """The script keeps a plain input here. Dash's own would lose what is typed during a redraw."""
    return html.Slot(**{"data-input": json.dumps(properties)})


def _box(label: str, checked: bool, disabled: bool, **data: Any) -> Component:
    box = _input(type="checkbox", checked=checked, disabled=disabled)
    return html.Label([box, html.Span(label)], className="tick", **data)


def _field(label: str, control: Component, edit: Edit, hint: str, bare: bool) -> Component:
    name = html.Span(label, className="unseen" if bare else "field-label")
    parts = [
        html.Label([name, control]),
        html.Span(hint, className="muted small") if hint else None,
    ]
    return html.Div(parts, className="field", **_edits(edit))


def select(
    label: str, edit: Edit, options: Options, chosen: Any, *, hint: str = "", bare: bool = False
) -> Component:
    """A chosen value that is not among the options is shown too, never passed over."""
    options = list(options)
    if not any(value == chosen for value, _ in options):
        options.insert(0, (chosen, "Choose…" if chosen in (None, "") else str(chosen)))
    control = html.Select(
        [html.Option(name, value=json.dumps(v)) for v, name in options],
        **{"aria-label": label, "data-chosen": [value for value, _ in options].index(chosen)},
    )
    return _field(label, control, edit, hint, bare)


def text(
    label: str,
    edit: Edit,
    value: str,
    placeholder: object = "",
    *,
    hint: str = "",
    bare: bool = False,
) -> Component:
    control = _input(type="text", value=value, placeholder=str(placeholder), disabled=False)
    return _field(label, control, edit, hint, bare)


def tick(label: str, edit: Edit, checked: bool, *, disabled: bool = False) -> Component:
    return _box(label, checked, disabled, **_edits(edit))


def ticks(label: str, edit: Edit, options: Options, chosen: Sequence[Any]) -> Component:
    """The edit's value is the list of those that are ticked."""
    boxes = [_box(name, v in chosen, False, **{"data-value": json.dumps(v)}) for v, name in options]
    parts = [html.Legend(label, className="field-label"), html.Div(boxes, className="ticks")]
    return html.Fieldset(parts, className="field wide", **_edits(edit))


def button(label: Any, edit: Edit, className: str = "", **properties: Any) -> Component:
    return html.Button(label, className=f"button {className}", **_edits(edit), **properties)


def live(children: Any, applied: dict[str, int], className: str) -> Component:
    """Controls whose edits are sent. `applied` counts, by browser tab, those already made."""
    data = {"data-applied": json.dumps(applied)}
    return html.Div(children, className=f"form-live {className}", **data)


def fields(*children: Any) -> Component:
    return html.Div(children, className="fields")


def named(names: Iterable[str], nothing: str = "") -> list[tuple[Any, str]]:
    """Options that are their own labels, after one for choosing none."""
    return [*([(None, nothing)] if nothing else []), *((name, name) for name in names)]


def unfold(state: FormState, part: str, label: Any) -> Component:
    shown = bool(state.form.shown.get(part))
    edit = {"do": "show", "part": part, "value": not shown}
    return button(label, edit, "unfold quiet", **{"aria-expanded": str(shown).lower()})
