"""The numbers of a report. None, and 0 in an array of counts, stand for what is withheld."""

from dataclasses import dataclass

from analytics.arrays import Floats, Ints
from analytics.hierarchy.grouping import Grouping
from analytics.studies.views import StudyView
from analytics.survival.concordance import Estimate
from analytics.survival.curves import Curves, Risk


@dataclass(frozen=True)
class Seen:
    """Some patients, their events, and their risk at the horizon."""

    patients: int | None = None
    events: int | None = None
    risk: Risk | None = None


@dataclass(frozen=True)
class ReleasedGroup:
    """`unseen` are its held-out or out-of-fold patients. `hazard` is cumulative, at the horizon."""

    everyone: Seen
    unseen: Seen | None
    predicted_risk: float | None = None
    hazard: float | None = None
    rate: float | None = None


@dataclass(frozen=True)
class Release:
    """`view` names no rare level, and has the chosen clusters unless small ones were `merged`.

    `groups` and `curves` follow `grouping`. Curves are NaN where they would describe a small group.
    """

    view: StudyView
    merged: bool
    grouping: Grouping
    groups: tuple[ReleasedGroup, ...]
    everyone: Seen
    held_out: int | None
    curves: Curves


@dataclass(frozen=True)
class ExactRelease(Release):
    """`heights` says whether the nodes' heights may be shown."""

    population: Curves
    concordance: Estimate | None
    heights: bool


@dataclass(frozen=True)
class RoundedRelease(Release):
    """Totals are sums of what the groups show. `at_risk` is [group, time], at `times`."""

    times: Floats
    at_risk: Ints
