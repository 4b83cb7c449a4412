"""Tests between the groups of a view, on judged patients: do hazards differ, and in step?

The test of proportionality follows the cut-line, for which lifelines is too slow.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from analytics.arrays import Ints
from analytics.cohort.model import CENSORED, EVENT
from analytics.comparison.calibration import Names
from analytics.errors import NotEstimable
from analytics.hierarchy.grouping import Grouping
from analytics.survival.curves import Z95, curves
from analytics.survival.grouped_hazards import fit_against, proportional_hazards
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import RiskSets, risk_sets
from analytics.survival.significance import LEVEL, ChiSquared, holm
from analytics.survival.tally import Tally

MOST_CLUSTERS = 300
FEWEST_EVENTS = 5
"""A group with fewer events says nothing about the shape of its hazard."""

NO_FINITE_RATIO = 30.0
"""A standard error of a log hazard ratio beyond this means that the likelihood has no maximum."""


@dataclass(frozen=True)
class Ratio:
    estimate: float
    lower: float
    upper: float


def ratio_from_log(log: float, se: float) -> Ratio:
    return Ratio(*np.exp([log, log - Z95 * se, log + Z95 * se]).tolist())


@dataclass(frozen=True)
class Contrast:
    """One group against the reference, and against the next one down in predicted risk.

    Both p are log-rank tests, each with Holm's correction over the groups. `event_free_time`
    is the restricted mean survival time: to the horizon, and free of any competing event too.
    """

    id: int
    patients: int
    events: int
    hazard_ratio: Ratio | None
    p_reference: float | None
    next_id: int | None
    p_next: float | None
    event_free_time: float | None
    note: str


@dataclass(frozen=True)
class Contrasts:
    log_rank: ChiSquared
    reference: int
    clusters: tuple[Contrast, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Proportionality:
    """`rising` and `falling` are the groups that drift against the others, most clearly first."""

    test: ChiSquared
    tested: int
    clusters: int
    rising: tuple[int, ...]
    falling: tuple[int, ...]


def why_untested(grouping: Grouping) -> str:
    """For a grouping whose patients all had a part in making it."""
    if grouping.judged_on == "cross-validated":
        return "Each fold of the cross-validation has clusters of its own, so only classes can be."
    if grouping.cut.stage.folds:
        return "Cross-validation cannot follow an edit by hand."
    return "No patients were held out, and those who chose the splits cannot also test them."


def _tested(
    grouping: Grouping, counts: Tally | None
) -> tuple[Ints, Tally, RiskSets] | NotEstimable:
    """The groups with the most training events, in the view's order, and their judged patients."""
    if counts is None:
        return NotEstimable(why_untested(grouping))
    if len(grouping.groups) < 2:
        return NotEstimable(f"There is only one {grouping.noun}.")
    events = np.array([grouping.cut.hierarchy.tree.events[g.nodes[0]] for g in grouping.groups])
    kept = np.sort(np.argsort(-events, kind="stable")[:MOST_CLUSTERS])
    place = np.full(len(events) + 1, -1)
    place[kept] = np.arange(len(kept))
    counts = counts.regrouped(place)
    counts = counts.take(counts.group >= 0)
    if not (counts.status == EVENT).any():
        return NotEstimable("None of the patients to test them on had the event.")
    return kept, counts, risk_sets(counts, len(kept))


def _ratios(sets: RiskSets, reference: int) -> dict[int, Ratio]:
    """A group with no events has a ratio of 0, which is the same as leaving it out of the model."""
    groups = np.flatnonzero(sets.events.any(axis=0))
    fit = fit_against(sets.take(groups), int(np.searchsorted(groups, reference)))
    errors = np.sqrt(np.abs(np.diag(fit.inverse_information())))
    return {
        int(group): ratio_from_log(log, se)
        for group, log, se in zip(groups[groups != reference], fit.beta, errors, strict=True)
        if se < NO_FINITE_RATIO
    }


def _pairwise(sets: RiskSets, pairs: dict[int, int]) -> dict[int, float]:
    tests = [log_rank(sets.take(np.array(pair))) for pair in pairs.items()]
    corrected = holm(np.array([test.p if test else np.nan for test in tests]))
    return {g: float(p) for g, p in zip(pairs, corrected, strict=True) if not np.isnan(p)}


def _event_free_time(counts: Tally, horizon: float) -> float | None:
    """None unless somebody was followed to the horizon, or nobody was censored."""
    from lifelines import KaplanMeierFitter
    from lifelines.utils import restricted_mean_survival_time

    ended = counts.status != CENSORED
    if counts.entry is not None:
        # lifelines counts whoever enters at the time of an event as at risk of it.
        within = counts.time[ended & (counts.time > (counts.origin or 0)) & (counts.time < horizon)]
        times = np.union1d(within, [counts.origin or 0, horizon])
        either = replace(counts, status=ended.astype(np.int8), group=0 * counts.group)
        risk = curves(either, 1, times).risk.estimate[0]
        return None if np.isnan(risk[-1]) else float((1 - risk[:-1]) @ np.diff(times))
    if not len(ended) or (counts.time[-1] < horizon and not ended.all()):
        return None
    fitted = KaplanMeierFitter().fit(counts.time, ended, weights=counts.count)
    return float(restricted_mean_survival_time(fitted, horizon))


def contrast_groups(grouping: Grouping, counts: Tally | None) -> Contrasts | NotEstimable:
    """`counts` are patients who had no part in making the groups, such as `grouping.unseen`.

    The reference is the lowest class, or the largest cluster, that has an event among them.
    """
    tested = _tested(grouping, counts)
    if isinstance(tested, NotEstimable):
        return tested
    kept, judged, sets = tested
    overall, cut = log_rank(sets), grouping.cut
    if overall is None:
        return NotEstimable(f"No two {grouping.plural} had patients at risk when an event came.")
    ids, sizes = (
        [grouping.groups[i].id for i in kept],
        np.bincount(judged.group, judged.count, len(kept)),
    )
    events, groups = sets.events.sum(axis=0).astype(int), range(len(kept))
    preferred = kept + 1 if grouping.classes else cut.hierarchy.tree.patients[ids]
    reference = int(np.argmax(preferred * (events > 0)))
    ratios = _ratios(sets, reference)
    against = _pairwise(sets, {g: reference for g in groups if g != reference})
    below = _pairwise(sets, {g: g + 1 for g in groups[:-1]})

    def note(g: int) -> str:
        if g == reference or g in ratios:
            return "reference" * (g == reference)
        return "no finite estimate" if events[g] else "no events"

    rows = tuple(
        Contrast(
            id=ids[g],
            patients=int(sizes[g]),
            events=int(events[g]),
            hazard_ratio=ratios.get(g),
            p_reference=against.get(g),
            next_id=ids[g + 1] if g + 1 < len(ids) else None,
            p_next=below.get(g),
            event_free_time=_event_free_time(judged.take(judged.group == g), cut.horizon),
            note=note(g),
        )
        for g in groups
    )
    notes = [f"Event times were grouped into {len(sets.time):,} short intervals."] * sets.merged
    if len(ids) < len(grouping.groups):
        notes.append(f"Only the {MOST_CLUSTERS} clusters with the most training events are tested.")
    return Contrasts(overall, ids[reference], rows, tuple(notes))


def proportionality(grouping: Grouping, counts: Tally | None) -> Proportionality | NotEstimable:
    """`counts` are as for `contrast_groups`."""
    tested = _tested(grouping, counts)
    if isinstance(tested, NotEstimable):
        return tested
    kept, _, sets = tested
    enough = sets.events.sum(axis=0) >= FEWEST_EVENTS
    if enough.sum() < 2:
        return NotEstimable(
            f"Fewer than two {grouping.plural} have {FEWEST_EVENTS} events to test on."
        )
    drift = proportional_hazards(sets.take(enough))
    if drift is None:
        return NotEstimable("The events fall at too few different times.")
    clear = (holm(2 * ndtr(-np.abs(drift.z))) < LEVEL) & (drift.test.p < LEVEL)
    order = [g for g in np.argsort(-np.abs(drift.z), kind="stable") if clear[g]]
    ids = [grouping.groups[i].id for i in kept[enough]]
    rising, falling = (tuple(ids[g] for g in order if sign * drift.z[g] > 0) for sign in (1, -1))
    return Proportionality(drift.test, int(enough.sum()), len(grouping.groups), rising, falling)


def read_proportionality(
    result: Proportionality | NotEstimable, names: Names, competing: bool
) -> str:
    """One or two plain sentences."""
    hazards = "cause-specific hazards" if competing else "hazards"
    if isinstance(result, NotEstimable):
        return f"Whether {hazards} are proportional cannot be tested. {result.reason}"
    among = (
        f" in the {result.tested:,} of {result.clusters:,} {names.plural} with enough events"
        if result.tested < result.clusters
        else ""
    )
    p = "p < 0.001" if result.test.p < 0.001 else f"p = {result.test.p:.2g}"
    test = f"{p}{among}"
    if result.test.p >= LEVEL:
        return (
            f"There is no clear sign that the {names.plural}' {hazards} are out of proportion "
            f"({test}). That fits parallel LOGLOGS lines, though few events can hide a departure."
        )
    trends = [
        f"{verb} in {names.listed(ids)}"
        for verb, ids in (("rises", result.rising), ("falls", result.falling))
        if ids
    ]
    detail = f"Against the rest, the hazard {' and '.join(trends)} as time passes, so one"
    return (
        f"The {names.plural}' {hazards} are not proportional ({test}). "
        f"{detail if trends else 'The gaps between them change with time, so one'} "
        "hazard ratio is only an average: compare risks at a stated horizon."
    )
