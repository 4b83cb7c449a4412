"""The methods paragraph, from the study's own settings, and what the report withholds."""

from analytics.cohort.follow_up import FOLDS, describe_time
from analytics.disclosure.counts import REDACTED_UP_TO, ROUNDED_TO, SMALLEST_GROUP
from analytics.disclosure.model import ExactRelease, Release
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.settings import Criterion
from analytics.studies.spec import Spec
from analytics.studies.store import Manifest, Study
from analytics.wording import counted, listed
from components.report.blocks import Section
from components.text.risks import outcome_name

_RULES = {
    Criterion.MARTINGALE: "the fall in the sum of squared martingale residuals (SSR)",
    Criterion.LOGRANK: "the log-rank statistic (less 1 for each level of a category beyond two)",
    Criterion.GUIDED: "the Poisson deviance of events expected by a penalised spline Cox model",
}
_CHOICES = {
    "suggested": "the fewest whose concordance was within one standard error of the best",
    "best": "the number with the highest concordance",
}
_PREDICTED = {
    True: "came from hazard ratios on one baseline, shrunk unless its events clearly differed.",
    False: "was its risk in training patients, shrunk towards its parent's.",
}
"""By whether the study has a smooth model, which one from before release 0.3 lacks."""


def _parts(spec: Spec, stage: Hierarchies) -> str:
    if not stage.held_out:
        return "No patients were held out, so all measures of accuracy are apparent."
    who = f"A random {100 * spec.holdout:g}% of patients, stratified by event,"
    if spec.validation_column:
        who = f'The patients marked in the column "{spec.validation_column}"'
    return f"{who} were held out, and influenced no split, cut or predicted risk."


def _definitions(spec: Spec) -> str:
    if (limits := spec.table1) is None:
        return ""
    return (
        "Where the data had the measurements, yes/no risk factors were derived with these limits: "
        f"fasting glucose > {limits.fpg_normal:g} and > {limits.fpg_high:g} mg/dL, BMI ≥ "
        f"{limits.bmi:g} kg/m², blood pressure ≥ {limits.sbp:g}/{limits.dbp:g} mmHg, LDL ≥ "
        f"{limits.ldl:g}, triglycerides ≥ {limits.triglycerides:g}, and HDL < {limits.hdl_men:g} "
        f"(men) or < {limits.hdl_women:g} (women) mg/dL."
    )


def unsplit_sentence(stage: Hierarchies) -> str:
    """The stage's own reason would count the training patients."""
    sentence = f"No split leaves {stage.min_size:,} training patients on each side."
    return sentence if stage.why_unsplit else ""


def _growing(spec: Spec, cut: Cut) -> str:
    stage = cut.stage
    criterion = cut.hierarchy.criterion
    chosen = spec.hierarchy.criterion == "auto" and criterion == stage.opens_on
    return (
        f"The training patients were divided by repeated binary splits on "
        f"{counted(len(stage.candidates.factors), 'candidate risk factor')}. Each split maximised "
        f"{_RULES[criterion]}{', the rule that cross-validation chose,' if chosen else ''} "
        f"and left at least {counted(stage.min_size, 'training patient')} on each side. Missing "
        "values were not imputed, but went to the side that scored better."
    )


def _cutting(release: Release) -> str:
    cut = release.cut
    clusters = counted(len(cut.nodes), "cluster")
    if cut.standing in _CHOICES:
        return (
            f"The hierarchy was cut into {clusters}, {_CHOICES[cut.standing]} in {FOLDS}-fold "
            "cross-validation within the training patients."
        )
    merged = ", with those too small to describe merged back" if release.merged else ""
    return (
        f"The {clusters} shown did not come from cross-validation{merged}, so the analysis is "
        "exploratory."
    )


def _risks(release: Release) -> str:
    stage = release.cut.stage
    at = describe_time(release.cut.horizon, stage.time_unit)
    risk = f"The risk of {outcome_name(stage)} at {at} was estimated"
    if not isinstance(release, ExactRelease):
        return (
            f"For disclosure control, counts up to {REDACTED_UP_TO} were redacted and the rest "
            f"rounded to the nearest {ROUNDED_TO}. {risk} from those counts by the actuarial "
            f"method{', allowing for competing events' * stage.competing}, with log-log 95% "
            "confidence intervals."
        )
    method = "Aalen-Johansen estimator, allowing for competing events"
    return (
        f"{risk} by the {method if stage.competing else 'Kaplan-Meier method'}, with log-log 95% "
        "confidence intervals, and cumulative hazards by the Nelson-Aalen estimator. A cluster's "
        f"predicted risk {_PREDICTED[stage.smooth is not None]} Discrimination was "
        f"Harrell's concordance of the predicted risk at "
        f"{describe_time(stage.horizon, stage.time_unit)}, over the whole follow-up"
        f"{' of the held-out patients' * bool(stage.held_out)}, with an infinitesimal-jackknife "
        "standard error."
    )


def _software(manifest: Manifest) -> str:
    others = [f"{name} {number}" for name, number in manifest.versions.items() if name != "cutline"]
    return (
        f"The analysis used Cutline {manifest.versions['cutline']}, with {listed(others, 20)}, and "
        f"the random seed {manifest.seed}."
    )


def methods_section(study: Study, release: Release, *, compared: bool, clustered: bool) -> Section:
    """`compared` and `clustered` say whether the report has those stages' verdicts."""
    spec = study.spec
    sentences = (
        "The data were simulated, and describe no real patients." * spec.simulated,
        _definitions(spec),
        _parts(spec, release.cut.stage),
        unsplit_sentence(release.cut.stage) or f"{_growing(spec, release.cut)} {_cutting(release)}",
        _risks(release),
        "Other models were fitted to the same training patients, with missing values imputed once "
        "by predictive mean matching for the Cox models, and compared by paired differences in "
        "concordance." * compared,
        "Natural clusters were sought in all patients, without outcomes, by k-means on z-scores "
        "after one imputation, and counted as distinct only where Hartigan's dip test found a "
        "valley between them." * clustered,
        _software(study.manifest),
    )
    return Section("Methods", [" ".join(filter(None, sentences))])


def withholding_section(release: Release) -> Section:
    always = (
        "This file holds no patient's row or id, and its curves are on a grid of round times. It "
        f"describes no group of fewer than {SMALLEST_GROUP} patients."
    )
    if isinstance(release, ExactRelease):
        own = (
            "A cluster's events and numbers at risk are exact, even where they, or the steps "
            "between them, are small. Where that is not allowed, make the report under "
            "disclosure rules."
        )
    else:
        own = (
            f"Counts up to {REDACTED_UP_TO} are redacted, and the rest rounded to {ROUNDED_TO}. "
            "Totals, risks, intervals, curves, heights, colours and the order of the clusters come "
            "from the rounded counts, so they differ from the study's own. Predicted risks, SSR, "
            "hazards, rates, concordance and verdicts need exact counts, and are left out."
        )
    several = "Two reports on one cohort can be subtracted from each other: check them together."
    return Section("What is withheld", [f"{always} {own} {several}"])
