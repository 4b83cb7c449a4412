"""Each piece of evidence in a sentence, and its method, for the page, report and terminal."""

import numpy as np

from analytics.cohort.parts import FOLDS
from analytics.comparison.accuracy import Accuracies
from analytics.comparison.benefit import THRESHOLDS
from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Assessment, Evidence
from analytics.comparison.hazards import Ratio, read_proportionality
from analytics.comparison.verdict import CLOSE, UNSEEN, USEFUL
from analytics.errors import NotEstimable
from analytics.survival.significance import LEVEL
from analytics.wording import counted, listed
from components.text.numbers import in_sentence, p_text, percent, risk_text
from components.text.risks import briefly, deaths_note

EXPLORATORY = (
    "Exploratory: this view was chosen by hand. If these results guided the choice, its figures "
    "are optimistic and its p-values too small."
)

METHODS = {
    "models": (
        "Concordance is the chance that, of two patients, the one who had the event first was "
        "given the higher risk: 0.5 is a coin toss and 1 is perfect (Harrell's, over the whole "
        "follow-up). Every model is judged on the same patients, so each difference is paired: go "
        "by its interval, not by whether two concordances overlap. In cross-validation every model "
        "is refitted on the same folds, the others in fewer of the repeats than the hierarchy, and "
        "patients are compared only within a fold.",
        "The Brier score is the mean squared error of the predicted risk at the horizon, weighted "
        "for censoring. Lower is better. A score that gives no absolute risk gets one from a Cox "
        "model of that score in the training patients.",
        "The Cox model has the hierarchy's risk factors as main effects, with missing values "
        "imputed once; the spline model lets each number bend (natural splines, 3 degrees of "
        "freedom), and the smooth model shrinks its bends too. K-means models are Cox models of "
        "cluster membership.",
        f'A difference is called "better" or "worse" only when its 95% interval excludes 0, and '
        f'"almost" or "about as well" only when the interval stays within {CLOSE}. Subgroups are '
        f"called useful when their concordance reaches {USEFUL} and its 99% interval tops 0.5.",
    ),
    "calibration": (
        "Predicted risk comes from training patients. Observed risk is 1 − Kaplan-Meier, or the "
        "Aalen-Johansen incidence where there are competing events, with its 95% interval. On the "
        "diagonal they agree. A diamond marks a prediction outside the interval; chance alone does "
        "that to about 1 group in 10, since predictions have an error of their own.",
        "In cross-validation, a patient's class is the one given by a fit that had not seen them, "
        "in the repeat of median concordance. So its size differs from that of the study's class.",
    ),
    "benefit": (
        "A threshold is the risk at which you would act. At 10%, you accept 9 needless actions for "
        "each patient who would have the event. Net benefit is the events found per 100 patients, "
        "less the needless actions at that rate. At your threshold, the highest line is the best.",
        "Events among those flagged come from Kaplan-Meier, or from Aalen-Johansen where there are "
        "competing events. The table simply counts the events seen by the horizon.",
    ),
    "smooth": (
        "The smooth model is a Cox model of all risk factors together, fitted on the training "
        "patients. It gives each patient a risk of their own. Each number may bend (a natural "
        "spline), and effects are shrunk as far as the data call for, so hazard ratios lie nearer "
        "1 than a plain Cox model's. They describe prediction, not causes, and related risk "
        "factors share an effect between them.",
        "A number's hazard ratio compares a value near its upper quartile with one near its lower "
        "quartile. Its curve is against the median, with a 95% band. Each row of the equation says "
        "how to use it.",
    ),
    "interactions": (
        "The smooth model lets each risk factor act on its own: hazard ratios multiply. A cluster "
        "whose held-out patients do clearly worse or better than that has an interaction.",
        "The test adds the cluster to a Cox model of its path's conditions in held-out patients "
        "(likelihood ratio), which gives the extra hazard ratio. A diamond marks a cluster that "
        "departs both then and when each patient's hazard ratio from the smooth model is allowed "
        "for. P-values have Holm's correction for every cluster in the view.",
    ),
    "proportionality": (
        "Hazards are proportional when the lines of the LOGLOGS plot are parallel. The test is the "
        "score test for hazard ratios that change with time (as cox.zph in R), in the groups "
        "with at least 5 events to test on. The hierarchy does not need proportional hazards; a "
        "Cox model and a single hazard ratio do.",
    ),
    "contrasts": (
        "Hazard ratios come from one Cox model of the groups, against the lowest class or the "
        "largest cluster that has an event. P-values are log-rank tests of two groups, with "
        "Holm's correction down each column. Rows run from the highest predicted risk to the "
        "lowest, so the last column says whether neighbours can be told apart.",
        "The mean time event-free is the restricted mean survival time up to the horizon. It holds "
        "whether or not hazards are proportional. A competing event ends that time too.",
    ),
    "stability": (
        "The smooth model, the hierarchy and the classes are fitted again on bootstrap samples of "
        "the training patients, with as many clusters and classes as this view has. Up to 2,000 "
        "training patients are then classed by each refit.",
        "A cluster comes back when some node of a refit holds nearly the same patients: those in "
        "both are at least 75% of those in either. Few clusters of measurements do, since a "
        "threshold that moves a little changes every cluster below it. Their risks may be right "
        "all the same.",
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


def _figures(value: float) -> str:
    return f"{value:,.{sum(value < limit for limit in (99.95, 9.995, 0.0995, 0.00995))}f}"


def ratio_text(ratio: Ratio | None) -> str:
    if ratio is None:
        return "–"
    if not ratio.upper:
        return "0"
    estimate, lower, upper = (_figures(v) for v in (ratio.estimate, ratio.lower, ratio.upper))
    return f"{estimate} ({lower}–{upper})"


def span(word: str, found: Accuracies | Calibration, result: Assessment) -> str:
    """Such as "at 5 years". An older study's models stay at the horizon that it was fitted for."""
    return briefly(word, found.horizon, result.time_unit, found.origin)


def with_events(patients: str, events: int, result: Assessment) -> str:
    named = "" if result.outcome.lower() == "event" else f" ({in_sentence(result.outcome)})"
    return f"Judged on {patients} with {counted(events, 'event')}{named}"


def judged_sentence(evidence: Evidence) -> str:
    """Who the figures are about, and what the risks assume."""
    found = evidence.accuracies
    who = "held-out patient" if evidence.on == "held-out" else "patient"
    judged = with_events(counted(found.patients, who), found.events, evidence)
    if repeats := found.models[0].repeats:
        again = f" repeated {repeats} times" * (repeats > 1)
        judged += f", by {FOLDS}-fold cross-validation{again}"
    return f"{judged}. {deaths_note(evidence)}".strip()


def apparent_groups(evidence: Evidence) -> str:
    """Why a cross-validated view's groups are shown on the patients who made them, if they are."""
    return (
        "Each fold of the cross-validation has clusters of its own, so these figures are apparent: "
        "they come from the patients who made the clusters. Classes can be checked out of fold."
    ) * (evidence.on != evidence.groups_on)


def _unfollowed(at: str, origin: float | None) -> str:
    if origin is None:
        return f"none of these patients was followed for {at.removeprefix('at ')}"
    return f"too few of these patients were at risk all the way {at}"


def brier_sentence(result: Assessment) -> str:
    accuracies, at = result.accuracies, span("at", result.accuracies, result)
    if accuracies.null_brier is None:
        return f"There is no Brier score: {_unfollowed(at, accuracies.origin)}."
    return (
        f"Brier scores are {at}, and lower is better: giving everyone the same risk scores "
        f"{accuracies.null_brier:.4f}."
    )


def calibration_sentence(result: Assessment) -> str:
    calibration, at = result.calibration, span("at", result.calibration, result)
    known, seen = calibration.estimable, calibration.observed
    if not known or seen.lower is None or seen.upper is None:
        return f"Calibration is not estimable: {_unfollowed(at, calibration.origin)}."
    if seen.lower <= calibration.predicted <= seen.upper:
        overall = "agrees with the observed"
    else:
        overall = f"is {'above' if calibration.predicted > seen.upper else 'below'} the observed"
    unknown = len(calibration.groups) - len(known)
    return (
        f"Overall, the predicted risk {at}, {percent(calibration.predicted)}, {overall} "
        f"{risk_text(seen)}. The prediction lies within the observed risk's interval in "
        f"{sum(bool(c.agrees) for c in known):,} of {calibration.names.counted(len(known))}"
        + (f"; {unknown:,} more had no patients, or none followed that long." if unknown else ".")
    )


def has_benefit(result: Assessment) -> bool:
    """Whether there are groups to choose between, and a net benefit of doing so."""
    return len(result.flagged) > 1 and result.accuracies.models[0].model in result.net_benefit


def benefit_sentence(result: Assessment) -> str:
    """The flag that best parts events from patients, and where acting on the groups pays."""
    names, flags = result.calibration.names, result.flagged
    if not has_benefit(result):
        return f"That takes two or more {names.plural}, and patients followed to the horizon."
    best = max(flags[:-1], key=lambda flag: flag.events - flag.patients)
    top = flags.index(best) + 1
    who = names.listed([best.id]) + " and above" * (top > 1)
    who = f"the {top} highest clusters" if top > 1 and names.noun == "cluster" else who
    within = span("within", result.calibration, result)
    found = (
        f"Flagging {who} finds {percent(best.events)} of the events {within}, among "
        f"{percent(best.patients)} of the patients."
    )
    own, everyone = (result.net_benefit[key] for key in (result.accuracies.models[0].model, "all"))
    edges = np.flatnonzero(np.diff(own > np.maximum(everyone, 0) + 1e-9, prepend=0, append=0))
    if not len(edges):
        return f"{found} At no threshold do they do better than flagging everyone or nobody."
    first, last = max(edges.reshape(-1, 2), key=lambda run: run[1] - run[0])
    limits = dict.fromkeys(f"{THRESHOLDS[i]:.0%}" for i in (first, last - 1))
    return (
        f"{found} The {names.plural} do better than flagging everyone or nobody if you would act "
        f"at a risk of {' to '.join(limits)}."
    )


def smooth_sentence(evidence: Evidence) -> str:
    if isinstance(evidence.smooth, NotEstimable):
        return f"There is no smooth model. {evidence.smooth.reason}"
    clear = dict.fromkeys(
        row.label
        for row in evidence.smooth.hazard_ratios
        if row.value != "missing" and not row.hazard_ratio.lower <= 1 <= row.hazard_ratio.upper
    )
    if not clear:
        return "In the smooth model, no risk factor has a clear effect when the others are equal."
    return (
        "The smooth model gives each patient a risk of their own. With the other risk factors "
        f"equal, the effect is clearest for {listed(list(clear)[:3])}."
    )


def interactions_sentence(evidence: Evidence) -> str:
    found = evidence.interactions
    if found.reason:
        return f"Interactions cannot be tested. {found.reason}"
    older = isinstance(evidence.smooth, NotEstimable)
    model = "Cox model with splines" if older else "smooth model"
    tested = f"{found.tested:,} of {counted(found.in_view, 'cluster')} could be tested"
    if not found.departing:
        return (
            f"No cluster's held-out risk clearly departs from what the {model} expects ({tested})."
        )
    parts = [
        f"{word} in {evidence.by_cluster.names.listed(ids, 5)}"
        for word, above in (("higher", True), ("lower", False))
        if (ids := tuple(c.id for c in found.clusters if c.departs and c.exceeds == above))
    ]
    return (
        f"The held-out risk is {' and '.join(parts)} than the {model} expects from the risk "
        f"factors one by one ({tested})."
    )


def proportionality_sentence(evidence: Evidence) -> str:
    names = evidence.calibration.names
    return read_proportionality(evidence.proportionality, names, evidence.competing)


def contrasts_sentence(evidence: Evidence) -> str:
    found, groups = evidence.contrasts, evidence.calibration.names.plural
    if isinstance(found, NotEstimable):
        return f"The {groups} cannot be tested against each other. {found.reason}"
    test, pairs = found.log_rank, [c.p_next for c in found.clusters if c.p_next is not None]
    figures = f"log-rank χ² {test.statistic:,.1f} on {test.df:,} df, {p_text(test.p)}"
    among = f"among {UNSEEN[evidence.on]} ({figures})"
    if test.p >= LEVEL:
        sentence = f"The {groups} do not clearly differ {among}."
    else:
        apart = f"{sum(p < LEVEL for p in pairs) or 'none'} can be told apart"
        neighbours = f" Of {len(pairs):,} pairs of neighbours in risk, {apart}." * (len(pairs) > 1)
        sentence = f"The {groups} differ {among}.{neighbours}"
    return " ".join((sentence, *found.notes))


def stability_sentence(evidence: Evidence) -> str:
    found = evidence.stability
    if isinstance(found, NotEstimable):
        return f"Stability was not measured. {found.reason}"
    if len(evidence.calibration.groups) == 1:
        return "With one group there is nothing that could fail to come back."
    samples = counted(found.samples, "bootstrap sample")
    if not found.kept:
        steady = evidence.clusters - len(found.fragile)
        return (
            f"{steady or 'None'} of {evidence.clusters:,} clusters came back, with nearly the same "
            f"patients, in at least half of {samples}."
        )
    everyone, classes = found.kept[0], max(each.id or 0 for each in found.kept)
    merged = f", with the clusters merged into {classes} risk classes"
    merged *= evidence.calibration.names.noun != "class"
    near = f", and {percent(everyone.within_one)} move by one class at most"
    return (
        f"{percent(everyone.same)} of patients keep their class when the study is refitted"
        f"{near * (classes > 2)} ({samples}{merged})."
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
