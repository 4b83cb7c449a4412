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
from components.report.cohort import at_baseline, is_rounded, size_text, spread_texts
from components.report.groups import (
    LEGIBLE,
    boxes_of,
    chart_key,
    chart_plot,
    group_rows,
    marks_note,
    seen_texts,
    unseen_name,
)
from components.report.methods import definitions, validation_sentence
from components.report.second_cohorts import second_cohorts
from components.report.summary import concordance_sentence, document
from components.text.numbers import percent
from components.text.risks import deaths_note, within

_ROOM = (WIDTH, 600)
"""What the text leaves of the page."""
_MOST_BOXES, _MOST_ROWS, _LONGEST = 120, 12, 250


def with_classes(view: StudyView) -> StudyView:
    """The study's own number, unless the view has one. An older study keeps its clusters."""
    return replace(view, classes=view.by_class.classes) if view.by_class else view


def _chart(view: StudyView, release: Release) -> Plot:
    # A rare level must be named to be followed, which only disclosure rules forbid.
    boxes = boxes_of(release, None if is_rounded(release) else view.grouping)
    boxes = [replace(box, patients=None, events=None) for box in boxes]
    key = chart_key(release).replace(" Events are over all follow-up.", "")
    plot = chart_plot("Follow the arrows from the top", boxes[: _MOST_BOXES + 1], key, _ROOM)
    abridged = any(box.condition and len(box.condition.text) > _LONGEST for box in boxes)
    if len(boxes) > _MOST_BOXES or plot.scale(*_ROOM) < LEGIBLE or abridged or release.merged:
        raise UserError(
            "These rules are too many, too long or about too few patients for a card. Cut the "
            "hierarchy at fewer clusters, such as 12."
        )
    return plot


def _risks(release: Release) -> Grid:
    grouping, predicted = release.grouping, release.groups[0].predicted_risk is not None
    columns = {
        "Name": [group.name for group in grouping.groups],
        "Predicted": [percent(g.predicted_risk or 0) * predicted for g in release.groups],
        "Patients": [seen_texts(group.everyone)[0] for group in release.groups],
        "Observed in all (95% CI)": [seen_texts(group.everyone)[2] for group in release.groups],
        f"Observed {unseen_name(release)} (95% CI)": [
            seen_texts(group.unseen)[2] if group.unseen else "" for group in release.groups
        ],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    rows = group_rows(grouping, list(zip(*columns.values(), strict=True)))
    note = f"{deaths_note(release.view.stage)} {marks_note(release, rows)}".strip()
    return Grid(f"Risk {within(release.view)}", (grouping.noun.capitalize(), *columns), rows, note)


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
    if len(release.groups) > _MOST_ROWS:
        raise UserError(f"A card has room for {_MOST_ROWS} clusters. Merge them into classes.")
    blocks: list[Block] = [
        _risks(release),
        Finding("Whom it applies to", _applies_to(release)),
        Finding("How it was validated", " ".join(filter(None, checks))),
    ]
    chart = [_chart(view, release)] if release.groups[1:] else []
    return document(release, "", [Section("", chart), Section("", blocks)])
