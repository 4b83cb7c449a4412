"""Putting further patients into clusters, and seeing who changed cluster between two visits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort
from analytics.errors import UserError
from analytics.kmeans.lloyd import distance_ratio, nearest
from analytics.kmeans.model import Clustering
from analytics.kmeans.space import Space, fit_space
from analytics.kmeans.variables import named_variables, varies

UNASSIGNED = -1
"""The label of a patient with none of the variables, and the earlier label of a new patient."""

_FAR = 2.5
"""In SD. Not every centre can lie this far to one side of the patients."""


@dataclass(frozen=True)
class Centres:
    """Named points of a space, as z-scores."""

    space: Space
    names: tuple[str, ...]
    z: Floats


@dataclass(frozen=True)
class Assignment:
    """For each patient: the cluster, the nearest distance over the second, and values imputed."""

    labels: Ints
    ratio: Floats
    imputed: Ints


def stored_centres(clustering: Clustering, k: int | None) -> Centres:
    solution = clustering.solution(k)
    names = tuple(str(number + 1) for number in range(solution.k))
    return Centres(clustering.space, names, solution.centres)


def _check_plausible(space: Space, given: Floats, z: Floats, z_scores: bool) -> None:
    """Centres in another unit would put everyone into one cluster without a word."""
    columns = zip(space.variables, space.mean, space.sd, given.T, z.T, strict=True)
    for variable, mean, sd, values, scores in columns:
        far = scores.min() > _FAR or scores.max() < -_FAR
        far |= not z_scores and mean > sd / 2 and np.abs(values).max() < mean / 5
        if far and z_scores:
            raise UserError(
                f'The centres for "{variable.name}" are too far from 0 to be z-scores. '
                "If they are in the study's units, do not mark them as z-scores."
            )
        if far:
            raise UserError(
                f'The centres for "{variable.name}" run from {values.min():g} to {values.max():g}, '
                f"but the study's mean is {mean:.3g} {variable.unit}".rstrip()
                + ". Give them in the study's unit, or mark them as z-scores."
            )


def supplied_centres(
    cohort: Cohort,
    clustering: Clustering,
    names: tuple[str, ...],
    columns: Mapping[str, Floats],
    z_scores: bool,
    seed: int,
) -> Centres:
    """Centres on any of the study's numeric variables, scaled by the study's own patients."""
    variables = named_variables(cohort, list(columns))
    if constant := [v.name for v in variables if not varies(cohort.values[v.name])]:
        raise UserError(f'"{constant[0]}" does not vary in the study. Leave it out of the centres.')
    space = clustering.space
    if set(variables) != set(space.variables):
        space = fit_space(cohort, variables, seed)[0]
    given = np.column_stack([columns[v.name] for v in space.variables])
    z = given if z_scores else (given - space.mean) / space.sd
    _check_plausible(space, given, z, z_scores)
    return Centres(space, names, z)


def _place(centres: Centres, z: Floats, missing: Bools) -> Assignment:
    known = ~missing.all(axis=0)
    return Assignment(
        np.where(known, nearest(z, centres.z)[0], UNASSIGNED),
        np.where(known, distance_ratio(z, centres.z), np.nan),
        np.where(known, missing.sum(axis=0), 0),
    )


def _missing(space: Space, values: Mapping[str, Floats]) -> Bools:
    return np.array([np.isnan(values[v.name]) for v in space.variables])


def assign(centres: Centres, values: Mapping[str, Floats]) -> Assignment:
    """The nearest centre, after imputing as the study did."""
    return _place(centres, centres.space.z_scores(values), _missing(centres.space, values))


def assign_again(
    centres: Centres, values: Mapping[str, Floats], cohort: Cohort, position: Ints
) -> tuple[Assignment, Assignment]:
    """At baseline and now. `position` is each patient's in `cohort`, or -1 for a new one.

    A value that is missing now keeps its baseline, measured or imputed: a fresh draw would move
    patients by chance alone.
    """
    space, matched = centres.space, position >= 0
    baseline = {v.name: cohort.values[v.name][position] for v in space.variables}
    then, now = space.z_scores(baseline, cohort.rows[position]), space.z_scores(values)
    missing_then, missing_now = _missing(space, baseline), _missing(space, values)
    now = np.where(matched & missing_now, then, now)
    return _place(centres, then, missing_then | ~matched), _place(centres, now, missing_now)
