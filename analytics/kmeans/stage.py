"""The k-means stage: models for every k, their measures, the verdict and their accuracy.

Clusters are described on all patients, since no outcome goes into them. Only accuracy involves
outcomes, and for it everything is fitted again on training patients.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import fitted_horizon
from analytics.cohort.model import Cohort
from analytics.cohort.parts import judged_by_folds
from analytics.cohort.roles import measure
from analytics.comparison.accuracy import judge
from analytics.errors import NotEstimable
from analytics.kmeans import validity
from analytics.kmeans.lloyd import MOST_CLUSTERS, STARTS_ON, distance_ratio, fit_centres, nearest
from analytics.kmeans.model import ON_A_BORDER, Clustering, KMeansStage, Measures, Solution
from analytics.kmeans.prediction import cluster_entries, judge_clusters
from analytics.kmeans.profile import describe, fit_plane, map_counts
from analytics.kmeans.resemblance import Andis, andis_for
from analytics.kmeans.settings import KMeansSettings
from analytics.kmeans.silhouette import silhouettes
from analytics.kmeans.space import Space, fit_space, sample_rows
from analytics.kmeans.variables import ChosenVariables, choose_variables, numeric_variables
from analytics.kmeans.verdict import find_verdict
from analytics.survival.curves import curves, time_grid
from analytics.survival.tally import Tally, tally
from analytics.work import Progress, quiet, repeat

_SILHOUETTE_SAMPLE = 25_000
"""The mean width then has a standard error below 0.001."""
_GAP_SAMPLE = 20_000
_STABILITY_SAMPLE = 10_000


def _step(progress: Progress, doing: str, start: float, end: float) -> Callable[[float], None]:
    progress(doing, start)
    return lambda done: progress(doing, start + (end - start) * done)


def _sample(z: Floats, most: int, seed: int) -> Floats:
    return z.take(sample_rows(z, most, seed), axis=1)


def _mean_silhouettes(
    z: Floats, centres: Sequence[Floats], seed: int, finished: Callable[[float], None]
) -> tuple[list[float | None], int]:
    z = _sample(z, _SILHOUETTE_SAMPLE, seed)
    labels = [nearest(z, each)[0] for each in centres[1:]]
    widths = silhouettes(z.astype(np.float32), labels, finished)  # Twice as fast, to 6 digits.
    return [None, *widths.mean(axis=1).tolist()], z.shape[1]


def _measures(
    z: Floats, centres: Sequence[Floats], settings: KMeansSettings, seed: int, progress: Progress
) -> tuple[Measures, list[float | None], list[Floats]]:
    """With each k's silhouette and its clusters' stability."""
    step = _step(progress, "Measuring silhouettes", 0.2, 0.45)
    widths, measured = _mean_silhouettes(z, centres, seed, step)
    step = _step(progress, "Comparing with data that have no clusters", 0.45, 0.65)
    sample = _sample(z, _GAP_SAMPLE, seed)
    gap = validity.gap_statistic(sample, centres, settings.gap_references, seed, step)
    cloud = validity.one_cloud(sample, seed)
    reference = validity.elbow(cloud, len(centres), seed)
    step = _step(progress, "Clustering bootstrap samples", 0.68, 0.85)
    resampled = _sample(z, _STABILITY_SAMPLE, seed)
    stable = validity.stability(resampled, centres, settings.bootstraps, seed, step)
    within = np.array([nearest(z, each)[1].sum() for each in centres])
    measures = Measures(
        within=within / within[0],
        within_one_cloud=reference,
        gap=gap,
        hopkins=validity.hopkins(sample, seed),
        hopkins_one_cloud=validity.hopkins(cloud, seed),
        silhouette_patients=measured,
        stability_patients=resampled.shape[1],
        starts_patients=len(sample_rows(z, STARTS_ON, seed)),
        bootstraps=max(map(len, stable)),
    )
    return measures, widths, [runs.mean(axis=0) for runs in stable]


@dataclass(frozen=True)
class _Patients:
    """What describing any k needs. In `follow_up`, for each outcome, a group is one patient."""

    space: Space
    z: Floats
    cell: Ints
    sex: Floats | None
    andis: Andis | None
    follow_up: tuple[tuple[Tally, bool], ...]
    horizon: float

    def women(self, labels: Ints, k: int) -> Floats | None:
        if self.sex is None:
            return None
        women, men = (np.bincount(labels[self.sex == code], minlength=k) for code in (0, 1))
        return women / np.where(women + men > 0, women + men, np.nan)


def _solution(patients: _Patients, found: tuple[Floats, float | None, Floats]) -> Solution:
    centres, silhouette, stability = found
    z, k = patients.z, len(centres)
    labels = nearest(z, centres)[0]
    grouped = [(counts.regrouped(labels), competing) for counts, competing in patients.follow_up]
    return Solution(
        centres=centres,
        patients=np.bincount(labels, minlength=k),
        profile=describe(z, labels, k, patients.space.mean, patients.space.sd),
        women=patients.women(labels, k),
        map=map_counts(patients.cell, labels, k),
        on_border=np.bincount(labels[distance_ratio(z, centres) >= ON_A_BORDER], minlength=k),
        stability=stability,
        silhouette=silhouette,
        resembles=patients.andis.resembled(labels, k) if patients.andis else (None,) * k,
        curves=tuple(curves(t, k, time_grid(float(t.time[-1]), t.origin), c) for t, c in grouped),
        risks=tuple(curves(t, k, np.array([patients.horizon]), c) for t, c in grouped),
    )


def _cluster(
    cohort: Cohort,
    choice: ChosenVariables,
    settings: KMeansSettings,
    horizon: float,
    seed: int,
    progress: Progress,
) -> Clustering:
    progress("Filling in missing values", 0.0)
    space, z = fit_space(cohort, choice.variables, seed)
    centres = fit_centres(z, MOST_CLUSTERS, seed, _step(progress, "Running k-means", 0.03, 0.15))
    progress("Looking for gaps between clusters", 0.15)
    verdict = find_verdict(z, seed)
    measures, widths, stable = _measures(z, centres, settings, seed, progress)
    progress("Describing the clusters", 0.85)
    plane, cell = fit_plane(z)
    andis = andis_for(cohort, settings.diabetes_cohort)
    follow_up = tuple((tally(o, np.arange(len(cohort))), o.competing) for o in cohort.outcomes)
    patients = _Patients(space, z, cell, measure(cohort, "sex"), andis, follow_up, horizon)
    solutions = repeat(
        partial(_solution, patients), list(zip(centres, widths, stable, strict=True))
    )
    return Clustering(
        space=space,
        missing=np.array([np.isnan(cohort.values[v.name]).mean() for v in space.variables]),
        verdict=verdict,
        measures=measures,
        plane=plane,
        solutions=tuple(solutions),
        andis_variables=andis.variables if andis else (),
        accuracy=(),
        held_out=int(cohort.held_out.sum()),
        horizon=horizon,
        time_unit=cohort.time_unit,
        notes=choice.notes,
        cross_validated=judged_by_folds(cohort),
        origin=cohort.outcome.origin,
    )


def fit_kmeans(
    cohort: Cohort,
    settings: KMeansSettings,
    horizon: float | None = None,
    seed: int = 1,
    progress: Progress = quiet,
) -> KMeansStage:
    choices = numeric_variables(cohort)
    choice = choose_variables(cohort, settings.variables)
    if isinstance(choice, NotEstimable):
        judged = tuple(judge(entry, cohort.outcome) for entry in cluster_entries((), choice))
        return KMeansStage(None, choice.reason, choices, judged)
    horizon = fitted_horizon(cohort, horizon)
    clustering = _cluster(cohort, choice, settings, horizon, seed, progress)
    progress("Comparing clusters with Cox models", 0.9)
    accuracy, judged = judge_clusters(cohort, settings.variables, horizon, seed)
    return KMeansStage(replace(clustering, accuracy=accuracy), "", choices, judged)
