"""A talk of about ten slides. A prompt or a figure's note goes into the speaker's notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analytics.disclosure.model import Release
from analytics.hierarchy.paths import path_text
from analytics.wording import counted
from components.figures.flow_chart import Box
from components.report import verdicts
from components.report.blocks import Block, Document, Finding, Plot, Prompt, Section
from components.report.cohort import flow_plot, follow_up_sentence, size_text
from components.report.groups import group_grid, observed_columns
from components.report.methods import validation_sentence
from components.report.plots import boxes_of, chart_plot, curves_plots
from components.report.second_cohorts import second_cohorts
from components.report.summary import concordance_sentence, document, summary, warnings
from components.text import risks
from components.text.numbers import percent, risk_text

_SPLITS, _MOST_ROWS = 3, 8
_ROOM, _FIGURE = (540, 176), (560, 392)
"""Pixels, which a slide enlarges."""


def _side(box: Box) -> str:
    facts = [] if box.risk is None else [f"{box.title}, " * bool(box.title) + percent(box.risk)]
    facts += [] if box.patients is None else [f"({counted(box.patients, 'patient')})"]
    return ": ".join(filter(None, (box.condition.short if box.condition else "", " ".join(facts))))


def _splits(release: Release) -> Iterator[Section]:
    view, boxes = release.view, boxes_of(release)
    tree, by_node = view.hierarchy.tree, {box.node: box for box in boxes}
    which = f", the predicted {risks.risk_phrase(view)} is" * bool(release.predicted)
    for count in range(1, min(len(boxes) // 2, _SPLITS) + 1):
        shown, parent = boxes[: 2 * count + 1], boxes[2 * count].parent
        path = tuple(c for node in tree.lineage(parent) if (c := by_node[node].condition))
        who = f"those with {path_text(path, short=True)}" if path else "all patients"
        plot = chart_plot(release, f"The first {counted(count, 'split')}", shown, _ROOM)
        title = f"Split {count}: {view.stage.candidates.factors[tree.factor[parent]].label}"
        yield Section(title, [f"Among {who}{which}:", *map(_side, shown[-2:]), plot])


def _groups(release: Release) -> Section:
    grouping, who = release.grouping, []
    for rule, group in zip(grouping.rules, grouping.groups, strict=True):
        more = f" (or {counted(len(rule) - 1, 'other rule')})" * (len(rule) > 1)
        who.append(f"{group.name}: " * bool(group.name) + path_text(rule[0], short=True) + more)
    text = f"Observed {risks.risk_phrase(release.view)}, with its 95% interval."
    grid = group_grid(release, "", [("Who", who), *observed_columns(release, "Risk {}")], text)
    rows, text = grid.rows, grid.note
    if len(rows) > _MOST_ROWS:
        rows = [*rows[: _MOST_ROWS // 2], *rows[-_MOST_ROWS // 2 :]]
        text += " These are the highest and the lowest."
    grid = replace(grid, rows=rows, note="", prose=True)
    return Section(f"The {risks.groups_text(grouping)}", [grid, text])


def _curves(release: Release) -> Section:
    noun, groups = release.grouping.noun.capitalize(), release.grouping.groups
    ends = dict.fromkeys(
        f"{noun} {groups[i].tag}: {risk_text(risk)} {risks.within(release.view)}"
        for i in (0, -1)
        if (risk := release.seen[i].risk)
    )
    plots = curves_plots(release, release.curves, _FIGURE)
    return Section("Risk over time", ["Observed in all patients", *ends, *plots] if plots else [])


def _finding(title: str, blocks: Sequence[Block]) -> Section:
    """A finding's sentences as bullets, beside any figure."""
    plots = [replace(b, width=_FIGURE[0], height=_FIGURE[1]) for b in blocks if isinstance(b, Plot)]
    texts = [block.text for block in blocks if isinstance(block, Finding)]
    bullets = [line for text in texts for line in text.replace(". ", ".\n").splitlines()]
    return Section(title, [*bullets, *plots])


def talk(release: Release) -> Document:
    view, plural, evidence = release.view, release.grouping.plural, verdicts.evidence_of(release)
    seconds, factors = second_cohorts(release), len(view.stage.candidates.factors)
    outcome, validation = risks.outcome_name(view.stage), validation_sentence(release)
    question: list[Block] = [
        f"Who has a high {risks.risk_phrase(view)}, and who a low one?",
        f"Can a few plain rules, drawn from {counted(factors, 'risk factor')}, tell them apart?",
        "Do those rules hold in patients who had no part in making them?",
        Prompt(f"Say why {outcome} matters here, and what a class would change."),
    ]
    cohort = [f"{size_text(release).capitalize()}.", follow_up_sentence(release), validation]
    sections = [
        Section("The question", question),
        Section("The cohort", [*cohort, flow_plot(release, 520)]),
        *_splits(release),
        _groups(release),
        _curves(release),
    ]
    limits: list[Block] = [*warnings(release)]
    if evidence:
        verdict, seen = Finding("", verdicts.verdict_text(evidence)), release.unseen or release.seen
        ranking = f"How well the {plural} rank patients"
        sections += [
            _finding(ranking, [verdict, verdicts.models_plot(evidence)]),
            _finding("Are the risks right?", verdicts.calibration_blocks(evidence, seen)),
            _finding("Is it worth acting on?", verdicts.benefit_blocks(evidence, seen)),
        ]
        limits += [
            found.text for found in verdicts.findings(evidence) if found.label == "Stability"
        ]
    else:
        sections.append(Section("The evidence", [validation, concordance_sentence(release)]))
    for second in seconds:
        plots = curves_plots(release, second.curves, _FIGURE)
        title = f"A second cohort: {second.name}"
        sections.append(_finding(title, [Finding("", second.verdict), *plots]))
    limits += [
        "No test in a second cohort is shown: risks may differ elsewhere." * (not seconds),
        "The rules describe risk. They show no cause, and not who gains from treatment.",
        risks.deaths_note(view.stage),
        risks.RESEARCH_TOOL,
    ]
    return document(release, summary(release), [*sections, Section("Limits", limits)])
