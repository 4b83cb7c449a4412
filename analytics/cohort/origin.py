"""With delayed entry: the times from which, and up to which, a risk can be told."""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.errors import UserError

_AT_ORIGIN, _AT_HORIZON = 0.5, 0.2
"""Of the most who were ever at risk together."""
_FEWEST_MARKS = 3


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


def default_span(
    entry: Floats, time: Floats, per_year: float, origin: float | None = None
) -> tuple[float, float]:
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
    marks = _marks(first, float(last), per_year)
    return float(marks[0]) if origin is None else origin, float(marks[-1])


def check_span(
    entry: Floats, time: Floats, event: Bools, span: tuple[float, float], words: tuple[str, str]
) -> None:
    """Refuse an origin and a horizon, which read as `words`, that have no risk between them."""
    (origin, horizon), between = span, "from {} to {}".format(*words)
    if not origin < horizon:
        raise UserError(f"A risk cannot run {between}: the horizon must come after the origin.")
    times, at_risk = _at_risk(entry, time)
    first, last = np.searchsorted(times, origin, side="right"), np.searchsorted(times, horizon)
    if not np.append(0, at_risk)[first : last + 1].all():
        raise UserError(
            f"For part of the time {between} no training patient was at risk. They entered from "
            f"{times[0]:g}, and were followed up to {times[-1]:g}. Choose another origin or "
            "horizon."
        )
    if not (event & (time > origin) & (time <= horizon)).any():
        raise UserError(f"No training patient had the event {between}. Choose a longer span.")
