"""The numbers of a report. None, and 0 in an array of counts, stand for what is withheld."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytics.disclosure.life_table import LifeTable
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
class Release:
    """`view` names no rare level, and has the chosen clusters unless small ones were `merged`.

    Sequences and `curves` follow `grouping`, and are empty or NaN where withheld. `unseen` are the
    held-out or out-of-fold patients. Under disclosure rules all comes from `life_tables`, and the
    later fields are lacking. `hazards` are cumulative, at the horizon, and `heights` says whether
    the nodes' heights may be shown.
    """

    view: StudyView
    merged: bool
    grouping: Grouping
    seen: Sequence[Seen]
    unseen: Sequence[Seen]
    everyone: Seen
    held_out: int | None
    curves: Curves
    life_tables: Sequence[LifeTable] = ()
    predicted: Sequence[float] = ()
    hazards: Sequence[float | None] = ()
    rates: Sequence[float | None] = ()
    population: Curves | None = None
    concordance: Estimate | None = None
    heights: bool = False

    @property
    def rounded(self) -> bool:
        return bool(self.life_tables)
