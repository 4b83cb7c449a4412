"""Follow-up time: ties, units, the origin and the horizon."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import AGE, Cohort, Outcome, Split
from analytics.errors import UserError

PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0, AGE: 1.0}
TIME_UNITS = tuple(unit for unit in PER_YEAR if unit != AGE)
NO_ORIGIN = "Without delayed entry every risk runs from the start of follow-up: give no origin."
_HORIZON_YEARS = (10, 8, 5, 4, 3, 2, 1)
_STILL_FOLLOWED = 0.2
_AT_ORIGIN, _AT_HORIZON = 0.5, 0.2
"""With delayed entry: shares of the most who were ever at risk together."""
_FEWEST_MARKS = 3
_ROUNDING_ERROR = float(np.sqrt(np.finfo(float).eps))


def tie_times(time: Floats) -> Floats:
    """Times that differ by rounding error alone become the smallest of them, as in R's aeqSurv."""
    distinct = np.unique(time)
    if len(distinct) < 2:
        return time
    apart = np.diff(distinct) > _ROUNDING_ERROR * max(1.0, float(np.abs(distinct).mean()))
    if apart.all():
        return time
    kept = distinct[np.concatenate(([True], apart))]
    return kept[np.searchsorted(kept, time, side="right") - 1]


def describe_time(time: float, unit: str) -> str:
    """A time as people say it: 1826.25 days is "5 years"."""
    if unit not in TIME_UNITS:
        return f"{unit or 'time'} {time:g}"
    years = time / PER_YEAR[unit]
    if years > 0.99 and abs(years - round(years * 2, 0) / 2) < 0.005:
        time, unit = round(years * 2) / 2, "years"
    elif time % 1 and abs(years - round(years, 2)) < 1e-9:
        time, unit = round(years, 2), "years"
    return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}"


def describe_span(horizon: float, unit: str, origin: float | None) -> str:
    """The horizon, and with delayed entry whom a risk is for: "age 80, for someone ... at 60"."""
    if origin is None:
        return describe_time(horizon, unit)
    start = describe_time(origin, unit).removeprefix(f"{AGE} ")
    return f"{describe_time(horizon, unit)}, for someone event-free at {start}"


def span_columns(origin: float | None, horizon: float) -> dict[str, float]:
    return {"horizon": horizon} if origin is None else {"from": origin, "horizon": horizon}


def _at_risk(entry: Floats, time: Floats) -> tuple[Floats, Ints]:
    """Each time at which the number at risk changes, and that number from then on."""
    times, index = np.unique(np.append(entry, time), return_inverse=True)
    return times, np.cumsum(np.bincount(index, np.repeat([1, -1], len(time)))).astype(np.int64)


def _marks(first: float, last: float, per_year: float) -> Floats:
    """The roundest times of which there are a few from `first` to `last`, in years if long."""
    unit = per_year if last - first >= 2 * per_year else 1.0
    decade = int(np.floor(np.log10((last - first) / unit)))
    for step in (float(f"{s}e{d}") for d in (decade, decade - 1) for s in (5, 2, 1)):
        multiples = np.arange(np.ceil(first / unit / step - 1e-9), last / unit / step + 1e-9)
        if len(multiples) >= _FEWEST_MARKS:
            break
    return np.array([float(f"{each * step:.12g}") + 0.0 for each in multiples]) * unit


def _span(entry: Floats, time: Floats, unit: str, origin: float | None) -> tuple[float, float]:
    """A round origin and horizon, between which many stay at risk. `origin` may be given."""
    times, at_risk = _at_risk(entry, time)
    peak = int(np.argmax(at_risk))
    start = np.flatnonzero(np.append(0, at_risk[:peak]) < _AT_ORIGIN * at_risk[peak])[-1]
    first = float(times[start]) if origin is None else origin
    later = at_risk * (np.append(times[1:], np.inf) > first)
    top = int(np.argmax(later))
    if not later[top]:
        return first, float(times[-1])
    last = times[top + np.argmax(at_risk[top:] < _AT_HORIZON * at_risk[top])]
    marks = _marks(first, float(last), PER_YEAR.get(unit, np.inf))
    return float(marks[0]) if origin is None else origin, float(marks[-1])


def default_horizon(outcome: Outcome, unit: str) -> float:
    """The longest usual horizon at which a fifth of the patients are still followed."""
    if outcome.entry is not None:
        return _span(outcome.entry, outcome.time, unit, outcome.origin)[1]
    reach = float(np.quantile(outcome.time, 1 - _STILL_FOLLOWED, method="higher"))
    usual = [years * PER_YEAR[unit] for years in _HORIZON_YEARS] if unit in PER_YEAR else []
    if reach > 0:
        decade = int(np.floor(np.log10(reach)))
        usual += [float(f"{step}e{decade}") for step in (8, 5, 4, 3, 2, 1)]
    return next((horizon for horizon in usual if horizon <= reach), reach)


def check_horizon(horizon: float, first_event: float, last_time: float, unit: str) -> None:
    """Refuse a horizon at which no risk can be estimated."""
    at = f"The horizon, {describe_time(horizon, unit)},"
    if not horizon >= first_event:
        raise UserError(
            f"{at} has no event before it: the first among training patients is at "
            f"{describe_time(first_event, unit)}. Choose a later horizon."
        )
    if horizon > last_time:
        raise UserError(
            f"{at} is past the end of follow-up, {describe_time(last_time, unit)}. "
            "Choose an earlier horizon, in the time column's unit."
        )


def check_origin(training: Outcome, horizon: float, unit: str) -> None:
    """With delayed entry, refuse an origin and a horizon between which no risk can be estimated."""
    if training.entry is None:
        return
    origin, time = training.origin or 0.0, training.time
    between = f"from {describe_time(origin, unit)} to {describe_time(horizon, unit)}"
    if not origin < horizon:
        raise UserError(f"A risk cannot run {between}: the horizon must come after the origin.")
    times, at_risk = _at_risk(training.entry, time)
    first, last = np.searchsorted(times, origin, side="right"), np.searchsorted(times, horizon)
    if not np.append(0, at_risk)[first : last + 1].all():
        raise UserError(
            f"For part of the time {between} no training patient was at risk. They entered from "
            f"{times[0]:g}, and were followed up to {times[-1]:g}. Choose another origin or "
            "horizon."
        )
    if not (training.event & (time > origin) & (time <= horizon)).any():
        raise UserError(f"No training patient had the event {between}. Choose a longer span.")


def with_origin(cohort: Cohort, chosen: float | None) -> Cohort:
    """The chosen origin or else the default one, which reads the same patients as the horizon's."""
    own = cohort.outcome if cohort.split is Split.RANDOM else cohort.outcome.take(~cohort.held_out)
    if own.entry is None:
        if chosen:
            raise UserError(NO_ORIGIN)
        return cohort
    origin = _span(own.entry, own.time, cohort.time_unit, chosen)[0]
    return replace(cohort, outcomes=tuple(each.since(origin) for each in cohort.outcomes))


def fitted_horizon(cohort: Cohort, chosen: float | None) -> float:
    """The chosen horizon or else the default one, checked against the training patients.

    The default reads everyone's length of follow-up where the seed chose who is held out.
    """
    training = cohort.outcome.take(~cohort.held_out)
    if not training.event.any():
        raise UserError("No training patient has the event, so there is nothing to learn from.")
    followed = cohort.outcome if cohort.split is Split.RANDOM else training
    horizon = default_horizon(followed, cohort.time_unit) if chosen is None else chosen
    first_event = float(training.time[training.event].min())
    if chosen is None:
        horizon = min(max(horizon, first_event), float(training.time.max()))
    check_origin(training, horizon, cohort.time_unit)
    check_horizon(horizon, first_event, float(training.time.max()), cohort.time_unit)
    return horizon
