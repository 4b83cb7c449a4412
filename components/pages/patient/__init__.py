"""Where does this patient fall, and why?

What is typed lives in the inputs alone, and travels only in the body of a callback. It must never
go into the URL, a store, `memoised` or a log.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from dash import ALL, Input, Output, Patch, State, dcc, html
from dash.development.base_component import Component

from analytics.apply.individual import Individual
from analytics.apply.lookup import Placement, own_risk, place
from analytics.apply.ranges import Ranges, cohort_ranges
from analytics.cohort.model import RiskFactor
from analytics.hierarchy.prediction import factors_needed
from analytics.intake.recipe import Recipe
from analytics.studies.views import StudyView
from components.figures.dendrogram import dendrogram_figure
from components.pages import Page
from components.pages.hierarchy.cut_line import standing
from components.pages.patient import form, individual, result
from components.pages.patient.scored_list import list_card
from components.server.address import Address
from components.server.cache import memoised
from components.text.numbers import figure_text
from components.text.risks import RESEARCH_TOOL, groups_text, ranking_doubt
from components.widgets import ui
from components.widgets.callbacks import action, callback, redraw_page

_METHOD = (
    "The patient follows the splits chosen on the Hierarchy page, until their cluster or class is "
    "settled. Its predicted risk comes from its training patients. They also chose the splits, so "
    "the observed risk of patients who did not is the fairer check.",
    "The individual risk comes from the smooth model, which reads every risk factor. Factors that "
    "are not given are taken as typical only if that moves no training patient's risk by more than "
    "a quarter.",
    "An unknown value that could change the answer stops the patient at that split, even where "
    "training patients lacked it too: they may have lacked it because they were well. Nothing "
    "typed here is stored or logged.",
)


def _columns(recipe: Recipe, factors: Iterable[RiskFactor]) -> list[str]:
    return [name for factor in factors for name in recipe.expression(factor.name).columns]


def _asked(
    recipe: Recipe, placement: Placement, model: Individual | None, more: bool
) -> tuple[str, ...]:
    """The path's columns; then the switch, once the patient is placed; then the model's others."""
    others = [form.MORE, *_columns(recipe, model.factors if more else ())] if model else []
    return tuple(dict.fromkeys((*placement.asked, *(others if placement.placed or more else ()))))


def _result(
    cut: StudyView, ranges: Ranges, values: Mapping[str, float], more: bool
) -> tuple[result.Result, tuple[str, ...], dict[str, str]]:
    """What is known, the columns to show, and the cohort's range where a value is beyond it."""
    recipe = cut.study.intake().recipe
    placement, model = place(cut, recipe, ranges, values), individual.model_of(cut)
    asked = _asked(recipe, placement, model, more)
    shown = {name: values[name] for name in asked if name in values}
    own = own_risk(model, cut.horizon, recipe, ranges, shown) if model else None
    outside = _outside(recipe, ranges, (own.factors if own else {}) | shown | placement.factors)
    known = (*cut.stage.candidates.factors, *(s.factor for s in recipe.sources.values()))
    labels = {factor.name: factor.label for factor in known}
    beyond = tuple(labels[name] for name in outside)
    return result.Result(cut, recipe, placement, own, beyond), asked, outside


def _questions(cut: StudyView, recipe: Recipe, asked: tuple[str, ...]) -> Component:
    """In the order of the splits, which is near a path's where the Tab key ignores CSS."""
    model = individual.model_of(cut)
    on_path = _columns(recipe, factors_needed(cut, cut.grouping))
    index = {name: i for i, name in enumerate(recipe.sources)}
    others = _columns(recipe, model.factors if model else ())
    questions = [
        form.more_switch(asked)
        if name == form.MORE
        else form.question(index[name], recipe.sources[name], asked, cut.units)
        for name in dict.fromkeys((*on_path, form.MORE, *others))
    ]
    hint = "Each answer brings the next question. Leave an unknown value empty."
    return ui.card(
        "Measurements",
        ui.muted(hint if on_path else f"Everyone is in one {cut.grouping.noun}."),
        ui.div("questions", *questions),
        tools=ui.button("New patient", id="patient-clear"),
        className="patient-form",
    )


def _findings(address: Address, start: result.Result) -> Component:
    cut, doubt = address.cut, ranking_doubt(address.cut)
    drawn = dendrogram_figure(cut.grouping, pixels=(460, 340))
    drawn["data"].append(result.trail(start))
    name = "The patient in the hierarchy"
    dendrogram = ui.graph(drawn, name, 340, widest=490, id="patient-dendrogram")
    name = "The patient's risk curve"
    curve = ui.graph(result.curve(start), name, 340, widest=580, id="patient-curve")
    figures = ui.card("In the hierarchy", dendrogram), ui.card("Observed risk over time", curve)
    details = ui.div("stack", *result.details(start), id="patient-details")
    view = [dcc.Link(groups_text(cut.grouping), href=address.href("hierarchy")), standing(cut)]
    return ui.div(
        "stack patient-findings",
        ui.notice(doubt, "warn") if doubt else None,
        ui.card("Risk", details, ui.method(*_METHOD), tools=view),
        ui.div("columns", *figures),
    )


def layout(address: Address) -> Component:
    start, asked, _ = _result(address.cut, {}, {}, more=False)
    questions = _questions(address.cut, start.recipe, asked)
    return ui.div(
        "stack patient",
        html.Div(result.headline(start), id="patient-answer", role="status"),
        ui.div("patient-body", questions, _findings(address, start), list_card(address.cut)),
        ui.small(RESEARCH_TOOL),
    )


def _outside(recipe: Recipe, ranges: Ranges, values: Mapping[str, float]) -> dict[str, str]:
    """For each value beyond the cohort's, by name, the range that the cohort had."""
    # The cohort does not keep a column that only a derived factor uses.
    ranges = {name: s.span for name, s in recipe.sources.items() if s.span} | dict(ranges)
    return {
        name: " to ".join(map(figure_text, ranges[name]))
        for name, value in values.items()
        if name in ranges and (value < ranges[name][0] or value > ranges[name][1])
    }


@callback(
    Output({"question": ALL}, "style"),
    Output("patient-more-place", "style"),
    Output({"remark": ALL}, "children"),
    Output("patient-answer", "children"),
    Output("patient-details", "children"),
    Output("patient-dendrogram", "figure"),
    Output("patient-curve", "figure"),
    Input({"measurement": ALL}, "value"),
    Input({"unit": ALL}, "value"),
    Input("patient-more", "checked"),
    State({"measurement": ALL}, "id"),
    State({"unit": ALL}, "id"),
)
def follow(
    address: Address, given: list[Any], units: list[str], more: bool, ids: Any, unit_ids: Any
) -> tuple[Any, ...]:
    study, recipe = address.study, address.study.intake().recipe
    every_source = list(recipe.sources.values())
    sources = [every_source[id["measurement"]] for id in ids]
    unit_of = {every_source[id["unit"]].name: u for id, u in zip(unit_ids, units, strict=True)}
    answers = {
        source.name: form.read_answer(source, text, unit_of.get(source.name, source.factor.unit))
        for source, text in zip(sources, given, strict=True)
    }
    values = {name: answer.value for name, answer in answers.items()}
    ranges = memoised(study, ("cohort",), "ranges", lambda: cohort_ranges(study.cohort()))
    found, asked, outside = _result(address.cut, ranges, values, more)
    dendrogram = Patch()
    dendrogram["data"][-1] = result.trail(found)
    # A mistyped value stays in sight, even if the path can do without it.
    asked = tuple(dict.fromkeys((*asked, *(n for n, a in answers.items() if a.problem))))
    return (
        [form.position(source.name, asked) for source in sources],
        form.position(form.MORE, asked),
        [form.remark(source, answers[source.name], outside.get(source.name)) for source in sources],
        result.headline(found),
        result.details(found),
        dendrogram,
        result.curve(found),
    )


@action(Input("patient-clear", "n_clicks"), changes=False)
def clear(address: Address) -> None:
    redraw_page()


PAGE = Page("patient", "Patient", layout, needs="hierarchy")
