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
from components.widgets import ui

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


def _input(**properties: Any) -> Component:
    """The script keeps a plain input here. Dash's own would lose what is typed during a redraw."""
    return html.Slot(**ui.attributes(data_input=properties))


def _box(label: str, checked: bool, disabled: bool = False, **data: Any) -> Component:
    box = _input(type="checkbox", checked=checked, disabled=disabled)
    return html.Label([box, html.Span(label)], className="tick", **ui.attributes(**data))


def _field(
    label: str, control: Component, edit: Edit, *, hint: str = "", bare: bool = False
) -> Component:
    """A `bare` one shows its label to a screen reader alone."""
    name = html.Span(label, className="unseen" if bare else "field-label")
    return ui.div("field", html.Label([name, control]), hint and ui.hint(hint), data_edit=edit)


def select(label: str, edit: Edit, options: Options, chosen: Any, **looks: Any) -> Component:
    """A chosen value that is not among the options is shown too, never passed over."""
    options = list(options)
    if not any(value == chosen for value, _ in options):
        options.insert(0, (chosen, "Choose…" if chosen in (None, "") else str(chosen)))
    control = html.Select(
        [html.Option(name, value=json.dumps(v)) for v, name in options],
        **ui.attributes(aria_label=label, data_chosen=[v for v, _ in options].index(chosen)),
    )
    return _field(label, control, edit, **looks)


def text(label: str, edit: Edit, value: str, placeholder: object = "", **looks: Any) -> Component:
    control = _input(type="text", value=value, placeholder=str(placeholder), disabled=False)
    return _field(label, control, edit, **looks)


def tick(label: str, edit: Edit, checked: bool, *, disabled: bool = False) -> Component:
    return _box(label, checked, disabled, data_edit=edit)


def ticks(label: str, key: Key, options: Options, chosen: Sequence[Any]) -> Component:
    """Sets `key` to the list of those that are ticked."""
    boxes = [_box(name, v in chosen, data_value=json.dumps(v)) for v, name in options]
    parts = [html.Legend(label, className="field-label"), ui.div("ticks", *boxes)]
    return html.Fieldset(parts, className="field wide", **ui.attributes(data_edit=setting(key)))


def button(label: Any, edit: Edit, kind: str = "", **properties: Any) -> Component:
    return ui.button(label, kind, data_edit=edit, **properties)


def adder(label: str, key: Key, blank: Values, kind: str = "") -> Component:
    """A button that adds `blank` to the list at `key`."""
    return button(label, {"do": "add", "key": key, "value": blank}, kind)


def remover(label: str, key: Key) -> Component:
    return button(label, {"do": "remove", "key": key}, "quiet")


def live(children: Any, applied: dict[str, int], className: str) -> Component:
    """Controls whose edits are sent. `applied` counts, by browser tab, those already made."""
    return ui.div(f"form-live {className}", *children, data_applied=applied)


def grid(*children: Any) -> Component:
    return ui.div("fields", *children)


def named(names: Iterable[str], nothing: str = "") -> list[tuple[Any, str]]:
    """Options that are their own labels, after one for choosing none."""
    return [*([(None, nothing)] if nothing else []), *((name, name) for name in names)]


def unfold(state: FormState, part: str, label: Any) -> Component:
    shown = bool(state.form.shown.get(part))
    edit = {"do": "show", "part": part, "value": not shown}
    return button(label, edit, "unfold quiet", aria_expanded=shown)
