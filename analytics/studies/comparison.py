"""What pages and commands read from a study's comparison stage."""

from analytics.comparison.calibration import Names
from analytics.comparison.evidence import Evidence, gather_evidence
from analytics.comparison.hazards import proportionality, read_proportionality
from analytics.comparison.stability import came_back, fragile_among
from analytics.comparison.stage import Comparison
from analytics.kmeans.model import KMeansStage
from analytics.studies.store import Study
from analytics.studies.views import StudyView

RESULTS = ("hierarchy", "kmeans", "comparison")
"""What evidence depends on, for cache keys."""


def evidence_for(cut: StudyView) -> Evidence:
    """The models on k-means clusters come from that stage, where the study has it.

    The study's own patients cannot judge updated risks, so this is always about its own.
    """
    study, cut = cut.study, cut.with_update(None) if cut.update else cut
    kmeans = study.read("kmeans", KMeansStage).judged if study.has("kmeans") else ()
    return gather_evidence(study.read("comparison", Comparison), cut.grouping, study.cohort, kmeans)


def reference_lines(study: Study) -> dict[str, float]:
    """The concordance of Framingham and Cox, as the study is judged, by label."""
    if not study.has("comparison"):
        return {}
    return {
        model.label.replace(" score", "").replace(" model", ""): model.concordance.estimate
        for model in study.read("comparison", Comparison).models
        if model.model in ("framingham", "cox") and model.concordance
    }


def fragile_clusters(cut: StudyView) -> dict[int, float]:
    """For each fragile cluster, the share of bootstraps in which it came back.

    None in a view with classes: what matters there is whether patients keep their class.
    """
    if cut.classes or not cut.study.has("comparison"):
        return {}
    regrown = cut.study.read("comparison", Comparison).regrown_for(cut)
    return fragile_among(came_back(regrown, cut)) if regrown else {}


def hazards_reading(cut: StudyView) -> str:
    """The test of proportional hazards in a sentence or two, from the hierarchy stage alone."""
    if not cut.study.has("hierarchy"):
        return ""
    grouping = cut.grouping
    found = proportionality(grouping, grouping.unseen)
    return read_proportionality(found, Names.of(grouping), cut.stage.competing)
