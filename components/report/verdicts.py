"""What the other stages conclude, in their own words. Only what covers the whole cohort is taken.

Their notes, and their reasons for having no estimate, can count a few patients or name a rare
level, so those stay on the pages.
"""

from analytics.comparison.evidence import Evidence
from analytics.disclosure.model import ExactRelease
from analytics.errors import NotEstimable
from analytics.studies.comparison import RESULTS, evidence_for
from analytics.studies.kmeans import read_kmeans
from analytics.studies.store import Study
from analytics.studies.views import in_study
from components.figures.evidence import models_figure
from components.figures.forest import forest_height
from components.report.blocks import Block, Finding, Grid, Plot, Row, Section
from components.server.cache import memoised
from components.tables.evidence import models_table
from components.text import evidence as evidence_words
from components.text import kmeans as kmeans_words


def _findings(evidence: Evidence) -> list[Block]:
    sentences = (
        ("Between clusters", evidence.contrasts, evidence_words.contrasts_sentence),
        ("Proportional hazards", evidence.proportionality, evidence_words.proportionality_sentence),
        ("Stability", evidence.stability, evidence_words.stability_sentence),
    )
    found: list[Block] = [
        Finding(label, sentence(evidence))
        for label, result, sentence in sentences
        if not isinstance(result, NotEstimable)
    ]
    if not evidence.interactions.reason:
        found.append(Finding("Interactions", evidence_words.interactions_sentence(evidence)))
    return found


def evidence_section(study: Study, release: ExactRelease) -> Section | None:
    if not study.has("comparison") or release.concordance is None:
        return None
    cut = release.cut
    evidence = memoised(
        study, RESULTS, ("report", cut.key), lambda: evidence_for(in_study(study, cut))
    )
    verdict, accuracies = evidence.verdict, evidence.accuracies
    advice = verdict.advice if accuracies["cox"].concordance else ""
    table, forest = models_table(accuracies), models_figure(accuracies, evidence.on)
    brier = evidence_words.brier_sentence(accuracies, accuracies.horizon, evidence.time_unit)
    blocks: list[Block] = [
        Finding("Verdict", f"{verdict.headline} {advice}".strip()),
        Plot(
            "Concordance beside other models",
            forest,
            forest_height(forest),
            evidence_words.judged_sentence(evidence),
        ),
        Grid(
            "Models",
            table.columns.tolist(),
            [Row(cells) for cells in table.to_numpy().tolist()],
            f"{brier} Cutline's Evidence page has notes on each model.",
        ),
    ]
    return Section("How far to trust the clusters", blocks + _findings(evidence))


def kmeans_section(study: Study, release: ExactRelease) -> Section | None:
    found = read_kmeans(study).clustering if study.has("kmeans") else None
    if found is None or len(found.solutions) < 2:
        return None
    variables = ", ".join(variable.label for variable in found.variables)
    blocks: list[Block] = [
        Finding("Verdict", kmeans_words.verdict_text(found)),
        Finding("Variables", f"{variables}."),
        Finding("Silhouette", kmeans_words.silhouette_reading(found)),
    ]
    if release.concordance:
        k = found.solution().k
        readings = (
            kmeans_words.accuracy_reading(found, accuracy, k) for accuracy in found.accuracy
        )
        text = " ".join((*readings, kmeans_words.accuracy_footnote(found)))
        blocks.append(Finding("Prediction", text))
    return Section("Are there natural clusters? (k-means)", blocks)
