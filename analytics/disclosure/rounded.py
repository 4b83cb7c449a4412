"""A view for a register with disclosure rules: every number comes from rounded life tables.

Totals are sums of rounded counts. A total rounded on its own would narrow the counts under it, at
times to a single value.
"""

from dataclasses import replace

import numpy as np

from analytics.arrays import Floats
from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_ROUNDED_GROUP
from analytics.disclosure.life_table import LifeTable, life_tables, risks
from analytics.disclosure.model import Release, Seen
from analytics.disclosure.outline import outline, round_times
from analytics.hierarchy.grouping import Grouping
from analytics.studies.views import StudyView
from analytics.survival.curves import Band, Curves, Risk
from analytics.survival.tally import Tally


def _times(steps: Floats, origin: float, horizon: float) -> Floats:
    """With both ends, and no time so near one that the two could show a single event."""
    apart = np.minimum(steps - origin, np.abs(steps - horizon)) > steps[1] / 3
    return np.union1d(steps[apart], [origin, horizon])


def _seen(table: LifeTable, horizon: float, competing: bool) -> Seen:
    if not table.patients:
        return Seen()
    point = int(np.searchsorted(table.times, horizon))
    estimate, lower, upper = risks(table, competing)[:, point].tolist()
    risk = None if np.isnan(estimate) else Risk(estimate, lower, upper, int(table.followed[point]))
    return Seen(table.patients, table.all_events or None, risk)


def rounded_seen(grouping: Grouping, counts: Tally, times: Floats, competing: bool) -> list[Seen]:
    """Of any patients, counted by group."""
    tables = life_tables(counts, len(grouping.groups), times)
    return [_seen(table, grouping.cut.horizon, competing) for table in tables]


def _ranked(grouping: Grouping, times: Floats) -> Grouping:
    """Clusters by their rate of rounded events, then by id. Classes keep their numbers' order.

    The risk at the horizon would not do: the riskiest clusters are the first to lack one. A
    redacted count is put at half its limit.
    """
    tables = life_tables(grouping.counts(), len(grouping.groups), times)
    events = np.array([table.all_events or REDACTED_UP_TO / 2 for table in tables])
    exposure = np.array([np.trapezoid(table.followed, table.times) or np.inf for table in tables])
    groups = [
        replace(group, relative_risk=group.id if grouping.classes else rate)
        for group, rate in zip(grouping.groups, (events / exposure).tolist(), strict=True)
    ]
    return replace(grouping, groups=tuple(sorted(groups, key=lambda g: (-g.relative_risk, g.id))))


def _curves(tables: list[LifeTable], grid: Floats, competing: bool) -> Curves:
    """Straight between the few times: steps would claim that nothing happened there."""
    lines = np.full((3, len(tables), len(grid)), np.nan)
    for index, table in enumerate(tables):
        found = risks(table, competing)
        known = ~np.isnan(found[0])
        for line, values in zip(lines, found if known.any() else (), strict=False):
            times = [grid[0], *table.times[known]]
            line[index] = np.interp(grid, times, [0, *values[known]], right=np.nan)
    patients, none = np.array([table.patients for table in tables]), np.zeros(len(tables))
    at_risk, blank = patients[:, None] * ~np.isnan(lines[0]), Band(*(lines * np.nan))
    totals = patients, 0 * patients, none, none
    low = None if tables[0].entered is None else at_risk
    return Curves(grid, at_risk, Band(*lines), blank, *totals, competing, low)


def rounded_release(chosen: StudyView) -> Release:
    view = outline(chosen, SMALLEST_ROUNDED_GROUP)
    counts, size = view.grouping.counts(), len(view.grouping.groups)
    grid, steps = round_times(counts, size, view.stage.time_unit, SMALLEST_ROUNDED_GROUP)
    times = _times(steps, grid[0], view.horizon)
    grouping = _ranked(view.grouping, times)
    tables, competing = life_tables(grouping.counts(), size, times), view.stage.competing
    seen = [_seen(table, view.horizon, competing) for table in tables]
    unseen = rounded_seen(grouping, grouping.unseen, times, competing) if grouping.unseen else []
    patients, events = sum(s.patients or 0 for s in seen), sum(s.events or 0 for s in seen)
    return Release(
        view=view,
        merged=len(view.nodes) < len(chosen.nodes),
        grouping=grouping,
        seen=seen,
        unseen=unseen,
        everyone=Seen(patients, events or None),
        held_out=view.stage.held_out and (sum(each.patients or 0 for each in unseen) or None),
        curves=_curves(tables, grid, competing),
        life_tables=tables,
    )
