"""Which patients of a second cohort are the study's own. They chose the splits, so would flatter.

Equal values or ids prove nothing by themselves: two cohorts may both count their patients from 1,
or have a few yes/no columns. Each is weighed against what chance would give.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from analytics.arrays import Bools, Floats, Ints, Texts
from analytics.cohort.model import Cohort
from analytics.errors import UserError

_BEYOND_CHANCE = 5
"""Standard deviations."""
_DEALS = 50
_UNLIKELY = 1e-3
_MUCH_CLOSER = 0.25
_RARELY_SO_CLOSE = 0.005
_MOST_COMPARED = 50
_MOST_BY_CHANCE = 0.02
"""The share of the other people who may go with the shared ones. More would bias the rest."""


class CannotTellWhich(UserError):
    """Some patients are shared, and others look just like them."""


def _codes(values: Floats) -> Ints:
    """Equal for values that are equal to single precision, and 0 for missing."""
    return pd.factorize(values.astype(np.float32))[0] + 1


def _more_than_chance(own: Ints, second: Ints) -> bool:
    """Whether the files' counts of each record agree better than if rows were dealt afresh."""
    pooled = own + second
    dealt = (
        np.random.default_rng(seed).multivariate_hypergeometric(
            pooled, second.sum(), method="count"
        )
        for seed in range(_DEALS)
    )
    chance = [np.minimum(deal, pooled - deal).sum() for deal in dealt]
    excess = np.minimum(own, second).sum() - np.mean(chance)
    return bool(excess > _BEYOND_CHANCE * max(float(np.std(chance)), 1))


def _check_told_apart(own: Ints, second: Ints) -> None:
    """Other people have a twin in the study as often as its own patients do."""
    others, twinned = np.maximum(second - own, 0).sum(), own[own > 1].sum() / own.sum()
    if others * twinned > max(1, _MOST_BY_CHANCE * others) * (1 - twinned):
        raise CannotTellWhich(
            "This file seems to hold some of the study's own patients, but its columns are too few "
            "to tell which: other people have the same values. Take them out of the file, or give "
            "the patients the same ids in both files."
        )


def _twins(columns: Sequence[Ints], is_second: Bools) -> Bools:
    """The rows of both cohorts that pair off with an equal row of the other, beyond chance."""
    record, log_chance = np.zeros(len(is_second), np.int64), np.zeros(len(is_second))
    for codes in columns:
        if int(record.max()) * int(codes.max() + 1) > 2**62:
            record = pd.factorize(record)[0]
        record = record * (codes.max() + 1) + codes
        # Values go missing together, so a gap is no evidence.
        log_chance += np.log(np.bincount(codes)[codes] / len(codes)) * (codes > 0)
    record = pd.factorize(record)[0]
    own, second = (
        np.bincount(record[s], minlength=record.max() + 1) for s in (~is_second, is_second)
    )
    key = pd.Series(2 * record + is_second)
    paired = key.groupby(key).cumcount().to_numpy() < np.minimum(own, second)[record]
    if not paired.any():
        return paired
    if _more_than_chance(own, second):
        _check_told_apart(own, second)
        return paired
    # A few shared patients show only if their records are too detailed to recur. Columns that go
    # together make a record less detailed than it looks, and then it recurs within a file too.
    detailed = log_chance + np.log(own.sum() * second.sum()) < np.log(_UNLIKELY)
    recurring = detailed & (np.maximum(own, second)[record] > 1)
    return paired & detailed & (2 * recurring.sum() < (paired & detailed).sum())


def _rarely_so_close(own: Floats, rows: Floats, namesakes: Ints) -> bool:
    """Whether few of the study's patients are as near to these rows as their namesakes (Fisher)."""
    shares = []
    for row, namesake in zip(rows[:_MOST_COMPARED], namesakes, strict=False):
        apart = np.nan_to_num(np.abs(own - row), nan=1.0)[:, ~np.isnan(row + own[namesake])].sum(1)
        shares.append((apart <= apart[namesake]).mean())
    return bool(gammaincc(len(shares), -np.log(shares).sum()) < _RARELY_SO_CLOSE)


def _same_ids(own_ids: Texts, ids: Texts, own: Floats, second: Floats) -> Bools:
    """The rows of both cohorts with an id in common, if they resemble their namesakes.

    The study's next row is the yardstick, because both files may be sorted alike, say by age.
    """
    own_keys, keys = (pd.Series(each, dtype=str).str.lstrip("0") for each in (own_ids, ids))
    rows = pd.Series(np.arange(len(own_keys)), own_keys)[~own_keys.duplicated().to_numpy()]
    namesake = rows.reindex(keys).to_numpy()
    found = ~np.isnan(namesake) & (ids != "")
    scale, at = pd.DataFrame(own).std().to_numpy() + 1e-12, namesake[found].astype(int)
    own, second = own / scale, second[found] / scale
    near, further = (np.abs(own[i % len(own)] - second) for i in (at, at + 1))
    known = ~np.isnan(near + further)
    near, further = (np.where(known, each, 0).sum(axis=1) for each in (near, further))
    gain = further - near
    same = gain.sum() > _BEYOND_CHANCE * np.linalg.norm(gain) or (
        near.sum() < _MUCH_CLOSER * further.sum() and _rarely_so_close(own, second, at)
    )
    return np.append(np.isin(np.arange(len(own)), at), found) & same


def shared_patients(own: Cohort, second: Cohort, measured: Sequence[str]) -> Bools:
    """Found by id, then by their whole record, then by the `measured` variables alone."""
    names = [name for name in measured if not np.isnan(second.values[name]).all()]
    values = [np.append(own.values[name], second.values[name]) for name in names]
    baseline = [_codes(column) for column in values]
    time = _codes(np.append(own.outcome.time, second.outcome.time))
    event = _codes(np.append(own.outcome.event, second.outcome.event))
    is_second = np.arange(len(time)) >= len(own)
    left = np.ones(len(time), dtype=bool)
    if own.ids is not None and second.ids is not None and values:
        table = np.column_stack(values)
        left = ~_same_ids(own.ids, second.ids, table[~is_second], table[is_second])
    for columns in ([*baseline, time, event], baseline):
        if left[is_second].any() and left[~is_second].any():
            left[left] = ~_twins([codes[left] for codes in columns], is_second[left])
    return ~left[is_second]
