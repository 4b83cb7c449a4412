"""Columns that only look like risk factors: copies, and leaks of the outcome."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind, Outcome
from analytics.intake.decisions import Suspicion
from analytics.intake.reading.names import says
from analytics.intake.reading.values import Column

_SAMPLE = 10_000
_FEWEST = 5
_FEW_VALUES = 20
_BEYOND_CHANCE = 15
_RESTATES_EVENT, _NEAR_EVENT = 0.05, 0.3
_NEAR_EITHER_WAY = 0.05
_RESTATES_TIME, _NEAR_TIME = 0.98, 0.9
_AFTER = (
    r"final|follow ?up|(?<!5 )fu|fup|exit|(?<!nipple )(?<!vaginal )discharge|endpoint|"
    r"at (?:end|death|event|censoring)|cause of death|ucod|end of \w+|age death|"
    r"(?:time|days|months|years) to (?!treat|surg|diagn|admi|random|present|needle|balloon)\w+"
)
_LATER_OUTCOME = (
    r"deaths?|died|dead|deceased|mortality|mortstat|vital status|censor\w*|incident|futime|"
    r"survival|^(?:outcome|event)$|(?:os|[pdre]fs|dss) (?:time|days|months|years|status|event)"
)
_KNOWN_BEFORE = (
    r"family|father|mother|parent\w*|spouse|sibling|child|history|prior|previous|baseline|risk|"
    r"score|predicted|expected|probability|rate"
)
_PERHAPS_AFTER = (
    r"^\w?stat(?:us)?$|last|post ?op\w*|after|change|s?los|length of stay|visits|charges|"
    r"^\w{0,2}time\d?$|time to \w+|relapsed?|recur(?:rence|red)?|progression|duration of treatment"
)
_A_TIME = r"\w*time\d?|days?|weeks?|months?|years"
# "HPV status" is a finding at baseline, where "status" alone is an outcome.
_OUTCOME = (
    r"\w*(?:death|dead|died|mort)\w*|(?:^|vital |last |end )\w?stat(?:us)?|event|outcome|cens\w*|"
    r"relapse|cause"
)


def _correlation(x: Floats, y: Floats) -> float:
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if len(x) < 2 * _FEWEST or not np.ptp(x) or not np.ptp(y):
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(x, y)[0, 1]))


def _copy_kind(column: Column, original: Column) -> str | None:
    x, y = column.values, original.values
    if np.array_equal(x, y, equal_nan=True):
        return "a copy of"
    factor = column.source.factor
    if factor.kind is not Kind.NUMBER or (np.isnan(y) & ~np.isnan(x)).mean() > 0.01:
        return None
    same_role = factor.role and factor.role == original.source.factor.role
    alike = abs(_correlation(x, y)) > (0.995 if same_role else 1 - 1e-7)
    return "another unit of" if alike else None


def find_copies(columns: Sequence[Column], raw: dict[str, Floats]) -> dict[str, tuple[str, str]]:
    """For each column that repeats an earlier one: how, and which.

    Only columns with one role, or with the same order in a sample of rows, are compared in full.
    `raw` has the values of those columns that lost some as impossible.
    """
    seen: dict[object, list[Column]] = defaultdict(list)
    copies = {}
    for column in columns:
        source = column.source
        whole = Column(source, raw.get(source.name, column.values))
        sample = whole.values[:: len(whole.values) // 2000 + 1]
        order = np.unique(sample, return_inverse=True)[1].tobytes(), np.isnan(whole.values).sum()
        for key, compared in ((order, whole), (source.factor.role or object(), column)):
            for earlier in seen[key][:50]:
                if source.name not in copies and (how := _copy_kind(compared, earlier)):
                    copies[source.name] = (how, earlier.source.name)
        if source.name not in copies:
            seen[order].append(whole)
            seen[source.factor.role].append(column)
    return copies


class LeakScreen:
    """Judges columns against training patients' outcome: up to 10,000 with it, and without."""

    def __init__(self, outcome: Outcome, training: Bools, rows: Ints, age: Floats | None) -> None:
        """`rows` gives each patient's row in the columns, of which `age` is one."""
        strata = [np.flatnonzero(training & (outcome.event == had)) for had in (True, False)]
        samples = [stratum[:: len(stratum) // _SAMPLE + 1] for stratum in strata]
        patients = np.concatenate(samples)
        self.rows = rows[patients]
        self.event, self.time = outcome.event[patients], outcome.time[patients]
        self.weights = [len(a) / max(len(b), 1) for a, b in zip(strata, samples, strict=True)]
        self.enough = min(map(len, strata)) >= _FEWEST
        self.age = None if age is None else age[self.rows]
        self.time_rank = _ranks(self.time)
        self.times_vary = len(np.unique(self.time)) > _FEW_VALUES

    def _by_value(self, values: Floats) -> tuple[Floats, Floats]:
        """Patients with and without the event at each value, and last where it is missing."""
        distinct, position = np.unique(np.append(values, np.nan), return_inverse=True)
        events, others = (
            np.bincount(position[:-1][self.event == had], minlength=len(distinct)) * weight
            for had, weight in zip((True, False), self.weights, strict=True)
        )
        return events.astype(np.float64), others.astype(np.float64)

    def _error(self, events: Floats, others: Floats, ordered: bool) -> float:
        """Mistakes in telling the event from the column, as a share of those made without it."""
        if ordered or len(events) > len(self.rows) / _FEWEST:
            below_events, below_others = np.cumsum(events[:-1]), np.cumsum(others[:-1])
            sides = np.minimum(below_events, below_others) + np.minimum(
                events[:-1].sum() - below_events, others[:-1].sum() - below_others
            )
            mistakes = (sides.min() if len(sides) else 0) + min(events[-1], others[-1])
        else:
            mistakes = np.minimum(events, others).sum()
        return float(mistakes / min(events.sum(), others.sum()))

    def _only_with_event(self, events: Floats, others: Floats) -> bool:
        """Whether only patients with the event have some value, and too many for chance."""
        share = self.event.mean()
        most = np.max(events[:-1][others[:-1] == 0], initial=0) / self.weights[0]
        return bool(most >= 20 and share**most < 1e-6)

    def _time_likeness(self, values: Floats) -> float:
        known = ~np.isnan(values)
        if not self.times_vary or known.sum() < _FEW_VALUES:
            return 0.0
        if np.mean(values[known] == self.time[known]) > 0.5:
            return 1.0
        time_rank = self.time_rank if known.all() else _ranks(self.time[known])
        likeness = abs(_correlation(_ranks(values[known]), time_rank))
        if self.age is None:
            return likeness
        aged = abs(_correlation(values - self.age, self.time))  # age at the end of follow-up
        return max(likeness, aged if aged > _RESTATES_TIME - 0.03 else 0.0)

    def _within_follow_up(self, values: Floats) -> bool:
        """Whether it never exceeds the patient's time, though by chance it often would."""
        known = ~np.isnan(values)
        if (values[known] > self.time[known]).any() or (values[known] < 0).any():
            return False
        by_chance = np.searchsorted(np.sort(self.time), values[known]).sum() / len(self.time)
        return bool(by_chance >= _BEYOND_CHANCE)

    def judge(self, column: Column, heading: str) -> Suspicion | None:
        """`heading` is the column's name and label in the file."""
        name, kind = column.source.name, column.source.factor.kind
        values = column.values[self.rows]
        before = says(heading, _KNOWN_BEFORE)
        outcome_named = says(heading, _OUTCOME) and not before
        error, either_way, one_sided = 1.0, 1.0, False
        if self.enough:
            events, others = self._by_value(values)
            measured = kind is Kind.NUMBER and len(events) > _FEW_VALUES
            error = self._error(events, others, measured)
            # With a rare event, a faulty copy makes more mistakes than there are events.
            either_way = self._error(events / events.sum(), others / others.sum(), measured) / 2
            one_sided = not measured and self._only_with_event(events, others)
            # Every patient with the event has one value, as all who died of a cause are dead.
            implied = len(events) <= 4 and events.max() == events.sum() >= 30
            one_sided |= implied and outcome_named and others[events.argmax()] > 0
        likeness = self._time_likeness(values) if kind is Kind.NUMBER else 0.0
        within = kind is Kind.NUMBER and says(heading, _A_TIME) and self._within_follow_up(values)
        near = error <= _NEAR_EVENT or either_way <= _NEAR_EITHER_WAY
        later = says(heading, _LATER_OUTCOME) and not before
        perhaps = says(heading, _PERHAPS_AFTER) and not before
        for found, why, certain in (
            (error <= _RESTATES_EVENT, "all but restates the event", True),
            (likeness >= _RESTATES_TIME, "all but restates the follow-up time", True),
            (within and not says(heading, "age"), "is a time during follow-up", True),
            (one_sided and outcome_named, "is part of the outcome", True),
            (says(heading, _AFTER), "was, by its name, measured after baseline", True),
            (later, "is, by its name, another outcome", True),
            (near, "tells who had the event remarkably well", False),
            (likeness >= _NEAR_TIME, "follows the length of follow-up closely", False),
            (one_sided, "has a value that only patients with the event have", False),
            (
                perhaps,
                "may, by its name, come after baseline",
                False,
            ),
        ):
            if found:
                return Suspicion(name, why, certain)
        return None


def _ranks(values: Floats) -> Floats:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position]
