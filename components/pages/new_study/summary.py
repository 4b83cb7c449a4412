"""The panel beside the form: its questions, the counts, and Start."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.intake.decisions import CROSS_VALIDATED, flow_sentences
from analytics.wording import counted
from components.pages.new_study.fields import FormState, button, text
from components.pages.new_study.questions import problem_notice
from components.pages.new_study.state.survey import Check
from components.text.numbers import figure_text
from components.widgets.text import card, stat


def _counts(found: Check) -> Component:
    median = found.median_follow_up
    deaths = found.competing_events and f"and {counted(found.competing_events, 'competing event')}"
    judged = "cross-validated" if found.cross_validated else f"{found.held_out:,} held out"
    stats = [
        stat("Patients", f"{found.patients:,}", judged),
        stat("Events", f"{found.events:,}", deaths or found.outcome),
        stat(
            "Median follow-up",
            "not reached" if median is None else figure_text(median),
            found.time_unit,
        ),
        stat("Risk factors", f"{len(found.factors):,}"),
    ]
    return html.Div(stats, className="stats", **{"data-testid": "form-counts"})


def _notes(state: FormState, found: Check) -> Component | None:
    notes = flow_sentences(found.flow) + [CROSS_VALIDATED] * found.cross_validated
    training, spec = found.patients - found.held_out, state.review.spec
    smallest = spec.hierarchy.smallest_cluster(training) if spec else 0
    if training < 2 * smallest:
        notes.append(
            f"{counted(training, 'training patient')} are too few to split into two clusters of "
            f"{smallest:,}, so there will be one cluster. Settings has the smallest size."
        )
    notes += found.notes
    return html.Ul([html.Li(note) for note in notes], className="notes small") if notes else None


def summary_card(state: FormState) -> Component:
    review, found = state.review, state.review.check
    parts: list[Any] = [problem_notice(review.problem)] if review.problem else []
    if found:
        parts += [_counts(found)]
        parts += [problem_notice(question, "info") for question in found.open_questions]
        parts.append(_notes(state, found))
    href = f"draft/{state.draft.upload.token}/spec.toml"
    more = [
        html.A("Download spec", href=href, download="", className="button")
        if review.spec
        else None,
        button("Undo", {"do": "undo"}, disabled=not state.form.earlier),
        button("Discard", {"do": "discard"}, "quiet danger"),
    ]
    return card(
        "Check and start",
        html.Div(parts, className="stack findings", role="status", tabIndex="0"),
        text("Name of the study", {"do": "name"}, state.form.name),
        button("Start", {"do": "start"}, "primary start", disabled=not review.ready),
        html.Div(more, className="row"),
        className="form-summary stack",
    )
