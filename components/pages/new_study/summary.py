"""The panel beside the form: what stands in its way, the counts, and Start."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.cohort.follow_up import TIME_UNITS
from analytics.cohort.model import COMPETING, Cohort
from analytics.cohort.parts import judged_by_folds
from analytics.errors import UserError
from analytics.intake.assembly import Assembly
from analytics.intake.decisions import CROSS_VALIDATED, flow_sentences
from analytics.intake.questions import Choice, Question
from analytics.studies.spec import BadSetting, Spec
from analytics.wording import counted
from components.pages.new_study.fields import LABELS, FormState, button, setting, text
from components.pages.new_study.state.review import Review
from components.text.numbers import figure_text
from components.widgets import ui

_WHICH_UNIT = Question(
    "The file does not say what follow-up is counted in, so times would be plain numbers.",
    "Which unit is it?",
    key=("time_unit",),
    choices=[Choice(unit.capitalize(), unit) for unit in TIME_UNITS],
)


def _answers(question: Question) -> list[Any]:
    if not question.choices and question.key[-1:] == ("study_end",):
        return [text(question.ask, setting(question.key), "", "YYYY-MM-DD", bare=True)]
    key, several = question.key, question.several
    return [
        button(c.label, setting(c.key or key, value=[c.value] if several else c.value))
        for c in question.choices
    ]


def problem_notice(problem: UserError, tone: str = "warn") -> Component:
    """A question with its answers, or a mistake, in words that name no flag and no spec's key."""
    shown: Any = str(problem)
    if isinstance(problem, Question):
        ask = html.P(html.Strong(problem.ask)) if problem.ask else None
        shown = [html.P(problem.problem), ask, ui.div("answers", *_answers(problem))]
    elif isinstance(problem, BadSetting):
        label = next((LABELS[step] for step in problem.key[::-1] if step in LABELS), "")
        shown = f"{label}: {problem.reason}" if label else problem.reason
    return ui.notice(shown, f"{tone} question")


def _counts(review: Review, cohort: Cohort) -> Component:
    outcome, median = cohort.outcome, review.median_follow_up
    deaths = int((outcome.status == COMPETING).sum())
    name = outcome.name if outcome.name != "Event" else ""
    events = f"and {counted(deaths, 'competing event')}" if deaths else name
    judged = "cross-validated" if judged_by_folds(cohort) else f"{cohort.held_out.sum():,} held out"
    followed = "not reached" if median is None else figure_text(median)
    return ui.div(
        "stats",
        ui.stat("Patients", f"{len(cohort):,}", judged),
        ui.stat("Events", f"{outcome.event.sum():,}", events),
        ui.stat("Median follow-up", followed, review.time_unit),
        ui.stat("Risk factors", f"{len(cohort.factors):,}"),
        data_testid="form-counts",
    )


def _notes(found: Assembly, spec: Spec) -> Component | None:
    notes = flow_sentences(found.flow) + [CROSS_VALIDATED] * judged_by_folds(found.cohort)
    training = int((~found.cohort.held_out).sum())
    if training < 2 * (smallest := spec.hierarchy.smallest_cluster(training)):
        notes.append(
            f"{counted(training, 'training patient')} are too few to split into two clusters of "
            f"{smallest:,}, so there will be one cluster. Settings has the smallest size."
        )
    notes += found.notes
    return html.Ul([html.Li(note) for note in notes], className="notes small") if notes else None


def summary_card(state: FormState) -> Component:
    review, found = state.review, state.review.assembly
    parts = [problem_notice(review.problem)] if review.problem else []
    if found and review.spec:
        asked = (*[_WHICH_UNIT] * (not review.time_unit), *found.open_questions)
        questions = (problem_notice(question, "info") for question in asked)
        parts = [_counts(review, found.cohort), *questions, _notes(found, review.spec)]
    href = f"draft/{state.draft.upload.token}/spec.toml"
    spec = html.A("Download spec", href=href, download="", className="button")
    undo = button("Undo", {"do": "undo"}, disabled=not state.form.earlier)
    discard = button("Discard", {"do": "discard"}, "quiet danger")
    return ui.card(
        "Check and start",
        ui.div("stack findings", *parts, role="status", tabIndex="0"),
        text("Name of the study", {"do": "name"}, state.form.name),
        button("Start", {"do": "start"}, "primary start", disabled=not found),
        ui.div("row", spec if review.spec else None, undo, discard),
        className="form-summary stack",
    )
