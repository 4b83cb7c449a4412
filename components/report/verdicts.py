"""What the other stages conclude, in their own words and figures, less any small group.

Their notes, and their reasons for having no estimate, can count a few patients or name a rare
level, so those stay on the pages.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analytics.comparison.evidence import Assessment, Evidence
from analytics.disclosure.model import Release, Seen
from analytics.errors import NotEstimable
from analytics.studies.comparison import RESULTS, evidence_for
from analytics.studies.kmeans import read_kmeans
from analytics.survival.curves import Risk
from components.figures import evidence as figures
from components.figures.forest import forest_height
from components.report.blocks import Block, Finding, Grid, Plot, Row
from components.server.cache import memoised
from components.tables.evidence import contrasts_table, flagging_table, models_table
from components.text import evidence as words
from components.text import kmeans as kmeans_words

_MOST_ROWS = 32


def grid_of(title: str, table: pd.DataFrame, note: str = "") -> Grid:
    return Grid(title, table.columns.tolist(), [Row(r) for r in table.to_numpy().tolist()], note)


def evidence_of(release: Release) -> Evidence | None:
    view = release.view
    if release.concordance and view.study.has("comparison"):
        return memoised(view.study, RESULTS, ("report", view.key), lambda: evidence_for(view))
    return None


def _hidden(result: Assessment, seen: Sequence[Seen]) -> set[int]:
    groups = zip(result.calibration.groups, seen, strict=True)
    return {group.id for group, own in groups if own.patients is None}


def verdict_text(evidence: Evidence) -> str:
    advice = evidence.verdict.advice if evidence.accuracies["cox"].concordance else ""
    return f"{evidence.verdict.headline} {advice}".strip()


def models_plot(evidence: Evidence, note: str = "") -> Plot:
    forest = figures.models_figure(figures.main_models(evidence.accuracies), evidence.on)
    return Plot("Concordance beside other models", forest, forest_height(forest), note)


def models_grid(result: Assessment) -> Grid:
    return grid_of("Models", models_table(result.accuracies), words.brier_sentence(result))


def ratios_blocks(result: Assessment, seen: Sequence[Seen]) -> list[Block]:
    found, hidden = result.contrasts, _hidden(result, seen)
    if isinstance(found, NotEstimable) or found.reference in hidden:
        return []
    shown = replace(found, clusters=tuple(g for g in found.clusters if g.id not in hidden))
    table = contrasts_table(replace(result, contrasts=shown))
    note = "P-values are log-rank tests, with Holm's correction."
    note += " Withheld groups have no row." * bool(hidden)
    return [] if table is None else [grid_of("Hazard ratios", table, note)]


def calibration_blocks(result: Assessment, seen: Sequence[Seen]) -> list[Block]:
    """The sentence, and then the figure."""
    whole = result.calibration
    groups = zip(whole.groups, seen, strict=True)
    # A withheld group stays, with no estimate, so that the others keep their colours.
    unknown = Risk(None, None, None, 0)
    shown = replace(whole, groups=tuple(replace(g, observed=s.risk or unknown) for g, s in groups))
    if not shown.estimable:
        return []
    note = "Bars are 95% intervals. A diamond marks a prediction outside its interval."
    note += " Groups with too few patients are left out." * (shown.estimable != shown.groups)
    drawn = figures.calibration_figure(replace(result, calibration=shown))
    sentence = words.calibration_sentence(result)
    return [Finding("Calibration", sentence), Plot("Calibration", drawn, 360, note)]


def benefit_blocks(result: Assessment, seen: Sequence[Seen]) -> list[Block]:
    """The sentence, the figure and the table. Each step in them is one group's size and risk."""
    if not words.has_benefit(result):
        return []
    if _hidden(result, seen):
        return ["The decision curve is left out: its steps would give a small group away."]
    table = flagging_table(result.flagged, result.calibration.names)
    return [
        Finding("Is it worth acting on", words.benefit_sentence(result)),
        Plot("Decision curve", figures.decision_figure(result), 340, words.METHODS["benefit"][0]),
        grid_of("What flagging finds", table) if len(table) <= _MOST_ROWS else "",
    ]


def findings(evidence: Evidence) -> list[Finding]:
    sentences = (
        ("Proportional hazards", evidence.proportionality, words.proportionality_sentence),
        ("Stability", evidence.stability, words.stability_sentence),
        ("Smooth model", evidence.smooth, words.smooth_sentence),
    )
    found = [
        Finding(label, sentence(evidence))
        for label, result, sentence in sentences
        if not isinstance(result, NotEstimable)
    ]
    if not evidence.interactions.reason:
        found.append(Finding("Interactions", words.interactions_sentence(evidence)))
    return found


def evidence_blocks(release: Release, evidence: Evidence | None) -> list[Block]:
    if evidence is None:
        lacking = not release.rounded and not release.view.study.has("comparison")
        return [
            "Hazard ratios, calibration and the decision curve need the comparison with other "
            "models, which has not been run. Start it on the Evidence page." * lacking
        ]
    seen = release.unseen or release.seen
    ratios = ratios_blocks(evidence, seen)
    return [
        Finding("Verdict", verdict_text(evidence)),
        models_plot(evidence, words.judged_sentence(evidence)),
        models_grid(evidence),
        words.apparent_groups(evidence),
        Finding("Differences", words.contrasts_sentence(evidence)) if ratios else "",
        *ratios,
        *calibration_blocks(evidence, seen),
        *benefit_blocks(evidence, seen),
        *findings(evidence),
    ]


def kmeans_blocks(release: Release) -> list[Block]:
    study = release.view.study
    found = read_kmeans(study).clustering if study.has("kmeans") else None
    if found is None or len(found.solutions) < 2 or release.rounded:
        return []
    variables = ", ".join(variable.label for variable in found.variables)
    blocks: list[Block] = [
        Finding("Verdict", kmeans_words.verdict_text(found)),
        Finding("Variables", f"{variables}."),
        Finding("Silhouette", kmeans_words.silhouette_reading(found)),
    ]
    if release.concordance:
        k = found.solution().k
        readings = [kmeans_words.accuracy_reading(found, each, k) for each in found.accuracy]
        text = " ".join((*readings, kmeans_words.accuracy_footnote(found)))
        blocks.append(Finding("Prediction", text))
    return blocks
