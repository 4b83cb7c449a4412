"""The checked cohort: what every stage takes."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Final

import numpy as np

from analytics.arrays import Bools, Floats, Ints, Texts

CENSORED: Final = 0
EVENT: Final = 1
COMPETING: Final = 2

AGE: Final = "age"
"""The time unit of a study that counts time as age, in years."""

UNSEEN: Final = -1.0
"""The code of a level that the study's cohort did not have."""


class Kind(StrEnum):
    YES_NO = "yes_no"
    NUMBER = "number"
    CATEGORY = "category"


class Split(StrEnum):
    """How the held-out patients were chosen. With `FOLDS` there are none: folds judge the study."""

    GIVEN = "given"
    RANDOM = "random"
    FOLDS = "folds"


@dataclass(frozen=True, order=True)
class Threshold:
    """Passed by `x >= value`, or by `x > value` when strict."""

    value: float
    strict: bool = False

    @property
    def edge(self) -> float:
        """The smallest number that passes."""
        return float(np.nextafter(self.value, np.inf)) if self.strict else self.value


@dataclass(frozen=True)
class RiskFactor:
    """One baseline variable. Its values are floats, with NaN for missing.

    A yes/no factor holds 0 or 1, and a category the index of its level. `label` is what people
    read, without the unit. A yes/no factor's `levels` are whole phrases for 0 and 1, such as
    ("Women", "Men"); without them it reads "label: no" and "label: yes". Where yes/no factors
    share an ordered `scale`, such as the bands of glucose, `steps` has its value at each step.
    An `ordered` category has its levels in their order, and is split only between neighbours.
    """

    name: str
    label: str
    kind: Kind
    unit: str = ""
    role: str | None = None
    levels: tuple[str, ...] = ()
    cutoffs: tuple[Threshold, ...] = ()
    scale: str = ""
    steps: tuple[int, ...] = ()
    ordered: bool = False

    @property
    def title(self) -> str:
        """The label with its unit, for an axis or a table row."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def phrase(self, code: int) -> str:
        """One level as a phrase that stands alone."""
        if self.kind is Kind.CATEGORY:
            return f"{self.label}: {self.levels[code]}"
        return self.levels[code] if self.levels else f"{self.label}: {('no', 'yes')[code]}"


@dataclass(frozen=True)
class Outcome:
    """Follow-up for one outcome. Times that are equal up to rounding error are already equal.

    `competing` says that competing events were recorded, and `is_death` that the event is death
    from any cause, so that nothing competes with it. With delayed entry a patient is at risk on
    (`entry`, `time`], and risks are for those who are event-free at `origin`.
    """

    name: str
    time: Floats
    status: Ints
    competing: bool = False
    is_death: bool = False
    entry: Floats | None = None
    origin: float | None = None

    @property
    def event(self) -> Bools:
        return self.status == EVENT

    @property
    def duration(self) -> Floats:
        """How long each patient was followed."""
        return self.time if self.entry is None else self.time - self.entry

    def take(self, rows: Bools | Ints) -> "Outcome":
        entry = None if self.entry is None else self.entry[rows]
        return replace(self, time=self.time[rows], status=self.status[rows], entry=entry)

    def since(self, origin: float | None) -> "Outcome":
        """With risks from `origin`. Without entry times, everyone was there just before 0."""
        if self.entry is None and origin:
            return replace(self, origin=origin, entry=np.full(len(self.time), -1e-300))
        return self if self.entry is None else replace(self, origin=origin or 0.0)


@dataclass(frozen=True)
class Cohort:
    """Patients with their risk factors, outcomes and part. The first outcome grows the hierarchy.

    `extras` are baseline variables that the hierarchy and Cox models do not use: the measurements
    behind derived factors, further k-means variables, and the user's own scores, whose names are in
    `scores`. `values` holds both kinds by name. `time_unit` is "days", "weeks", "months", "years",
    `AGE`, or "" when unknown. `rows` is each patient's position, from 0, among the file's rows.
    """

    factors: tuple[RiskFactor, ...]
    values: dict[str, Floats]
    outcomes: tuple[Outcome, ...]
    held_out: Bools
    rows: Ints
    time_unit: str = ""
    extras: tuple[RiskFactor, ...] = ()
    scores: tuple[str, ...] = ()
    ids: Texts | None = None
    split: Split = Split.GIVEN

    def __len__(self) -> int:
        return len(self.held_out)

    @property
    def outcome(self) -> Outcome:
        return self.outcomes[0]

    @property
    def variables(self) -> tuple[RiskFactor, ...]:
        return self.factors + self.extras

    @property
    def judged(self) -> Bools:
        """The patients that a model is judged on: the held-out ones, or all if there are none."""
        return self.held_out if self.held_out.any() else ~self.held_out

    def with_role(self, role: str) -> RiskFactor | None:
        return next((v for v in self.variables if v.role == role), None)

    def take(self, rows: Bools | Ints) -> "Cohort":
        return replace(
            self,
            values={name: column[rows] for name, column in self.values.items()},
            outcomes=tuple(outcome.take(rows) for outcome in self.outcomes),
            held_out=self.held_out[rows],
            rows=self.rows[rows],
            ids=None if self.ids is None else self.ids[rows],
        )

    def training(self) -> "Cohort":
        return self.take(~self.held_out)
