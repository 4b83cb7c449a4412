"""The form's outcomes: a time and an event, dates, or a second table of diagnosis codes."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.cohort.follow_up import TIME_UNITS
from analytics.cohort.model import AGE, Kind
from analytics.intake.questions import Key, Question
from analytics.intake.reading.names import time_unit_in
from analytics.intake.spelling import YES_NO, key_of
from analytics.wording import listed
from components.pages.new_study import fields
from components.pages.new_study.fields import LABELS, Controls, grid, named, select, setting
from components.pages.new_study.state.edits import outcome_mode
from components.widgets import ui
from components.widgets.upload import drop_zone

_FIRST = ("outcomes", 0)
_DEATHS = ("competing_value", "competing_event", "death_date")
_MODES = {
    "time": "Length of follow-up",
    "dates": "Dates",
    "codes": "Diagnosis codes",
    "first_of": "First of several",
}
_ANSWERS: dict[str, tuple[str, dict[str, str]]] = {
    "negative_time": ("Negative follow-up times", {"exclude": "Leave these patients out"}),
    "missing_outcome": ("No time or no event given", {"exclude": "Leave these patients out"}),
    "late_event": ("Events after the last contact", {"censor": "Censor", "count": "Count"}),
}


def _column(state: Controls, label: str, key: Key, part: str, nothing: str = "") -> Component:
    return state.select(label, (*key, part), named(state.table.columns, nothing))


def _events(state: Controls, key: Key) -> list[str]:
    """The values of the event column that count as the event, as the column spells them."""
    given = {key_of(value) for value in state.listed(*key, "event_value")}
    texts = [choice.value for choice in state.review.columns[state.at(*key, "event")].values]
    if given:
        return [text for text in texts if key_of(text) in given]
    # A plain yes is read as the event, unless that is the very thing being asked.
    problem = state.review.problem
    asked = isinstance(problem, Question) and problem.key == (*key, "event_value")
    plain = not asked and all(key_of(text) in YES_NO for text in texts)
    return [text for text in texts if plain and YES_NO[key_of(text)]]


def _event_values(state: Controls, key: Key) -> Component | None:
    column = state.review.columns.get(state.at(*key, "event"))
    if not (column and column.values):
        return None
    return fields.ticks("The event is", (*key, "event_value"), column.options, _events(state, key))


def _death_options(state: Controls, key: Key) -> list[tuple[Any, str]]:
    outcome, columns = state.at(*key), state.review.columns
    options: list[tuple[Any, str]] = [
        ({"is_death": False}, "Not recorded"),
        ({"is_death": True}, "The event includes death from any cause"),
    ]
    if (event := columns.get(outcome.get("event"))) and len(event.values) > 2:
        options += [
            ({"competing_value": [choice.value]}, f"Yes: {event.name} is {choice.label}")
            for choice in event.values
            if choice.value not in _events(state, key)
        ]
    taken = {str(outcome.get(part)) for part in ("time", "event", "start", "end", "event_date")}
    for name, column in columns.items():
        if name not in taken and column.is_date and "start" in outcome:
            options.append(({"death_date": name}, f"Yes: dated in {name}"))
        elif name not in taken and column.values and not column.role and column.distinct <= 4:
            options.append(({"competing_event": name}, f"Yes: marked in {name}"))
    return options


def _deaths(state: Controls, key: Key) -> Component:
    outcome, guess = state.at(*key), key == _FIRST and state.review.is_death
    chosen: dict[str, Any] = {"is_death": outcome.get("is_death", guess)}
    options = _death_options(state, key)
    for part in _DEATHS:
        if given := state.listed(*key, part):
            chosen = {part: list(map(str, given)) if part == "competing_value" else given[0]}
    if all(value != chosen for value, _ in options):
        options.append((chosen, f"Yes: {', '.join(map(str, chosen.values()))}"))
    hint = "Where deaths are not recorded, risks are those of patients who stay alive."
    label, unrecorded = "Are deaths before the event recorded?", chosen == {"is_death": False}
    edit = {"do": "one_of", "key": key, "among": [*_DEATHS, "is_death"]}
    return select(label, edit, options, chosen, hint=hint * unrecorded)


def _death_values(state: Controls, key: Key) -> Component | None:
    given = list(map(str, state.listed(*key, "competing_value")))
    column = state.review.columns.get(state.at(*key, "competing_event"))
    if not (column and given):
        return None
    return fields.ticks("A death is", (*key, "competing_value"), column.options, given)


def _unit(state: Controls) -> Component:
    found = state.review.assembly
    guess = found.recipe.file_unit if found and not state.at("time_unit") else None
    unknown = "Not known" if guess == "" else f"{guess} (guessed)" if guess else "Guess it"
    return state.select("Unit of time", ("time_unit",), named(TIME_UNITS, unknown))


def _own_unit(state: Controls, key: Key) -> Component | None:
    """A later outcome may count time in another unit than the first."""
    column = next(iter(state.listed(*key, "time")), "")
    same = state.at("time_unit") or not time_unit_in(column)
    nothing = "As the first outcome" if same else f"{time_unit_in(column)} (guessed)"
    options = named(TIME_UNITS, nothing)
    return state.select("Unit of time", ("columns", column, "unit"), options) if column else None


def _dates(state: Controls, key: Key) -> list[Component]:
    return [
        _column(state, "Start of follow-up", key, "start"),
        _column(state, "End of follow-up, or last contact", key, "end", "None"),
        state.text(LABELS["study_end"], (*key, "study_end"), "YYYY-MM-DD"),
    ]


def _codes(state: Controls, key: Key) -> list[Component]:
    upload, key = state.codes, (*key, "codes")
    if upload is None:
        return []
    columns = named(upload.table().columns)
    presets = [("cvd", "Cardiovascular disease (I20–I25, I46, I61, I63, I64)"), (None, "None")]
    return [
        state.select("Patient id in the codes", (*key, "id"), columns),
        state.select("ICD-10 code", (*key, "code"), columns),
        state.select("Date of the code", (*key, "date"), columns),
        state.select("Ready list of codes", (*key, "preset"), presets),
        state.text(LABELS["icd10"], (*key, "icd10"), "E11 I20-I25"),
    ]


def _times(state: Controls, key: Key) -> list[Component]:
    """A second column is offered where the first has gaps."""
    times, edit = state.listed(*key, "time"), setting((*key, "time"))
    first = next(iter(times), None)
    controls = [select("Follow-up time", edit, named(state.table.columns), first)]
    if len(times) > 1 or (first in state.review.columns and state.review.columns[first].missing):
        others = [([first, name], name) for name in state.table.columns if name != first]
        chosen = times if len(times) > 1 else first
        controls.append(select("Where that is empty", edit, [(first, "None"), *others], chosen))
    return controls


def _source(state: Controls, key: Key) -> list[Component | None]:
    mode = outcome_mode(state.at(*key))
    if mode == "codes":
        return [*_dates(state, key), *_codes(state, key)]
    if mode == "dates":
        return [
            *_dates(state, key),
            _column(state, "Date of the event", key, "event_date", "None"),
            _column(state, "Event", key, "event", "None"),
            _event_values(state, key),
        ]
    return [
        *_times(state, key),
        _unit(state) if key in (_FIRST, (*_FIRST, "first_of", 0)) else _own_unit(state, key),
        _column(state, "Event", key, "event"),
        _event_values(state, key),
    ]


def _time_scale(state: Controls, key: Key) -> list[Component]:
    """All outcomes share that of the first."""
    if key != _FIRST:
        return []
    outcome, columns = state.at(*key), state.review.columns
    taken = {*state.listed(*key, "time"), outcome.get("event"), outcome.get("end")}
    free = [each for name, each in columns.items() if name not in taken]
    chosen = {part: outcome[part] for part in ("entry", "time_as_age") if part in outcome}
    # Where it was asked about, time in the study is an answer.
    plain = {} if any(chosen.values()) else chosen
    options: list[tuple[Any, str]] = [
        (plain, "Time in the study"),
        *(({"time_as_age": c.name}, f'Age, from column "{c.name}"') for c in free if c.role == AGE),
        *(
            ({"entry": c.name}, f'Delayed entry at "{c.name}"')
            for c in free
            if (c.is_date if outcome.get("start") else c.kind is Kind.NUMBER)
        ),
    ]
    hint = "A patient is at risk only from their entry." * any(chosen.values())
    return [select("Count time as", {"do": "scale", "key": key}, options, chosen, hint=hint)]


def _answers(state: Controls, key: Key) -> list[Component]:
    """Questions that were answered, so that the answer can be seen and taken back."""
    asked = [
        state.select(label, (*key, part), [*options.items(), (None, "Ask")])
        for part, (label, options) in _ANSWERS.items()
        if state.at(*key, part)
    ]
    if censored := state.listed(*key, "censored_value"):
        options = [(censored, listed(str(v) or "Empty" for v in censored)), (None, "Ask")]
        asked.append(state.select("Values for no event", (*key, "censored_value"), options))
    return asked


def _mode_switch(state: Controls, key: Key, modes: dict[str, str]) -> Component:
    chosen = outcome_mode(state.at(*key))
    buttons = (
        fields.button(label, {"do": "mode", "key": key, "value": mode}, aria_pressed=mode == chosen)
        for mode, label in modes.items()
    )
    return ui.group("Outcome from", "switch", *buttons)


def _group(label: str, *children: Any) -> Component:
    return ui.group(label, "stack part", *children)


def outcome_fields(state: Controls, key: Key, *more: Component, codes: bool = True) -> list[Any]:
    """One outcome, under the switch between its forms. A part of an outcome is drawn alike."""
    is_part, others = "first_of" in key, len(state.at(*key[:-1])) - 1
    modes = {m: t for m, t in _MODES.items() if (codes or m != "codes") and m not in key}
    number = int(key[-1]) + 1
    role = "is shown beside the first" if key[-1] else "grows the hierarchy"
    about = f"Part {number} of the outcome" if is_part else f"Outcome {number} {role}."
    head = ui.div(
        "row",
        _mode_switch(state, key, modes),
        html.Span(about, className="muted") if others else None,
        fields.remover("Remove", key) if others > is_part else None,
    )
    more = (*more, *_time_scale(state, key))
    if parts := state.at(*key, "first_of"):
        add = ui.div("row", fields.adder("Add a part", (*key, "first_of"), {}))
        body = [
            _group(f"Part {i + 1}", *outcome_fields(state, (*key, "first_of", i), codes=codes))
            for i in range(len(parts))
        ]
        return [head, *body, add, grid(*more, *_answers(state, key))]
    deaths = () if is_part else (_deaths(state, key), _death_values(state, key))
    return [head, grid(*_source(state, key)), grid(*more, *deaths, *_answers(state, key))]


def _outcome(state: Controls, index: int) -> Component:
    key, found = ("outcomes", index), state.review.assembly
    guess = found.cohort.outcome.name if found and index == 0 else ""
    name = state.text("Name of the outcome", (*key, "name"), guess)
    return _group(f"Outcome {index + 1}", *outcome_fields(state, key, name))


def outcome_card(state: Controls) -> Component:
    outcomes = state.at("outcomes")
    zone = None
    if any("codes" in part for outcome in outcomes for part in outcome.get("first_of", [outcome])):
        upload = state.codes
        label = f"Codes from {upload.name}" if upload else "Choose or drop the table of codes"
        zone = drop_zone("form-codes", label, "A row for each patient id, ICD-10 code and date")
    return ui.card(
        "Outcome",
        *(_outcome(state, index) for index in range(len(outcomes))),
        zone,
        tools=fields.adder("Add an outcome", ("outcomes",), {}, "quiet"),
    )
