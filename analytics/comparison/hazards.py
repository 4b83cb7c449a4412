"""Tests between the clusters of a view, on held-out patients: do hazards differ, and in step?

The test of proportionality follows the cut-line: it takes 3 ms here, and 0.3 s in lifelines.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analytics.arrays import Ints
from analytics.cohort.model import CENSORED, EVENT
from analytics.errors import NotEstimable
from analytics.hierarchy.model import Cut
from analytics.survival.curves import Z95
from analytics.survival.grouped_hazards import fit_against, proportional_hazards
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import RiskSets, risk_sets
from analytics.survival.significance import LEVEL, ChiSquared, holm
from analytics.survival.tally import Tally
from analytics.wording import listed

MOST_CLUSTERS = 300
FEWEST_EVENTS = 5
"""A cluster with fewer held-out events says nothing about the shape of its hazard."""

NEEDS_HELD_OUT = "No patients were held out, and those who chose the splits cannot also test them."
_ONE_CLUSTER = "There is only one cluster."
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
    """One cluster against the reference, and against the next one down in predicted risk.

    Both p are log-rank tests, each with Holm's correction over the clusters. `event_free_time`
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
    """`rising` and `falling` are the clusters that drift against the others, most clearly first."""

    test: ChiSquared
    tested: int
    clusters: int
    rising: tuple[int, ...]
    falling: tuple[int, ...]


def _tested(cut: Cut) -> tuple[Ints, Ints, RiskSets] | NotEstimable:
    """The clusters with the most training events, in the view's order, and their held-out sizes."""
    if not cut.stage.held_out:
        return NotEstimable(NEEDS_HELD_OUT)
    if len(cut.nodes) < 2:
        return NotEstimable(_ONE_CLUSTER)
    tree = cut.hierarchy.tree
    nodes = cut.nodes[np.sort(np.argsort(-tree.events[cut.nodes], kind="stable")[:MOST_CLUSTERS])]
    counts = cut.hierarchy.judged.regrouped(tree.owner(nodes))
    counts = counts.take(counts.group >= 0)
    if not (counts.status == EVENT).any():
        return NotEstimable("No held-out patient had the event.")
    sizes = np.bincount(counts.group, counts.count, len(nodes)).astype(np.int64)
    return nodes, sizes, risk_sets(counts, len(nodes))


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
    if not len(ended) or (counts.time[-1] < horizon and not ended.all()):
        return None
    fitted = KaplanMeierFitter().fit(counts.time, ended, weights=counts.count)
    return float(restricted_mean_survival_time(fitted, horizon))


def contrast_clusters(cut: Cut) -> Contrasts | NotEstimable:
    """The reference is the largest cluster that has a held-out event."""
    tested = _tested(cut)
    if isinstance(tested, NotEstimable):
        return tested
    nodes, sizes, sets = tested
    overall = log_rank(sets)
    if overall is None:
        return NotEstimable("No two clusters had held-out patients at risk when an event came.")
    events, groups = sets.events.sum(axis=0).astype(int), range(len(nodes))
    reference = int(np.argmax(cut.hierarchy.tree.patients[nodes] * (events > 0)))
    ratios = _ratios(sets, reference)
    against = _pairwise(sets, {g: reference for g in groups if g != reference})
    below = _pairwise(sets, {g: g + 1 for g in groups[:-1]})
    counts = cut.hierarchy.judged.regrouped(cut.hierarchy.tree.owner(nodes))

    def note(g: int) -> str:
        if g == reference or g in ratios:
            return "reference" * (g == reference)
        return "no finite estimate" if events[g] else "no held-out events"

    rows = tuple(
        Contrast(
            id=int(nodes[g]),
            patients=int(sizes[g]),
            events=int(events[g]),
            hazard_ratio=ratios.get(g),
            p_reference=against.get(g),
            next_id=int(nodes[g + 1]) if g + 1 < len(nodes) else None,
            p_next=below.get(g),
            event_free_time=_event_free_time(counts.take(counts.group == g), cut.horizon),
            note=note(g),
        )
        for g in groups
    )
    notes = [f"Event times were grouped into {len(sets.time):,} short intervals."] * sets.merged
    if len(nodes) < len(cut.nodes):
        notes.append(f"Only the {MOST_CLUSTERS} clusters with the most training events are tested.")
    return Contrasts(overall, int(nodes[reference]), rows, tuple(notes))


def proportionality(cut: Cut) -> Proportionality | NotEstimable:
    tested = _tested(cut)
    if isinstance(tested, NotEstimable):
        return tested
    nodes, _, sets = tested
    enough = sets.events.sum(axis=0) >= FEWEST_EVENTS
    if enough.sum() < 2:
        return NotEstimable(f"Fewer than two clusters have {FEWEST_EVENTS} held-out events.")
    drift = proportional_hazards(sets.take(enough))
    if drift is None:
        return NotEstimable("The held-out events fall at too few different times.")
    clear = (holm(2 * ndtr(-np.abs(drift.z))) < LEVEL) & (drift.test.p < LEVEL)
    order = [g for g in np.argsort(-np.abs(drift.z), kind="stable") if clear[g]]
    rising, falling = (
        tuple(int(nodes[enough][g]) for g in order if sign * drift.z[g] > 0) for sign in (1, -1)
    )
    return Proportionality(drift.test, int(enough.sum()), len(cut.nodes), rising, falling)


def name_clusters(ids: tuple[int, ...], most: int = 3) -> str:
    """As in "cluster 4", or "clusters 4, 7 and 12 more"."""
    return f"cluster{'s' * (len(ids) > 1)} {listed(ids, most)}"


def read_proportionality(result: Proportionality | NotEstimable, competing: bool) -> str:
    """One or two plain sentences."""
    hazards = "cause-specific hazards" if competing else "hazards"
    if isinstance(result, NotEstimable):
        return f"Whether {hazards} are proportional cannot be tested. {result.reason}"
    among = (
        f" in the {result.tested:,} of {result.clusters:,} clusters with enough events"
        if result.tested < result.clusters
        else ""
    )
    p = "p < 0.001" if result.test.p < 0.001 else f"p = {result.test.p:.2g}"
    test = f"test on held-out patients{among}, {p}"
    if result.test.p >= LEVEL:
        return (
            f"There is no clear sign that the clusters' {hazards} are out of proportion ({test}). "
            "That fits parallel LOGLOGS lines, though few events can hide a departure."
        )
    trends = [
        f"{verb} in {name_clusters(ids)}"
        for verb, ids in (("rises", result.rising), ("falls", result.falling))
        if ids
    ]
    detail = f"Against the rest, the hazard {' and '.join(trends)} as time passes, so one"
    return (
        f"The clusters' {hazards} are not proportional ({test}). "
        f"{detail if trends else 'The gaps between clusters change with time, so one'} "
        "hazard ratio is only an average: compare risks at a stated horizon."
    )
