"""Each piece of evidence in a sentence, and its method, for the page, report and terminal."""

from analytics.cohort.follow_up import describe_time
from analytics.comparison.accuracy import Accuracies
from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from analytics.comparison.hazards import name_clusters, read_proportionality
from analytics.comparison.verdict import CLOSE, USEFUL
from analytics.errors import NotEstimable
from analytics.survival.significance import LEVEL
from analytics.wording import counted
from components.text.numbers import in_sentence, p_text, percent, risk_text
from components.text.risks import deaths_note

EXPLORATORY = (
    "Exploratory: this view was chosen by hand. If held-out results guided the choice, its figures "
    "are optimistic and its p-values too small."
)

METHODS = {
    "models": (
        "Concordance is the chance that, of two patients, the one who had the event first was "
        "given the higher risk: 0.5 is a coin toss and 1 is perfect (Harrell's, over the whole "
        "follow-up). Every model learned from the training patients alone and is judged on the "
        "same patients, so each difference is paired: go by its interval, not by whether two "
        "concordances overlap.",
        "The Brier score is the mean squared error of the predicted risk at the horizon, weighted "
        "for censoring. Lower is better. A score that gives no absolute risk gets one from a Cox "
        "model of that score in the training patients.",
        "The Cox model has the hierarchy's risk factors as main effects, with missing values "
        "imputed once; the spline model lets each number bend (natural splines, 3 degrees of "
        "freedom). K-means models are Cox models of cluster membership.",
        f'A difference is called "better" or "worse" only when its 95% interval excludes 0, and '
        f'"almost" or "about as well" only when the interval stays within {CLOSE}. Subgroups are '
        f"called useful when their concordance reaches {USEFUL} and its 99% interval tops 0.5.",
    ),
    "calibration": (
        "Predicted risk comes from training patients. Observed risk is 1 − Kaplan-Meier, or the "
        "Aalen-Johansen incidence where there are competing events, with its 95% interval. On the "
        "diagonal they agree. A diamond marks a prediction outside the interval; chance alone does "
        "that to about 1 cluster in 10, since predictions have an error of their own.",
    ),
    "interactions": (
        "For each cluster, a Cox model in which each condition of its path acts on its own is "
        "fitted to all training patients, and predicts the cluster's cumulative hazard. Conditions "
        "then add on the log-hazard scale: their hazard ratios multiply.",
        "The test adds the cluster itself to that model in the held-out patients (likelihood "
        "ratio). The extra hazard ratio is what belonging to it adds to its conditions. P-values "
        "have Holm's correction for every cluster in the view; the intervals have none.",
        "Conditions are coarse, and measurements that are cut in two can seem to interact when "
        "they do not. So the test is made again, allowing for each patient's exact values through "
        "the Cox model with splines. A diamond marks a cluster that departs in both tests.",
    ),
    "proportionality": (
        "Hazards are proportional when the lines of the LOGLOGS plot are parallel. The test is the "
        "score test for hazard ratios that change with time (as cox.zph in R), in the clusters "
        "with at least 5 held-out events. The hierarchy does not need proportional hazards; a Cox "
        "model and a single hazard ratio do.",
    ),
    "contrasts": (
        "Hazard ratios come from one Cox model of the clusters in held-out patients, against the "
        "largest cluster that has an event. P-values are log-rank tests of two clusters, with "
        "Holm's correction down each column. Rows run from the highest predicted risk to the "
        "lowest, so the last column says whether neighbours can be told apart.",
        "The mean time event-free is the restricted mean survival time up to the horizon. It holds "
        "whether or not hazards are proportional. A competing event ends that time too.",
    ),
    "stability": (
        "The hierarchy is grown again on bootstrap samples of the training patients. A cluster "
        "comes back when some node of the new hierarchy, at any depth, holds nearly the same "
        "patients: those in both are at least 75% of those in either. One that comes back in fewer "
        "than half of the samples is fragile: its risk may be right, but another sample would draw "
        "its borders elsewhere.",
        "A split comes back when much the same patients are split on the same risk factor; its "
        "usual threshold spans the middle 80% of those samples. A risk factor's share is its part "
        "of the fall in deviance, with as many clusters as this view has. Related risk factors "
        "stand in for each other, so a small share does not mean that one is harmless.",
    ),
    "rules": (
        "A rule joins up to four yes/no conditions and covers at least 50 training patients. "
        "Numbers are cut at their clinical limits, or else at their quartiles. Expected events "
        "come from a Cox model of age and sex, where the study has them. A rule is kept when its "
        "patients differ from the other patients of each shorter rule within it (exact test, "
        "Bonferroni's correction). A patient's most specific rule, the one that covers the "
        "fewest patients, adjusts their risk.",
    ),
}


def _events(found: Accuracies, outcome: str) -> str:
    named = "" if outcome.lower() == "event" else f" ({in_sentence(outcome)})"
    return counted(found.events, "event") + named


def judged_sentence(evidence: Evidence) -> str:
    """Who the figures are about, and what the risks assume."""
    found = evidence.accuracies
    who = "held-out patient" if evidence.on == "held-out" else "training patient"
    judged = f"Judged on {counted(found.patients, who)} with {_events(found, evidence.outcome)}."
    return f"{judged} {deaths_note(evidence)}".strip()


def brier_sentence(accuracies: Accuracies, horizon: float, time_unit: str) -> str:
    at = describe_time(horizon, time_unit)
    if accuracies.null_brier is None:
        return f"There is no Brier score: none of these patients was followed for {at}."
    return (
        f"Brier scores are at {at}, and lower is better: giving everyone the same risk scores "
        f"{accuracies.null_brier:.4f}."
    )


def calibration_sentence(calibration: Calibration, time_unit: str) -> str:
    at, known = describe_time(calibration.horizon, time_unit), calibration.estimable
    seen = calibration.observed
    if not known or seen.lower is None or seen.upper is None:
        return f"Calibration is not estimable: none of these patients was followed for {at}."
    if seen.lower <= calibration.predicted <= seen.upper:
        overall = "agrees with the observed"
    else:
        overall = f"is {'above' if calibration.predicted > seen.upper else 'below'} the observed"
    unknown = len(calibration.clusters) - len(known)
    return (
        f"Overall, the predicted risk at {at}, {percent(calibration.predicted)}, {overall} "
        f"{risk_text(seen)}. The prediction lies within the observed risk's interval in "
        f"{sum(bool(c.agrees) for c in known):,} of {counted(len(known), 'cluster')}"
        + (f"; {unknown:,} more had no patients, or none followed that long." if unknown else ".")
    )


def interactions_sentence(evidence: Evidence) -> str:
    found = evidence.interactions
    if found.reason:
        return f"Interactions cannot be tested. {found.reason}"
    tested = f"{found.tested:,} of {counted(found.in_view, 'cluster')} could be tested"
    if len(found.clusters) < found.in_view:
        tested += f"; only the {len(found.clusters)} with the most training events are examined"
    explained = sum(cluster.explained for cluster in found.clusters)
    rest = (
        f" In {counted(explained, 'cluster')} a seeming departure goes when exact values are used."
    )
    tested = f"({tested}).{rest if explained else ''}"
    if not found.departing:
        return f"No cluster clearly departs from what its risk factors give one by one {tested}"
    parts = [
        f"{word} in {name_clusters(ids, 5)}"
        for word, above in (("higher", True), ("lower", False))
        if (ids := tuple(c.id for c in found.clusters if c.departs and c.exceeds == above))
    ]
    return f"The hazard is {' and '.join(parts)} than the conditions give one by one {tested}"


def proportionality_sentence(evidence: Evidence) -> str:
    return read_proportionality(evidence.proportionality, evidence.competing)


def contrasts_sentence(evidence: Evidence) -> str:
    found = evidence.contrasts
    if isinstance(found, NotEstimable):
        return f"The clusters cannot be tested against each other. {found.reason}"
    test, pairs = found.log_rank, [c.p_next for c in found.clusters if c.p_next is not None]
    figures = f"log-rank χ² {test.statistic:,.1f} on {test.df:,} df, {p_text(test.p)}"
    if test.p >= LEVEL:
        sentence = f"The clusters do not clearly differ in held-out patients ({figures})."
    else:
        sentence = (
            f"The clusters differ in held-out patients ({figures}). Of "
            f"{counted(len(pairs), 'pair')} of neighbours in risk, "
            f"{sum(p < LEVEL for p in pairs) or 'none'} can be told apart."
        )
    return " ".join((sentence, *found.notes))


def stability_sentence(evidence: Evidence) -> str:
    found = evidence.stability
    if isinstance(found, NotEstimable):
        return f"Stability was not measured. {found.reason}"
    if evidence.clusters == 1:
        return "With one cluster there is nothing that could fail to come back."
    fragile, samples = len(found.fragile), counted(found.samples, "bootstrap sample")
    if not fragile:
        return f"All {evidence.clusters:,} clusters came back in at least half of {samples}."
    steady = f"{evidence.clusters - fragile:,}" if fragile < evidence.clusters else "None"
    return (
        f"{steady} of {evidence.clusters:,} clusters came back in at least "
        f"half of {samples}. {fragile:,} {'is' if fragile == 1 else 'are'} fragile: another sample "
        "of patients would probably draw other borders, even where the risks are right."
    )


def rules_sentence(evidence: Evidence) -> str:
    found = evidence.rules
    if isinstance(found, NotEstimable):
        return f"There are no association rules. {found.reason}"
    base = f" Expected events allow for {' and '.join(found.adjusted_for)}."
    return (
        f"{counted(len(found.rules), 'rule')} passed, of {found.tested:,} tested, beside "
        f"{counted(evidence.clusters, 'cluster')}. Rules overlap, while a patient is in exactly "
        f"one cluster.{base if found.adjusted_for else ''}"
    )


def second_cohort_sentence(validation: Validation) -> str:
    found = validation.accuracies
    return (
        f"The second cohort has {counted(found.patients, 'patient')} and "
        f"{_events(found, validation.outcome)}. Nothing was fitted to them."
    )
