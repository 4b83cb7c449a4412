"""How a column's values lie against the outcome, where that shows them to come after baseline."""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import Outcome
from analytics.intake.copies import correlation, places

FEW_VALUES = 20
_SAMPLE = 10_000
_FEWEST = 5
_EARLY = 0.15
_UNIT_RATIOS = np.unique([a / b for a in PER_YEAR.values() for b in PER_YEAR.values()])


def _ranks(position: Ints) -> Floats:
    """Mid-ranks, from places in an order."""
    counts = np.bincount(position)
    return (np.cumsum(counts) - counts / 2)[position]


def _unlike_most(values: Floats, among: Bools) -> Bools:
    """Where a value is not the commonest of those `among`. Missing is a value too."""
    position = np.unique(values, return_inverse=True)[1]
    return position != np.bincount(position[among]).argmax()


class Signs:
    """Of training patients: up to 10,000 with the event, and as many without.

    Every method takes values in the order of `rows`.
    """

    def __init__(self, outcome: Outcome, training: Bools, rows: Ints) -> None:
        """`rows` gives each patient's row in the file."""
        strata = [np.flatnonzero(training & (outcome.event == had)) for had in (True, False)]
        samples = [stratum[:: len(stratum) // _SAMPLE + 1] for stratum in strata]
        patients = np.concatenate(samples)
        self.rows = rows[patients]
        self.event, self.time = outcome.event[patients], outcome.time[patients]
        self.weights = [len(a) / max(len(b), 1) for a, b in zip(strata, samples, strict=True)]
        self.enough = min(map(len, strata)) >= _FEWEST
        self.times, self.moment = np.unique(self.time), places(self.time)

    def by_value(self, values: Floats) -> tuple[Floats, Floats, Ints]:
        """Patients with and without the event at each value (missing is last), and each's place."""
        position = places(values)
        size = position.max() + 2
        position %= size
        events, others = (
            np.bincount(position[self.event == had], minlength=size) * weight
            for had, weight in zip((True, False), self.weights, strict=True)
        )
        return events.astype(np.float64), others.astype(np.float64), position

    def best_guess(self, events: Floats, others: Floats, ordered: bool) -> tuple[Bools, float]:
        """The values at which to guess the event, and the mistakes against guessing blind."""
        guess = events > others
        if len(events) > 1 and (ordered or len(events) > len(self.rows) / _FEWEST):
            excess = np.cumsum((events - others)[:-1])
            last = np.argmax(np.abs(excess) + np.abs(excess[-1] - excess))
            below = np.arange(len(excess)) <= last
            guess[:-1] = np.where(below, excess[last] > 0, excess[-1] > excess[last])
        mistakes = np.where(guess, others, events).sum()
        return guess, float(mistakes / min(events.sum(), others.sum()))

    def only_with_event(self, events: Floats, others: Floats) -> int | None:
        """A value that only patients with the event have, and too many of them for chance."""
        pure = np.append(np.where(others == 0, events, 0)[:-1], 0) / self.weights[0]
        most = pure.max() if others[:-1].any() else pure.sum()
        return int(pure.argmax()) if most >= 20 and self.event.mean() ** most < 1e-6 else None

    def hastens(self, marked: Bools) -> bool:
        """Whether the marked have their events plainly sooner, as a true risk factor brings about.

        What merely records the event says nothing of when it came.
        """
        ranks, marked = _ranks(self.moment[self.event]), marked[self.event]
        size, others = int(marked.sum()), int((~marked).sum())
        if not (size and others):
            return False
        somers_d = 2 * (ranks[~marked].mean() - ranks[marked].mean()) / len(ranks)
        return bool(somers_d >= max(0.25, 2 * np.sqrt((len(ranks) + 1) / (3 * size * others))))

    def grades_time(self, values: Floats, marked: Bools) -> bool:
        """`hastens`, for the half of a measurement that lies towards the marked patients."""
        known = ~np.isnan(values)
        if not (known & self.event).any():
            return False
        towards = np.sign(correlation(values, marked.astype(float)))
        return self.hastens(towards * (values - np.median(values[known & self.event])) > 0)

    def marks_early_events(self, marked: Bools, known: Bools) -> bool:
        """Whether it is "had the event by some day": nearly all who did are marked."""
        early = known & self.event & (self.time <= self.time[marked].max())
        return bool(marked[early].mean() >= 0.98 and (self.event & ~early & known).sum() >= 10)

    def _share_at_risk(self, marked: Bools) -> Floats:
        """The share that is marked, of those still followed when each patient leaves."""
        weight = np.where(self.event, *self.weights)
        everyone, theirs = (
            np.bincount(self.moment, w)[::-1].cumsum()[::-1] for w in (weight, weight * marked)
        )
        return np.minimum(theirs / everyone, 1)[self.moment]

    def _rise(self, marked: Bools, ratio: float) -> float:
        """The z of a score test that the marked patients' hazard `ratio` rises with time."""
        share = self._share_at_risk(marked)[self.event]
        expected = share * ratio / (share * ratio + 1 - share)
        variance, when = expected * (1 - expected) + 1e-9, np.log(_ranks(self.moment[self.event]))
        when -= np.average(when, weights=variance)
        return float(when @ (marked[self.event] - expected) / np.sqrt(when**2 @ variance + 1e-9))

    def hazard(self, marked: Bools, ended: Bools) -> tuple[float, float]:
        """The marked patients' hazard ratio for being among `ended`, and its log-rank z."""
        share, marked = self._share_at_risk(marked)[ended], marked[ended]
        above, below = (1 - share)[marked].sum(), share[~marked].sum()
        z = (above - below) / np.sqrt((share * (1 - share)).sum() + 1e-9)
        return float((above + 1e-9) / (below + 1e-9)), float(z)

    def takes_the_place_of_censoring(self, marked: Bools) -> bool:
        """Whether the marked leave with the event where others leave, as soon, without it."""
        (event, _), (censoring, z) = (self.hazard(marked, self.event == e) for e in (True, False))
        return event >= 2 and censoring <= 0.65 and z <= -2

    def outlasts(self, known: Bools) -> bool:
        """Whether all who lack a value left before nearly anyone who has one."""
        if min(known.sum(), (~known).sum()) < 2 * _FEWEST:
            return False
        return bool(self.time[~known].max() < np.quantile(self.time[known], 0.02))

    def is_collected(self, marked: Bools) -> bool:
        """Whether it is rare among early events, in a way that protection does not explain.

        Something protective at baseline goes on protecting, and keeps nobody from being censored.
        """
        if marked.all():
            return False
        soon, halfway = np.quantile(self.time[self.event], [_EARLY, 0.5])
        early, late = self.event & (self.time <= soon), self.event & (self.time > halfway)
        share = np.average(marked, weights=np.where(self.event, *self.weights))
        if marked[early].mean() >= 0.5 * share:
            return False
        event, censoring = (self.hazard(marked, self.event == had) for had in (True, False))
        # Among thousands, slight differences in when patients were enrolled reach any z.
        if event[1] <= -4 and censoring[1] <= -2.5 and censoring[0] <= min(0.7, event[0] ** 0.4):
            return True
        # Two independent signs, each a z: the protection fades, and few of the marked are censored.
        beyond_chance = self._rise(marked, event[0]) + min(-censoring[1], 2) >= 2.9 * np.sqrt(2)
        fades = self.hazard(marked, late)[0] >= 4 * self.hazard(marked, early)[0]
        return bool(beyond_chance and fades and marked[early].mean() <= share / 3)

    def as_time(self, values: Floats) -> Floats:
        """In the unit of follow-up, if they lie against it as a time in any unit would."""
        known = (values > 0) & (self.time > 0)
        distinct = np.unique(values[known])
        if min(len(distinct), len(self.times)) <= FEW_VALUES:
            return values
        least = np.quantile(self.time[known] / values[known], 0.1)
        ratio = _UNIT_RATIOS[np.abs(np.log(_UNIT_RATIOS / least)).argmin()]
        # Each column is rounded in its own unit, and a month may have been taken as 30 days.
        rounding = (ratio * np.diff(distinct).min() + np.diff(self.times).min()) / 2
        scaled = values * ratio
        same, by_chance = (
            np.abs(scaled - time) <= rounding + 0.015 * time
            for time in (self.time, np.roll(self.time, 1))
        )
        if same[known].mean() > 0.15 + 3 * by_chance[known].mean():
            return np.where(same, self.time, scaled)
        scaled = np.where(same, np.minimum(scaled, self.time), scaled)
        return scaled if self.within_follow_up(scaled, named_as_time=False) else values

    def grows_with_time(self, values: Floats) -> bool:
        """Whether it rises with follow-up among the censored too, as a count of visits does."""
        parts = [~np.isnan(values) & (self.event == had) for had in (True, False)]
        return all(
            rows.sum() >= FEW_VALUES
            and correlation(_ranks(places(values[rows])), _ranks(self.moment[rows])) >= 0.6
            for rows in parts
        )

    def time_likeness(self, values: Floats, ages: Floats) -> float:
        """How closely it follows the follow-up time, as it is or as an age at the end of it.

        `ages` has a row for each column that could be the age at baseline.
        """
        known = ~np.isnan(values)
        if len(self.times) <= FEW_VALUES or known.sum() < FEW_VALUES:
            return 0.0
        likeness = abs(correlation(_ranks(places(values[known])), _ranks(self.moment[known])))
        gains = values - ages[(values < ages - 1).mean(axis=1) < 0.02]
        return 1.0 if any(correlation(gain, self.time) > 0.95 for gain in gains) else likeness

    def often_equals_time(self, values: Floats) -> bool:
        known = ~np.isnan(values)
        if len(self.times) <= FEW_VALUES or known.sum() < FEW_VALUES:
            return False
        own, time = values[known], self.time[known]
        return bool(np.mean(own == time) > min(0.5, 0.15 + 3 * np.mean(own == np.roll(time, 1))))

    def within_follow_up(self, values: Floats, *, named_as_time: bool) -> bool:
        """Whether it stays within each patient's follow-up, though by chance it often would not."""
        known = values > 0
        own, time = values[known], self.time[known]
        beyond = (own > time * 1.001).sum()
        if (beyond and not named_as_time) or (values < 0).mean() > 0.02:
            return False
        if len(np.unique(own)) < _FEWEST:
            return False
        by_chance = np.searchsorted(np.sort(self.time), np.sort(own)).sum() / len(self.time)
        if named_as_time:
            return bool(by_chance >= 6 and beyond <= by_chance / 15)
        # A time runs up to the end of follow-up, where a small measurement just stays below it.
        return bool(by_chance >= 10 and np.mean(own > time / 2) >= 0.1)

    def goes_with(self, values: Floats, later: Floats) -> bool:
        """Whether it says that what `later` is the time of happened, or is known only if it did."""
        happened = (later > 0) & (later < self.time * 0.999)
        not_so = ~happened & (later != 0) if np.isnan(later).any() else ~happened
        # An endpoint such as progression counts a death too, with no earlier time.
        for others in (not_so, not_so & ~self.event):
            if min(happened.sum(), others.sum()) >= 8:
                unlike = _unlike_most(values, others)
                if unlike[happened].mean() >= 0.85 and unlike[others].mean() <= 0.05:
                    return True
        return False
