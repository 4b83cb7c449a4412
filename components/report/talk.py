"""A talk of about ten slides. A prompt or a figure's note goes into the speaker's notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analytics.disclosure.model import Release
from analytics.hierarchy.paths import path_text
from analytics.wording import counted
from components.figures.flow_chart import Box
from components.report.blocks import Block, Document, Finding, Grid, Plot, Prompt, Row, Section
from components.report.cohort import flow_plot, follow_up_sentence, size_text
from components.report.groups import (
    boxes_of,
    chart_key,
    chart_plot,
    curves_plot,
    group_rows,
    has_curves,
    marks_note,
    seen_texts,
    top_splits,
    unseen_name,
)
from components.report.methods import validation_sentence
from components.report.second_cohorts import second_cohorts, second_curves
from components.report.summary import concordance_sentence, document, summary, warnings
from components.report.verdicts import (
    benefit_blocks,
    calibration_blocks,
    evidence_of,
    findings,
    judged,
    models_plot,
    verdict_text,
)
from components.text.numbers import percent
from components.text.risks import (
    RESEARCH_TOOL,
    deaths_note,
    groups_text,
    outcome_name,
    risk_phrase,
    within,
)

_SPLITS, _MOST_ROWS = 3, 8
_ROOM = (540, 176)
"""Pixels, which a slide enlarges."""


def _side(box: Box) -> str:
    facts = [] if box.risk is None else [f"{box.title}, " * bool(box.title) + percent(box.risk)]
    facts += [] if box.patients is None else [f"({counted(box.patients, 'patient')})"]
    return ": ".join(filter(None, (box.condition.short if box.condition else "", " ".join(facts))))


def _splits(release: Release) -> Iterator[Section]:
    boxes, factors = boxes_of(release), release.view.stage.candidates.factors
    predicted = release.groups[0].predicted_risk is not None
    by_node = {box.node: box for box in boxes}
    for count in range(1, min(len(boxes) // 2, _SPLITS) + 1):
        shown = top_splits(boxes, count)
        lineage = release.view.hierarchy.tree.lineage(shown[-1].parent)
        among = path_text(tuple(c for node in lineage if (c := by_node[node].condition)), True)
        factor = factors[release.view.hierarchy.tree.factor[shown[-1].parent]]
        who = f"those with {among}" if lineage[1:] else "all patients"
        blocks: list[Block] = [
            f"Among {who}" + f", the predicted {risk_phrase(release.view)} is" * predicted + ":",
            *map(_side, shown[-2:]),
            chart_plot(f"The first {counted(count, 'split')}", shown, chart_key(release), _ROOM),
        ]
        yield Section(f"Split {count}: {factor.label}", blocks)


def _groups(release: Release) -> Section:
    grouping, cells = release.grouping, []
    for rule, group, found in zip(grouping.rules, grouping.groups, release.groups, strict=True):
        more = f" (or {counted(len(rule) - 1, 'other rule')})" * (len(rule) > 1)
        who = ": ".join(filter(None, (group.name, path_text(rule[0], short=True) + more)))
        patients, _, risk = seen_texts(found.everyone)
        cells.append((who, patients, risk, *(seen_texts(found.unseen)[2:] if found.unseen else ())))
    rows: Sequence[Row] = group_rows(grouping, cells)
    text = f"Observed {risk_phrase(release.view)}, with its 95% interval."
    text = f"{text} {marks_note(release, rows)}".strip()
    if len(rows) > _MOST_ROWS:
        rows = [*rows[: _MOST_ROWS // 2], *rows[-_MOST_ROWS // 2 :]]
        text += " These are the highest and the lowest."
    columns: tuple[str, ...] = (grouping.noun.capitalize(), "Who", "Patients", "Risk in all")
    columns += (f"Risk {unseen_name(release)}",) * bool(grouping.unseen)
    return Section(f"The {groups_text(grouping)}", [Grid("", columns, rows, prose=True), text])


def _figure_slide(title: str, blocks: Sequence[Block]) -> Section:
    """A finding's sentences as bullets, beside its figure."""
    plots = [replace(b, width=560, height=392) for b in blocks if isinstance(b, Plot)]
    texts = [block.text for block in blocks if isinstance(block, Finding)]
    bullets = [line for text in texts for line in text.replace(". ", ".\n").splitlines()]
    return Section(title, [*bullets, *plots] if plots else [])


def talk(release: Release) -> Document:
    view, plural, evidence = release.view, release.grouping.plural, evidence_of(release)
    seconds, factors = second_cohorts(release), len(view.stage.candidates.factors)
    question: list[Block] = [
        f"Who has a high {risk_phrase(view)}, and who a low one?",
        f"Can a few plain rules, drawn from {counted(factors, 'risk factor')}, tell them apart?",
        "Do those rules hold in patients who had no part in making them?",
        Prompt(f"Say why {outcome_name(view.stage)} matters here, and what a class would change."),
    ]
    cohort = [
        f"{size_text(release).capitalize()}.",
        follow_up_sentence(release),
        validation_sentence(release),
    ]
    sections = [
        Section("The question", question),
        Section("The cohort", [*cohort, flow_plot(release, 520)]),
        *_splits(release),
        _groups(release),
    ]
    if has_curves(release.curves):
        plot = curves_plot(release, "Risk over time", release.curves, pixels=(560, 392))
        noun = release.grouping.noun
        ends = [(release.grouping.groups[i].tag, release.groups[i]) for i in (0, -1)]
        risks = dict.fromkeys(
            f"{noun.capitalize()} {tag}: {seen_texts(group.everyone)[2]} {within(view)}"
            for tag, group in ends
            if group.everyone.risk
        )
        sections.append(Section("Risk over time", ["Observed in all patients", *risks, plot]))
    limits: list[Block] = [*warnings(release)]
    if evidence:
        verdict, seen = Finding("", verdict_text(evidence)), judged(release)
        sections += [
            _figure_slide(
                f"How well the {plural} rank patients",
                [verdict, models_plot(evidence, evidence.on)],
            ),
            _figure_slide(
                "Are the risks right?", calibration_blocks(evidence, seen, evidence.groups_on)
            ),
            _figure_slide("Is it worth acting on?", benefit_blocks(evidence, seen)),
        ]
        limits += [found.text for found in findings(evidence) if found.label == "Stability"]
    else:
        checks = [validation_sentence(release), concordance_sentence(release)]
        sections.append(Section("The evidence", checks))
    for second in seconds:
        blocks: list[Block] = [
            Finding("", second.verdict),
            *second_curves(release, second, (560, 392)),
        ]
        sections.append(_figure_slide(f"A second cohort: {second.name}", blocks))
    limits += [
        "No test in a second cohort is shown: risks may differ elsewhere." * (not seconds),
        "The rules describe risk. They show no cause, and not who gains from treatment.",
        deaths_note(view.stage),
        RESEARCH_TOOL,
    ]
    return document(release, summary(release), [*sections, Section("Limits", limits)])
