"""A view for a register with disclosure rules: every number comes from rounded life tables.

Totals are sums of rounded counts. A total rounded on its own would narrow the counts under it, at
times to a single value.
"""

from collections.abc import Callable

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort
from analytics.disclosure import outline
from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_ROUNDED_GROUP
from analytics.disclosure.life_table import LifeTable, life_tables, risks
from analytics.disclosure.model import ReleasedCluster, RoundedRelease, Seen
from analytics.hierarchy.model import Cut, Part
from analytics.survival.curves import Risk


def _times(cut: Cut) -> Floats:
    """With the horizon, and no time so near it that the two could show a single event."""
    times = outline.round_times(cut, SMALLEST_ROUNDED_GROUP)
    apart = (times == 0) | (np.abs(times - cut.horizon) > times[1] / 3)
    return np.union1d(times[apart], [cut.horizon])


def _seen(table: LifeTable, horizon: float, competing: bool) -> Seen:
    if not table.followed[0]:
        return Seen()
    point = int(np.searchsorted(table.times, horizon))
    estimate, lower, upper = risks(table, competing)[:, point].tolist()
    risk = None if np.isnan(estimate) else Risk(estimate, lower, upper, int(table.followed[point]))
    return Seen(int(table.followed[0]), table.all_events or None, risk)


def _relative_rates(tables: list[LifeTable]) -> list[float]:
    """Events by person-time, against the cohort's. A redacted count is put at half its limit.

    The risk at the horizon would not do: the riskiest clusters are the first to lack one.
    """
    events = np.array([table.all_events or REDACTED_UP_TO / 2 for table in tables])
    exposure = np.array([np.trapezoid(table.followed, table.times) for table in tables])
    return (events / exposure / (events.sum() / exposure.sum())).tolist()


def rounded_release(chosen: Cut, cohort: Callable[[], Cohort]) -> RoundedRelease:
    """Clusters go by falling rate of events, then by id. `cohort` is as for `exact_release`."""
    cut = outline.without_small_clusters(chosen, SMALLEST_ROUNDED_GROUP)
    candidates = outline.without_rare_levels(cut, cohort, SMALLEST_ROUNDED_GROUP)
    times, owner = _times(cut), cut.hierarchy.tree.owner(cut.nodes)
    tables, held_out_tables = (
        life_tables(cut.hierarchy.grouped(owner, part), len(cut.nodes), times)
        for part in (Part.ALL, Part.HELD_OUT)
    )
    seen = [_seen(table, cut.horizon, chosen.stage.competing) for table in tables]
    held_out = [_seen(table, cut.horizon, chosen.stage.competing) for table in held_out_tables]
    relative, texts = _relative_rates(tables), outline.path_texts(cut, candidates)
    order = np.lexsort((cut.nodes, np.negative(relative)))
    return RoundedRelease(
        cut=cut,
        merged=len(cut.nodes) < len(chosen.nodes),
        candidates=candidates,
        clusters=tuple(
            ReleasedCluster(
                int(cut.nodes[i]),
                texts[i],
                relative[i],
                seen[i],
                held_out[i] if chosen.stage.held_out else None,
            )
            for i in order
        ),
        everyone=Seen(
            sum(each.patients or 0 for each in seen), sum(each.events or 0 for each in seen) or None
        ),
        held_out=chosen.stage.held_out and (sum(each.patients or 0 for each in held_out) or None),
        times=times,
        at_risk=np.array([tables[i].followed for i in order]),
        risks=np.array([risks(tables[i], chosen.stage.competing)[0] for i in order]),
    )
