"""The pocket card: one page that leads by hand to the class that `predict` gives."""

from dataclasses import replace

from analytics.cohort.follow_up import describe_time
from analytics.cohort.units import shown_unit
from analytics.disclosure.model import Release
from analytics.errors import UserError
from analytics.hierarchy.prediction import factors_needed
from analytics.studies.views import StudyView
from analytics.wording import listed
from components.report.blocks import WIDTH, Block, Document, Finding, Grid, Plot, Section
from components.report.cohort import at_baseline, size_text, spread_texts
from components.report.groups import group_grid, observed_columns
from components.report.methods import definitions, validation_sentence
from components.report.plots import LEGIBLE, MOST_BOXES, boxes_of, chart_plot
from components.report.second_cohorts import second_cohorts
from components.report.summary import concordance_sentence, document
from components.text.numbers import percent
from components.text.risks import deaths_note, within

_ROOM = (WIDTH, 600)
"""What the text leaves of the page."""
_MOST_ROWS, _LONGEST = 12, 250


def _chart(view: StudyView, release: Release) -> Plot:
    # A rare level must be named to be followed, which only disclosure rules forbid.
    boxes = boxes_of(release, None if release.rounded else view.grouping)
    boxes = [replace(box, patients=None, events=None) for box in boxes]
    plot = chart_plot(release, "Follow the arrows from the top", boxes[: MOST_BOXES + 1], _ROOM)
    abridged = any(box.condition and len(box.condition.text) > _LONGEST for box in boxes)
    if len(boxes) > MOST_BOXES or plot.scale(*_ROOM) < LEGIBLE or abridged or release.merged:
        raise UserError(
            "These rules are too many, too long or about too few patients for a card. Cut the "
            "hierarchy at fewer clusters, such as 12."
        )
    return plot


def _risks(release: Release) -> Grid:
    columns = [
        ("Name", [group.name for group in release.grouping.groups]),
        ("Predicted", list(map(percent, release.predicted))),
        *observed_columns(release, "Observed {} (95% CI)"),
    ]
    view = release.view
    return group_grid(release, f"Risk {within(view)}", columns, deaths_note(view.stage))


def _applies_to(release: Release) -> str:
    view = release.view
    asked = {factor.name for factor in factors_needed(view, release.grouping)}
    usual = [
        f"{found.variable.label} {spread_texts(found, unit)[0]} {unit}".strip()
        for found in at_baseline(release)
        if any(found.quartiles) and (found.variable.name in asked or found.variable.role == "age")
        for unit in [shown_unit(found.variable, view.units)]
    ]
    left_out = [step.label for step in view.study.intake().flow[1:]]
    when = "at the start of follow-up"
    if view.origin is not None:
        when = f"who are event-free at {describe_time(view.origin, view.stage.time_unit)}"
    sentences = (
        f"People like this cohort's {size_text(release)}, {when}.",
        f"Left out: {listed(left_out)}." * bool(left_out),
        f"Medians (quartiles): {'; '.join(usual)}." * bool(usual),
        "It may not hold for other people.",
        definitions(view.study.spec),
    )
    return " ".join(filter(None, sentences))


def card(view: StudyView, release: Release) -> Document:
    seconds = [f'In "{each.name}": {each.verdict}' for each in second_cohorts(release)[:2]]
    checks = [validation_sentence(release), concordance_sentence(release)]
    checks += seconds or ["No test in a second cohort is kept with the study."]
    if len(release.seen) > _MOST_ROWS:
        raise UserError(f"A card has room for {_MOST_ROWS} clusters. Merge them into classes.")
    blocks: list[Block] = [
        _risks(release),
        Finding("Whom it applies to", _applies_to(release)),
        Finding("How it was validated", " ".join(filter(None, checks))),
    ]
    chart = [_chart(view, release)] if release.seen[1:] else []
    return document(release, "", [Section("", chart), Section("", blocks)])
