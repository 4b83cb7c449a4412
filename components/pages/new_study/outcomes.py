"""The form's outcomes: a time and an event, dates, or a second table of diagnosis codes."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.cohort.follow_up import PER_YEAR
from analytics.intake.questions import Question
from analytics.intake.reading.names import time_unit_in
from analytics.intake.spelling import YES_NO, key_of
from components.pages.new_study.fields import (
    State,
    button,
    fields,
    named,
    select,
    setting,
    ticks,
)
from components.pages.new_study.state.edits import outcome_mode
from components.widgets.text import card
from components.widgets.upload import drop_zone

_MODES = {"time": "Length of follow-up", "dates": "Dates", "codes": "Diagnosis codes"}


def _column(state: State, label: str, index: int, key: str, nothing: str = "") -> Component:
    return state.select(label, ("outcomes", index, key), named(state.table.columns, nothing))


def _events(state: State, index: int) -> list[str]:
    """The values of the event column that count as the event, as the column spells them."""
    key = ("outcomes", index, "event_value")
    given = {key_of(value) for value in state.listed(*key)}
    texts = [choice.value for choice in state.review.columns[state.at(*key[:2], "event")].values]
    if given:
        return [text for text in texts if key_of(text) in given]
    # A plain yes is read as the event, unless that is the very thing being asked.
    problem = state.review.problem
    asked = isinstance(problem, Question) and problem.key == key
    plain = not asked and all(key_of(text) in YES_NO for text in texts)
    return [text for text in texts if plain and YES_NO[key_of(text)]]


def _event_values(state: State, index: int) -> Component | None:
    column = state.review.columns.get(state.at("outcomes", index, "event"))
    if not (column and column.values):
        return None
    options = [(choice.value, choice.label) for choice in column.values]
    edit = setting(("outcomes", index, "event_value"))
    return ticks("The event is", edit, options, _events(state, index))


def _death_options(state: State, index: int) -> list[tuple[Any, str]]:
    outcome, columns = state.at("outcomes", index), state.review.columns
    options: list[tuple[Any, str]] = [
        ({"is_death": False}, "Not recorded"),
        ({"is_death": True}, "The event itself is death, from any cause"),
    ]
    if (event := columns.get(outcome.get("event"))) and len(event.values) > 2:
        options += [
            ({"competing_value": [choice.value]}, f"Yes: {event.name} is {choice.label}")
            for choice in event.values
            if choice.value not in _events(state, index)
        ]
    taken = {outcome.get(key) for key in ("time", "event", "start", "end", "event_date")}
    for name, column in columns.items():
        if name not in taken and column.is_date and "start" in outcome:
            options.append(({"death_date": name}, f"Yes: dated in {name}"))
        elif name not in taken and column.values and not column.role and column.distinct <= 4:
            options.append(({"competing_event": name}, f"Yes: marked in {name}"))
    return options


def _deaths(state: State, index: int) -> Component:
    outcome, found = state.at("outcomes", index), state.review.check
    guess = index == 0 and found is not None and found.is_death
    chosen: dict[str, Any] = {"is_death": outcome.get("is_death", guess)}
    options = _death_options(state, index)
    for key in ("competing_value", "competing_event", "death_date"):
        if given := state.listed("outcomes", index, key):
            chosen = {key: list(map(str, given)) if key == "competing_value" else given[0]}
    if all(value != chosen for value, _ in options):
        options.append((chosen, f"Yes: {', '.join(map(str, chosen.values()))}"))
    hint = "Where deaths are not recorded, risks are those of patients who stay alive."
    return select(
        "Are deaths before the event recorded?",
        {"do": "competing", "index": index},
        options,
        chosen,
        hint=hint if chosen == {"is_death": False} else "",
    )


def _death_values(state: State, index: int) -> Component | None:
    key = ("outcomes", index, "competing_value")
    column = state.review.columns.get(state.at(*key[:2], "competing_event"))
    if not (column and state.at(*key)):
        return None
    options = [(choice.value, choice.label) for choice in column.values]
    return ticks("A death is", setting(key), options, list(map(str, state.listed(*key))))


def _unit(state: State) -> Component:
    found = state.review.check
    guess = found.time_unit if found and not state.at("time_unit") else None
    unknown = "Not known" if guess == "" else f"{guess} (guessed)" if guess else "Guess it"
    hint = "Without it, times are plain numbers." if guess == "" else ""
    return state.select("Unit of time", ("time_unit",), named(PER_YEAR, unknown), hint=hint)


def _own_unit(state: State, index: int) -> Component | None:
    """A later outcome may count time in another unit than the first."""
    column = state.at("outcomes", index, "time")
    same = state.at("time_unit") or not time_unit_in(column or "")
    nothing = "As the first outcome" if same else f"{time_unit_in(column)} (guessed)"
    options = named(PER_YEAR, nothing)
    return column and state.select("Unit of time", ("columns", column, "unit"), options)


def _dates(state: State, index: int) -> list[Component]:
    return [
        _column(state, "Start of follow-up", index, "start"),
        _column(state, "End of follow-up, or last contact", index, "end", "None"),
        state.text("Last day of the study", ("outcomes", index, "study_end"), "YYYY-MM-DD"),
    ]


def _codes(state: State, index: int) -> list[Component]:
    upload, key = state.draft.codes(state.form), ("outcomes", index, "codes")
    if upload is None:
        return []
    columns = named(upload.table().columns)
    presets = [("cvd", "Cardiovascular disease (I20–I25, I46, I61, I63, I64)"), (None, "None")]
    return [
        state.select("Patient id in the codes", (*key, "id"), columns),
        state.select("ICD-10 code", (*key, "code"), columns),
        state.select("Date of the code", (*key, "date"), columns),
        state.select("Ready list of codes", (*key, "preset"), presets),
        state.text("Codes of your own", (*key, "icd10"), "E11 I20-I25"),
    ]


def _source(state: State, index: int, mode: str) -> list[Component | None]:
    if mode == "codes":
        return [*_dates(state, index), *_codes(state, index)]
    if mode == "dates":
        return [
            *_dates(state, index),
            _column(state, "Date of the event", index, "event_date", "None"),
            _column(state, "Event", index, "event", "None"),
            _event_values(state, index),
        ]
    return [
        _column(state, "Follow-up time", index, "time"),
        _unit(state) if index == 0 else _own_unit(state, index),
        _column(state, "Event", index, "event"),
        _event_values(state, index),
    ]


def _outcome(state: State, index: int) -> Component:
    mode, found = outcome_mode(state.at("outcomes", index)), state.review.check
    modes = [
        button(
            label,
            {"do": "mode", "index": index, "value": value},
            **{"aria-pressed": str(value == mode).lower()},
        )
        for value, label in _MODES.items()
    ]
    head = [html.Div(modes, className="switch", role="group", **{"aria-label": "Outcome from"})]
    if len(state.at("outcomes")) > 1:
        role = "grows the hierarchy" if index == 0 else "is shown beside the first"
        head.append(html.Span(f"Outcome {index + 1} {role}.", className="muted"))
        head.append(button("Remove", {"do": "remove", "key": ["outcomes", index]}, "quiet"))
    guess = found.outcome if found and index == 0 else ""
    name = state.text("Name of the outcome", ("outcomes", index, "name"), guess)
    negative = state.at("outcomes", index, "negative_time") and state.select(
        "Negative follow-up times",
        ("outcomes", index, "negative_time"),
        [("exclude", "Leave these patients out"), (None, "Ask")],
    )
    return html.Div(
        [
            html.Div(head, className="row"),
            fields(*_source(state, index, mode)),
            fields(name, _deaths(state, index), negative, _death_values(state, index)),
        ],
        className="stack part",
        role="group",
        **{"aria-label": f"Outcome {index + 1}"},
    )


def outcome_card(state: State) -> Component:
    outcomes = state.at("outcomes")
    zone = None
    if any("codes" in outcome for outcome in outcomes):
        upload = state.draft.codes(state.form)
        label = f"Codes from {upload.name}" if upload else "Choose or drop the table of codes"
        zone = drop_zone("form-codes", label, "A row for each patient id, ICD-10 code and date")
    return card(
        "Outcome",
        *(_outcome(state, index) for index in range(len(outcomes))),
        zone,
        tools=button("Add an outcome", {"do": "add", "key": ["outcomes"], "value": {}}, "quiet"),
    )
