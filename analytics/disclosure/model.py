"""The numbers of a report. None, and 0 in an array of counts, stand for what is withheld."""

from dataclasses import dataclass

from analytics.arrays import Floats, Ints
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.model import Cut
from analytics.survival.concordance import Estimate
from analytics.survival.curves import Curves, Risk


@dataclass(frozen=True)
class Seen:
    """Some patients, their events, and their risk at the horizon."""

    patients: int | None = None
    events: int | None = None
    risk: Risk | None = None


@dataclass(frozen=True)
class ReleasedCluster:
    """`relative_risk` gives its colour. `hazard` is the cumulative hazard at the horizon."""

    id: int
    path: str
    relative_risk: float
    everyone: Seen
    held_out: Seen | None
    predicted_risk: float | None = None
    height: float | None = None
    hazard: float | None = None
    rate: float | None = None


@dataclass(frozen=True)
class Release:
    """`cut` has the clusters that can be described: the chosen ones, unless some were `merged`.

    `candidates` name no rare level. `at_risk` has a row for each of `clusters`, at `times`.
    """

    cut: Cut
    merged: bool
    candidates: Candidates
    clusters: tuple[ReleasedCluster, ...]
    everyone: Seen
    held_out: int | None
    times: Floats
    at_risk: Ints


@dataclass(frozen=True)
class ExactRelease(Release):
    """Curves are NaN where they would describe a small group."""

    curves: Curves
    population: Curves
    concordance: Estimate | None


@dataclass(frozen=True)
class RoundedRelease(Release):
    """Totals are sums of what the clusters show. `risks` is [cluster, time], NaN where withheld."""

    risks: Floats
