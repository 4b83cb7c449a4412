"""The k-means stage in sentences: the same on the page, in the report and in the terminal."""

import numpy as np

from analytics.comparison.verdict import FEWEST_EVENTS, UNSEEN, how_well, is_useful
from analytics.kmeans.lloyd import MOST_CLUSTERS, STARTS
from analytics.kmeans.model import ON_A_BORDER, Clustering, Solution
from analytics.kmeans.prediction import CLUSTER_COUNTS, OutcomeAccuracy
from analytics.kmeans.resemblance import SUBTYPES
from analytics.kmeans.validity import STABLE
from analytics.kmeans.verdict import FEW_VALUES, SHALLOWEST, SIGNIFICANCE
from analytics.kmeans.ward import Ward
from analytics.survival.concordance import Estimate
from analytics.survival.curves import FEW_AT_RISK
from analytics.wording import counted, quoted
from components.text.numbers import in_sentence, percent

_SMALL_COHORT = 2_000
WEAK_SILHOUETTE, CLEAR_SILHOUETTE = 0.25, 0.5


def model_name(model: str) -> str:
    names = {"cox": "Cox on the variables", "cox_spline": "Cox with splines"}
    return names.get(model) or f"{model.removeprefix('kmeans_')} clusters"


def verdict_headline(found: Clustering) -> str:
    verdict = found.verdict
    if verdict.distinct_clusters > 1:
        return f"{verdict.distinct_clusters} well-separated clusters."
    if verdict.valley is None:
        return "Whether there are clusters could not be tested."
    if found.patients < _SMALL_COHORT:
        return "No well-separated clusters were found, but the cohort is small."
    return "No well-separated clusters."


def verdict_limits(found: Clustering) -> str:
    """What the test could not have seen."""
    verdict = found.verdict
    if len(verdict.left_out) == len(found.variables):
        return f"Every variable has fewer than {FEW_VALUES} values, which makes gaps of its own."
    if verdict.valley is None:
        return "There are too few patients."
    further = "Further subtypes" if verdict.distinct_clusters > 1 else "Subtypes"
    text = f"{further} that overlap heavily would not be detected, and a rare one might not be."
    if found.patients < _SMALL_COHORT:
        text += f" With only {found.patients:,} patients, even well-separated ones can be missed."
    return text


def verdict_text(found: Clustering) -> str:
    return f"{verdict_headline(found)} {verdict_limits(found)}"


def _of_all(used: int, found: Clustering) -> str:
    return f"all {used:,} patients" if used == found.patients else f"a sample of {used:,} patients"


def valley_reading(found: Clustering) -> str:
    verdict = found.verdict
    if verdict.valley is None:
        return ""
    if verdict.distinct_clusters == 1:
        text = (
            "Real clusters have a valley between them, where few patients lie. No deep valley "
            f"divides these patients, with 2 to {MOST_CLUSTERS} clusters. Shown is a split in two."
        )
    else:
        leading = np.argsort(verdict.separation)[::-1][:3]
        apart = [j for j in leading if verdict.separation[j] >= verdict.separation[leading[0]] / 3]
        text = (
            f"Few patients lie between groups of {', '.join(map(percent, verdict.shares))}, which "
            f"differ most in {quoted(found.variables[j].label for j in apart)}. Check that this "
            "is not just sex, site, treatment or the way a value was recorded."
        )
        sizes = found.solution().patients / found.patients
        if len(sizes) != len(verdict.shares) or np.abs(sizes - verdict.shares).max() > 0.05:
            text += " Plain k-means, below, draws its borders elsewhere."
    if verdict.left_out:
        few = quoted(found.variables[j].label for j in verdict.left_out)
        text += f" The test leaves out {few}, with fewer than {FEW_VALUES} values."
    return f"{text} Of {_of_all(verdict.patients, found)}, half place the centres and half test."


def elbow_reading(found: Clustering) -> str:
    return (
        "Real clusters make a sharp bend at their number. A smooth curve, like that of one "
        f"simulated cloud of {found.measures.gap.patients:,} patients, points to none."
    )


def best_silhouette(found: Clustering) -> Solution:
    return max(found.solutions[1:], key=lambda solution: solution.silhouette or 0.0)


def silhouette_reading(found: Clustering) -> str:
    best = best_silhouette(found)
    return (
        f"Above {CLEAR_SILHOUETTE} means clear clusters, and below {WEAK_SILHOUETTE} hardly any. "
        f"The highest is {best.silhouette:.2f}, with {best.k} clusters, on "
        f"{_of_all(found.measures.silhouette_patients, found)}."
    )


def gap_reading(found: Clustering) -> str:
    gap = found.measures.gap
    return (
        f"A clear peak suggests that many clusters, though skew alone can make one. The maximum is "
        f"at {gap.maximum}; the one-standard-error rule gives {gap.first_within_se}. "
        f"On {_of_all(gap.patients, found)}."
    )


def hopkins_reading(found: Clustering) -> str:
    return (
        "Near 1 means clumped, but one cloud also scores far above the textbook 0.5, and a skewed "
        "one higher still, so it cannot show clusters. "
        f"On {_of_all(found.measures.gap.patients, found)}."
    )


def verdict_method(found: Clustering) -> tuple[str, ...]:
    started = found.measures.starts_patients
    refined = "" if started == found.patients else f" on {started:,} patients and refined on all"
    return (
        f"K-means was run on {quoted((v.title for v in found.variables), 20)}. Missing values were "
        "filled once, from similar patients and without any outcome (predictive mean matching). "
        f"Each variable was turned into z-scores. Each k is the best of {STARTS} starts{refined}. "
        "Clusters are numbered from the largest.",
        "K-means returns clusters whether or not there are any, and skewed data alone can fool the "
        "elbow, silhouette, gap and Hopkins statistics. So the verdict rests on valleys. Centres "
        "are fitted on half the patients. On the other half, each pair of clusters is tested for "
        f"a valley between them (Hartigan's dip test, p < {SIGNIFICANCE}), whose floor is at "
        f"most {percent(SHALLOWEST)} of its lower peak. Pairs with none are joined. The verdict is "
        "the largest number of groups that is left.",
        "With 4,000 patients this finds clusters that lie 5 standard deviations apart and hold a "
        "tenth of the patients each. It misses clusters 3 standard deviations apart.",
    )


def solution_heading(found: Clustering, solution: Solution) -> str:
    if solution.k == 1:
        return "The cohort as one cluster"
    if solution.k == found.verdict.distinct_clusters:
        return f"The {solution.k} clusters that k-means finds"
    return f"If the patients are divided into {solution.k} clusters anyway"


def solution_reading(found: Clustering, solution: Solution) -> str:
    if solution.k == 1:
        return "Choose more clusters to see how k-means would divide it."
    stable = int((solution.stability >= STABLE).sum())
    text = (
        f"{percent(solution.border_share)} of patients sit almost equally near two centres. "
        f"Clusters that come back in bootstrap samples: {stable} of {solution.k}."
    )
    if stable and solution.k != found.verdict.distinct_clusters:
        text += " Slices of one cloud can come back too, so this does not make them real."
    return text


def accuracy_reading(found: Clustering, accuracy: OutcomeAccuracy, k: int) -> str:
    """For the nearest number of clusters that was compared, by the Evidence page's rules."""
    k = min(max(k, CLUSTER_COUNTS[0]), CLUSTER_COUNTS[-1])
    model, about = accuracy.of(f"kmeans_{k}"), f"{accuracy.outcome}:"
    clusters, loss, cox = model.concordance, model.difference, accuracy.of("cox").concordance
    if accuracy.judged_events < FEWEST_EVENTS:
        return f"{about} there are too few events to judge the models by."
    if clusters is None or loss is None or cox is None:
        return f"{about} the models could not be compared."
    digits = 3 if f"{clusters.estimate:.2f}" == f"{cox.estimate:.2f}" else 2
    own, other = (f"{each.estimate:.{digits}f}" for each in (clusters, cox))
    figures, rival = f"concordance {own} against {other}", "a Cox model on the same variables"
    if found.judged_on == "apparent":
        return (
            f"{about} the apparent concordance of {k} clusters is {own}, against {other} for Cox."
        )
    if not is_useful(cox) and not is_useful(clusters):
        return f"{about} neither {k} clusters nor {rival} is shown to be useful ({figures})."
    how = how_well(Estimate(-loss.estimate, loss.se))
    return f"{about} {k} clusters rank {UNSEEN[found.judged_on]} {how} {rival} ({figures})."


def accuracy_footnote(found: Clustering) -> str:
    if found.judged_on == "apparent":
        return "Apparent concordance: nobody is held out, so it flatters the larger models."
    held_out = f"on {counted(found.held_out, 'held-out patient')}"
    return (
        f"Concordance {held_out if found.held_out else 'by cross-validation'}: 0.5 is chance and 1 "
        "is perfect. Imputation, scaling, centres and models never saw the patients who judge them."
    )


def accuracy_notes(found: Clustering) -> list[str]:
    """Each repair once, with the models that it concerns."""
    concerned: dict[tuple[str, str], list[str]] = {}
    for accuracy in found.accuracy:
        for model in accuracy.models:
            for note in model.remarks:
                concerned.setdefault((accuracy.outcome, note), []).append(model_name(model.model))
    return [f"{what} ({', '.join(who)}): {note}" for (what, note), who in concerned.items()]


def table_footnote(found: Clustering, solution: Solution) -> str:
    text = (
        "Mean (SD), after imputation. Near a border: the nearest centre is at least "
        f"{percent(ON_A_BORDER)} as far as the second. Stability: mean Jaccard overlap in up to "
        f"{counted(found.measures.bootstraps, 'bootstrap run')} on "
        f"{_of_all(found.measures.stability_patients, found)}; {STABLE} or more counts as stable."
    )
    if found.andis_variables:
        used = ", ".join(in_sentence(variable.label) for variable in found.andis_variables)
        text += f" Resemblance to the ANDIS subtypes is judged on {used}, scaled in this cohort."
    resembled = (name for name in SUBTYPES if name in solution.resembles)
    text += "".join(f" {name}: {SUBTYPES[name]}." for name in resembled)
    if any((risks.at_risk < FEW_AT_RISK).any() for risks in solution.risks):
        text += f" * Fewer than {FEW_AT_RISK} patients at risk."
    return text


def ward_reading(found: Clustering, ward: Ward, k: int) -> str:
    agreement = ward.agreements[k - 1]
    return (
        f"With {counted(k, 'cluster')}, Ward's method and k-means put "
        f"{percent(agreement.same_cluster)} of patients in the same one (adjusted Rand index "
        f"{agreement.adjusted_rand:.2f}; 1 is full agreement and 0 is chance). "
        f"On {_of_all(ward.patients, found)}."
    )


def moves_reading(moves: np.ndarray, measured: np.ndarray) -> str:
    """`measured` holds the moves of patients with nothing imputed."""
    matched, changed = int(moves.sum()), int(moves.sum() - np.trace(moves))
    if not matched:
        return ""
    text = (
        f"{changed:,} of {counted(matched, 'matched patient')} changed cluster "
        f"({percent(changed / matched)})."
    )
    if 0 < measured.sum() < matched:
        share = percent(1 - np.trace(measured) / measured.sum())
        text += f" Among the {measured.sum():,} with every value measured both times, {share} did."
    return text
