"""One stochastic imputation by chained equations and predictive mean matching, as in R's `mice`.

A missing value is copied from one of the five donors whose predicted value is nearest, so it is
always one that was observed. The equations and donors come from the patients given to
`fit_imputation`. After that a patient's draw depends on their own values and key alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import UNSEEN, Kind, RiskFactor
from analytics.kernels import kernel_in_place, kernel_part

FITTED_ON = 20_000
"""The equations are fitted on a sample of about this many patients; fewer beyond 50 variables."""

_DONOR_POOL = 5_000
_NEAREST = 5
_SWEEPS = 5
_SETTLED = 0.025
_RIDGE = 1e-5
_MOST_PREDICTORS = 25
_FEWEST_OBSERVED = 200
_CHUNK = 20_000


@dataclass(frozen=True)
class StandardScale:
    """Puts a variable on a standard scale. A category's levels each have a score on it."""

    name: str
    mean: float
    sd: float
    level_scores: Floats | None = None

    def score(self, values: Floats) -> Floats:
        if self.level_scores is None:
            return (values - self.mean) / self.sd
        known = (values >= 0) & (values < len(self.level_scores))
        return np.where(known, self.level_scores[np.where(known, values, 0).astype(int)], np.nan)


@dataclass(frozen=True)
class Equation:
    """Predicts one variable from others. Donors ascend by their own prediction."""

    predictors: Ints
    coefficients: Floats
    donor_predictions: Floats
    donor_values: Floats


@dataclass(frozen=True)
class Imputation:
    """Variables run from the most complete to the least.

    `first` predicts each from those before it, and `chained` from all the others. Starting that
    way, and not from random values, keeps two copies of one measurement in step.
    `empty` names the variables that were never observed; they are left as they are.
    """

    scales: tuple[StandardScale, ...]
    first: tuple[Equation, ...]
    chained: tuple[Equation, ...]
    empty: tuple[str, ...]
    seed: int

    def fill(self, values: Mapping[str, Floats], keys: Ints | None = None) -> dict[str, Floats]:
        """`values` with the gaps and unseen levels of the fitted variables filled.

        `keys` seed each patient's draws. Pass `Cohort.rows`, and a patient gets the same values
        in any subset. Columns with nothing to fill are shared, not copied.
        """
        filled = dict(values)
        incomplete = np.zeros(len(next(iter(values.values()), ())), dtype=bool)
        for scale in self.scales:
            gaps = np.isnan(scale.score(values[scale.name]))
            if gaps.any():
                filled[scale.name] = values[scale.name].copy()
                incomplete |= gaps
        todo = np.flatnonzero(incomplete)
        for start in range(0, len(todo), _CHUNK):
            rows = todo[start : start + _CHUNK]
            self._fill_rows(filled, rows, rows if keys is None else keys[rows])
        return filled

    def _fill_rows(self, filled: dict[str, Floats], rows: Ints, keys: Ints) -> None:
        scores = np.stack([s.score(filled[s.name][rows]) for s in self.scales])
        gaps = [np.flatnonzero(np.isnan(column)) for column in scores]
        for sweep in range(_SWEEPS + 1):
            for j, equation in enumerate(self.chained if sweep else self.first):
                if len(gaps[j]):
                    drawn = _draw(equation, scores, gaps[j], keys, (self.seed, sweep, j))
                    scores[j, gaps[j]] = self.scales[j].score(drawn)
                    filled[self.scales[j].name][rows[gaps[j]]] = drawn


@kernel_in_place
def _add_terms(
    scores: Floats, rows: Ints, predictors: Ints, coefficients: Floats, predicted: Floats
) -> None:
    for j in range(len(predictors)):
        column = scores[predictors[j]]
        for i in range(len(rows)):
            predicted[i] += column[rows[i]] * coefficients[j]


def _predict(scores: Floats, rows: Ints, predictors: Ints, coefficients: Floats) -> Floats:
    """`scores` is variables by patients. BLAS would round differently for each set of rows."""
    predicted = np.zeros(len(rows))
    _add_terms(scores, rows, predictors, coefficients, predicted)
    return predicted


@kernel_part
def _donors_below(donors: Floats, value: float, or_equal: bool) -> int:
    low, size = 0, len(donors)
    while size > 1:
        probe = donors[low + size // 2]
        low += size // 2 * ((probe < value) | (or_equal & (probe == value)))
        size -= size // 2
    return low + ((donors[low] < value) | (or_equal & (donors[low] == value)))


@kernel_in_place
def _match(wanted: Floats, donors: Floats, keys: Ints, salt: int, pick: Ints) -> None:
    """One of the nearest donors for each prediction. All donors tied with it get an even chance.

    The chance is a 63-bit number for each key (SplitMix64), whatever other keys there are.
    """
    for i in range(len(wanted)):
        z = np.uint64(keys[i]) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(salt)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        noise = np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))
        above = _donors_below(donors, wanted[i], np.bool_(False))
        below = chosen = above - 1
        for _ in range(1 + noise % min(_NEAREST, len(donors))):
            if above == len(donors) or (
                below >= 0 and wanted[i] - donors[below] < donors[above] - wanted[i]
            ):
                chosen, below = below, below - 1
            else:
                chosen, above = above, above + 1
        low = _donors_below(donors, donors[chosen], np.bool_(False))
        pick[i] = low + (noise >> 16) % (
            _donors_below(donors, donors[chosen], np.bool_(True)) - low
        )


@cache
def _salt(stream: tuple[int, ...]) -> np.int64:
    return np.random.SeedSequence(stream).generate_state(1, np.uint64).view(np.int64)[0]


def _draw(
    equation: Equation, scores: Floats, rows: Ints, keys: Ints, stream: tuple[int, ...]
) -> Floats:
    wanted = _predict(scores, rows, equation.predictors, equation.coefficients)
    pick = np.empty_like(rows)
    _match(wanted, equation.donor_predictions, keys[rows], _salt(stream), pick)
    return equation.donor_values[pick]


def _equation(
    scores: Floats, target: int, candidates: Ints, values: Floats, rng: np.random.Generator
) -> Equation:
    """Donors are predicted by least squares, and the missing by a draw from its posterior."""
    rows = np.flatnonzero(~np.isnan(values))
    predictors = candidates[: min(_MOST_PREDICTORS, len(rows) // 3)].copy()
    x, y = scores[predictors].take(rows, axis=1).T, scores[target].take(rows)
    middle = x.sum(axis=0) / len(rows)
    x, y = x - middle, y - y.sum() / len(rows)
    # Regressing noise gives a draw that leaves alone the directions in which there are no data.
    both = x.T @ np.array([y, rng.standard_normal(len(rows))]).T
    fitted, shift = np.linalg.solve(x.T @ x + _RIDGE * len(rows) * np.eye(len(both)), both).T.copy()
    residual, freedom = y - x @ fitted, max(len(rows) - len(predictors) - 1, 1)
    drawn = fitted + np.sqrt(residual @ residual / rng.chisquare(freedom)) * shift
    donors = rows[:_DONOR_POOL]
    predictions = _predict(scores, donors, predictors, fitted) + middle @ (drawn - fitted)
    order = np.argsort(predictions, kind="stable")
    return Equation(predictors, drawn, predictions[order], values[donors[order]])


def _level_scores(codes: Floats, levels: int, numbers: Floats) -> Floats:
    """Scores along the direction in which the levels' means of the other variables differ most."""
    seen = ~np.isnan(codes)
    level = codes[seen].astype(int)
    count = np.bincount(level, minlength=levels)
    sums = np.zeros((levels, numbers.shape[1] + 1))
    np.add.at(sums[:, 1:], level, numbers[seen] - numbers[seen].mean(axis=0))
    sums[:, 0] = 1e-3 * count * (np.arange(levels) - level.mean()) / levels  # Settles ties.
    means = sums / (count[:, None] + _NEAREST)
    scores = means @ np.linalg.svd(means * np.sqrt(count[:, None]), full_matrices=False)[2][0]
    return (scores - scores[level].mean()) / (scores[level].std() or 1.0)


def _scales(
    variables: Sequence[RiskFactor], sample: Mapping[str, Floats]
) -> tuple[StandardScale, ...]:
    names = [v.name for v in variables if v.kind is not Kind.CATEGORY]
    x = np.array([sample[name] for name in names]).reshape(-1, len(sample[variables[0].name]))
    mean, sd = np.nanmean(x, axis=1), np.nanstd(x, axis=1)
    sd[sd == 0] = 1.0
    plain = {
        n: StandardScale(n, *own) for n, *own in zip(names, mean.tolist(), sd.tolist(), strict=True)
    }
    numbers = np.nan_to_num((x.T - mean) / sd)
    return tuple(
        plain.get(v.name)
        or StandardScale(v.name, 0.0, 1.0, _level_scores(sample[v.name], len(v.levels), numbers))
        for v in variables
    )


def _observed(variable: RiskFactor, values: Floats) -> Bools:
    return values > UNSEEN if variable.kind is Kind.CATEGORY else ~np.isnan(values)


def _sample(
    variables: Sequence[RiskFactor], values: Mapping[str, Floats], rng: np.random.Generator
) -> dict[str, Floats]:
    """Patients in random order, with more added for a variable that is seldom measured."""
    order = rng.permutation(len(values[variables[0].name]))
    most = int(np.clip(50 * FITTED_ON / len(variables), _DONOR_POOL, FITTED_ON))
    rows, rest = order[:most], order[most:]
    for v in variables:
        if _observed(v, values[v.name][rows]).sum() < _FEWEST_OBSERVED:
            more = np.flatnonzero(_observed(v, values[v.name][rest]))[:_FEWEST_OBSERVED]
            rows, rest = np.concatenate((rows, rest[more])), np.delete(rest, more)
    return {
        v.name: np.where(_observed(v, x), x, np.nan)
        for v in variables
        for x in [values[v.name][rows]]
    }


def fit_imputation(
    variables: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    seed: int,
    only_for: Mapping[str, Floats] | None = None,
) -> Imputation:
    """Learn to impute `variables` from one another. Pass training patients and no outcome.

    `only_for` are all the other patients that will be filled in. Equations that nobody needs are
    then left out, which changes no draw.
    """
    observed = {v.name: int(_observed(v, values[v.name]).sum()) for v in variables}
    empty = tuple(name for name, count in observed.items() if not count)
    usable = sorted((v for v in variables if observed[v.name]), key=lambda v: -observed[v.name])
    needed = [
        j
        for j, v in enumerate(usable)
        if only_for is None or not all(_observed(v, x[v.name]).all() for x in (values, only_for))
    ]
    if not needed:
        return Imputation((), (), (), empty, seed)
    sample = _sample(usable, values, np.random.default_rng(seed))
    scales = _scales(usable, sample)
    scores = np.stack([scale.score(sample[scale.name]) for scale in scales])
    gaps = [np.flatnonzero(np.isnan(column)) for column in scores]
    known, keys = np.nan_to_num(scores), np.arange(scores.shape[1])
    closeness = np.abs(known[needed] @ known.T).round(6)
    related = dict(zip(needed, np.argsort(-closeness, kind="stable"), strict=True))
    chance = {j: np.random.default_rng((seed, j)) for j in needed}

    def step(sweep: int, j: int) -> Equation:
        if j not in related:
            return Equation(keys[:0], *np.empty((3, 0)))
        candidates = related[j][related[j] != j if sweep else related[j] < j]
        equation = _equation(scores, j, candidates, sample[scales[j].name], chance[j])
        if len(gaps[j]):
            drawn = _draw(equation, scores, gaps[j], keys, (seed, sweep, j))
            scores[j, gaps[j]] = scales[j].score(drawn)
        return equation

    first = tuple(step(0, j) for j in range(len(scales)))
    for sweep in range(1, _SWEEPS):
        for j in needed:
            # Each sweep leaves about the missing share of what the start got wrong.
            if (len(gaps[j]) / len(keys)) ** sweep > _SETTLED:
                step(sweep, j)
    chained = tuple(step(_SWEEPS, j) for j in range(len(scales)))
    return Imputation(scales, first, chained, empty, seed)
