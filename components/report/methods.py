"""The methods, from the study's own settings, and what a document withholds."""

from analytics.cohort.follow_up import describe_span
from analytics.cohort.model import AGE
from analytics.cohort.parts import FOLDS
from analytics.disclosure.counts import REDACTED_UP_TO, ROUNDED_TO, SMALLEST_GROUP
from analytics.disclosure.model import Release
from analytics.hierarchy.model import Hierarchies
from analytics.hierarchy.settings import Criterion
from analytics.studies.spec import Spec
from analytics.studies.store import Manifest
from analytics.wording import counted, listed
from components.report.blocks import Block, Finding
from components.text.risks import groups_text, outcome_name, update_note

_RULES = {
    Criterion.MARTINGALE: "the fall in the sum of squared martingale residuals (SSR)",
    Criterion.LOGRANK: "the log-rank statistic (less 1 for each level of a category beyond two)",
    Criterion.GUIDED: "the fall in the Poisson deviance of the smooth model's predicted risks",
}
_SMOOTH = (
    "A smooth model was first fitted to the training patients: a Cox model with ridge penalties, "
    "natural splines for numbers, and the median and an indicator for a missing value."
)
# These two go by whether the study has a smooth model, which one from before release 0.3 lacks.
_SUGGESTED = {
    True: "the fewest whose concordance was within one standard error (of the paired difference) "
    "of the best cut of up to 30 clusters, or one if that did not beat chance,",
    False: "the fewest whose concordance was within one standard error of the best",
}
_PREDICTED = {
    True: "came from hazard ratios on one baseline, shrunk unless its events clearly differed.",
    False: "came from its risk in training patients, shrunk towards its parent's.",
}


def validation_sentence(release: Release) -> str:
    spec, stage = release.view.study.spec, release.view.stage
    if release.grouping.judged_on == "apparent":
        edited = ", and cross-validation cannot follow an edit by hand" * bool(stage.folds)
        return f"No patients were held out{edited}, so all measures of accuracy are apparent."
    if stage.folds:
        repeats = f", repeated {len(stage.folds.fold)} times" * (len(stage.folds.fold) > 1)
        return (
            "The cohort had too few events to hold patients out. All were used for training, and "
            f"the whole procedure was judged by {FOLDS}-fold cross-validation{repeats}."
        )
    share = spec.holdout or round(stage.held_out / stage.patients, 1)
    who = f"A random {100 * share:g}% of patients, stratified by event,"
    if spec.validation_column:
        who = f'The patients marked in the column "{spec.validation_column}"'
    return f"{who} were held out, and influenced no split, cut or predicted risk."


def _folds(release: Release) -> str:
    if release.grouping.judged_on != "cross-validated":
        return ""
    own = "chose its own cut, by a nested cross-validation"
    if release.view.standing == "exploratory":
        own = "was cut into as many clusters"
    classes = (
        " It merged its own classes, as many as the study has. Out-of-fold risks are from the "
        "repeat with the median concordance."
    )
    return (
        f"Each fold grew its own hierarchy and {own}.{classes * bool(release.view.classes)} "
        "Patients were compared only within a fold."
    )


def definitions(spec: Spec) -> str:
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


def _growing(release: Release) -> str:
    stage, hierarchy = release.view.stage, release.view.hierarchy
    criterion, steered = hierarchy.criterion, hierarchy.steered
    automatic = release.view.study.spec.hierarchy.criterion == "auto" and len(stage.by_rule) > 1
    chosen = automatic and criterion == stage.opens_on
    how = "the rule that cross-validation chose"
    if criterion is Criterion.GUIDED:
        how = "since no other rule did clearly better in cross-validation"
    if stage.origin is not None:
        how = "the only rule that allows for delayed entry"
    lists = stage.smooth is not None and criterion is not Criterion.MARTINGALE
    by_hand = f"Apart from {len(steered.nodes)} chosen by hand, each" if steered else "Each"
    return (
        f"{_SMOOTH * (criterion is Criterion.GUIDED)} The training patients were divided by "
        f"repeated binary splits. {by_hand} split maximised {_RULES[criterion]}"
        f"{f', {how},' * chosen} and left at least {counted(stage.min_size, 'training patient')} "
        f"on each side. {'A split on a list of unordered levels was penalised. ' * lists}Missing "
        "values were not imputed for the splits, but went to the side that scored better."
    ).strip()


def _cutting(release: Release) -> str:
    view, clusters = release.view, counted(len(release.view.nodes), "cluster")
    if view.standing == "exploratory":
        merged = ", with those too small to describe merged back" * release.merged
        return (
            f"The {clusters} did not come from cross-validation{merged}, so the analysis is "
            "exploratory."
        )
    choice = _SUGGESTED[view.stage.smooth is not None]
    if view.standing == "best":
        choice = "the number with the highest concordance"
    return (
        f"The hierarchy was cut into {clusters}, {choice} in {FOLDS}-fold cross-validation within "
        "the training patients."
    )


def _merging(release: Release) -> str:
    view = release.view
    if not view.classes:
        return ""
    number = "Their number was chosen by hand."
    if view.classes == view.hierarchy.classes:
        number = (
            "Their number was the most, up to five, at which each class of the suggested cut had "
            "more events in cross-validation than the one below (one-sided p < 0.05)."
        )
    moved = f" {counted(len(view.moved), 'cluster')} had its class set by hand." * bool(view.moved)
    return (
        f"The clusters were sorted by predicted risk and merged into "
        f"{groups_text(release.grouping)}, so as to keep the highest expected concordance. "
        f"{number}{moved}"
    )


def _risks(release: Release) -> str:
    stage, delayed = release.view.stage, release.view.origin is not None
    at = describe_span(release.view.horizon, stage.time_unit, release.view.origin)
    risk = f"The risk of {outcome_name(stage)} at {at}{',' * delayed} was estimated"
    risk = "Patients were at risk only from their entry (left truncation). " * delayed + risk
    risk = "The time scale was age, which was not a risk factor. " * (stage.time_unit == AGE) + risk
    if release.rounded:
        return (
            f"For disclosure control, counts up to {REDACTED_UP_TO} were redacted and the rest "
            f"rounded to the nearest {ROUNDED_TO}. {risk} from those counts by the actuarial "
            f"method{', allowing for competing events' * stage.competing}, with log-log 95% "
            "confidence intervals."
        )
    fitted = describe_span(stage.horizon, stage.time_unit, stage.origin)
    method = "Aalen-Johansen estimator, allowing for competing events"
    mean = " A class's is the mean over its training patients." * bool(release.view.classes)
    return (
        f"{risk} by the {method if stage.competing else 'Kaplan-Meier method'}, with log-log 95% "
        "confidence intervals, and cumulative hazards by the Nelson-Aalen estimator. A cluster's "
        f"predicted risk {_PREDICTED[stage.smooth is not None]}{mean} Discrimination was "
        f"Harrell's concordance of the predicted risk at "
        f"{fitted}, over the whole follow-up"
        f"{' of the held-out patients' * bool(stage.held_out)}, with an infinitesimal-jackknife "
        "standard error."
    )


def _software(manifest: Manifest) -> str:
    others = [f"{name} {number}" for name, number in manifest.versions.items() if name != "cutline"]
    return (
        f"The analysis used Cutline {manifest.versions['cutline']}, with {listed(others, 20)}, and "
        f"the random seed {manifest.seed}."
    )


def methods_blocks(release: Release, compared: bool, clustered: bool, tested: bool) -> list[Block]:
    """The flags say whether the document has the evidence, k-means and a second cohort."""
    study, stage, plural = release.view.study, release.view.stage, release.grouping.plural
    factors = [factor.label for factor in stage.candidates.factors]
    grown = _growing(release), _cutting(release), _merging(release)
    paragraphs = {
        "Risk factors": (
            "The data were simulated, and describe no real patients." * study.spec.simulated,
            f"The candidates were {listed(factors, 60)}.",
            definitions(study.spec),
        ),
        f"Finding the {plural}": (unsplit_sentence(stage),) if stage.why_unsplit else grown,
        "Internal validation": (validation_sentence(release), _folds(release)),
        "Statistical analysis": (
            _risks(release),
            f"Hazard ratios came from a Cox model of the {plural}. Calibration set predicted "
            "against observed risk, and net benefit followed decision curve analysis. Other models "
            "were fitted to the same training patients, with missing values imputed once by "
            "predictive mean matching for the plain Cox models, and compared by paired differences "
            "in concordance." * compared,
            f"The {plural} were applied unchanged to each second cohort." * tested,
            update_note(release.view),
            "Natural clusters were sought in all patients, without outcomes, by k-means on "
            "z-scores after one imputation, and counted as distinct only where Hartigan's dip test "
            "found a valley between them." * clustered,
            _software(study.manifest),
        ),
    }
    return [Finding(label, " ".join(filter(None, texts))) for label, texts in paragraphs.items()]


def withholding_text(release: Release) -> str:
    own = (
        "A group's events and numbers at risk are exact, even where they, or the steps between "
        "them, are small. Where that is not allowed, make the report under disclosure rules."
    )
    if release.rounded:
        own = (
            f"Counts up to {REDACTED_UP_TO} are redacted, and the rest rounded to {ROUNDED_TO}. "
            "Totals, risks, intervals and curves come from the rounded counts, so they differ from "
            "the study's own. The dendrogram, predicted risks, hazards, concordance, calibration, "
            "net benefit and verdicts need exact counts, and are left out."
        )
    return (
        "This file holds no patient's row or id, and its curves are on a grid of round times. It "
        f"describes no group of fewer than {SMALLEST_GROUP} patients. {own} Two reports on one "
        "cohort can be subtracted from each other: check them together."
    )
