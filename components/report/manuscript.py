"""The report: a manuscript's skeleton, for the web page and for Word."""

from dataclasses import replace

from analytics.disclosure.model import Release
from components.figures.curves import Scale
from components.report.blocks import WIDTH, Block, Document, Prompt, Section
from components.report.cohort import baseline_grid, flow_plot, follow_up_sentence, size_text
from components.report.groups import at_risk_grid, hazards_grid, risk_grid
from components.report.methods import methods_blocks, unsplit_sentence, withholding_text
from components.report.plots import curves_plots, dendrogram_block, flow_chart_plot
from components.report.second_cohorts import second_cohorts, second_section
from components.report.summary import document, summary
from components.report.tripod import tripod_section
from components.report.verdicts import evidence_blocks, evidence_of, kmeans_blocks

_INTRODUCTION = "The clinical question, the tools that exist, who would use this one, and the aim."
_DATA = (
    "Where and when the data were collected, who was eligible, their treatment, how the outcome "
    "and risk factors were measured, why the study has this size, and its ethical approval."
)
_DISCUSSION = "What the results mean beside earlier work, their limits, and what comes next."
_DECLARATIONS = "Funding, interests, protocol, registration, data, and patients' involvement."


def manuscript(release: Release) -> Document:
    plural, evidence, kmeans = release.grouping.plural, evidence_of(release), kmeans_blocks(release)
    seconds = second_cohorts(release)
    methods = methods_blocks(release, bool(evidence), bool(kmeans), bool(seconds))
    size = f"The cohort had {size_text(release)}. {follow_up_sentence(release)}".strip()
    chart = flow_chart_plot(release) if release.seen[1:] else unsplit_sentence(release.view.stage)
    curves: list[Block] = [*curves_plots(release, release.curves, (WIDTH, 440))]
    hazards: list[Block] = []
    if release.rounded:
        curves.append(at_risk_grid(release))
    else:
        lines = curves_plots(release, release.curves, (WIDTH, 340), Scale.LOGLOG)
        hazards = [hazards_grid(release)]
        hazards += [*lines, dendrogram_block(release)] if release.seen[1:] else []
    sections = [
        Section("Introduction", [Prompt(_INTRODUCTION)]),
        Section("Methods", [Prompt(_DATA), *methods]),
        Section("The cohort", [size, flow_plot(release), baseline_grid(release)]),
        Section(f"The {plural}", [chart, risk_grid(release), *curves]),
        Section(f"How far to trust the {plural}", evidence_blocks(release, evidence)),
        *(second_section(release, second) for second in seconds),
        Section("Are there natural clusters? (k-means)", kmeans),
        Section("Discussion", [Prompt(_DISCUSSION), Prompt(_DECLARATIONS)]),
        Section("Supplement", hazards),
        Section("What is withheld", [withholding_text(release)]),
    ]
    body = document(release, summary(release), sections)
    return replace(body, sections=[*body.sections, tripod_section(body)])
