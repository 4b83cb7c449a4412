"""A document's clusters or classes as tables, with a row for each."""

from collections.abc import Sequence
from dataclasses import replace

from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_GROUP
from analytics.disclosure.model import Release, Seen
from analytics.hierarchy.paths import path_text
from components.figures.curves import shown_time, time_title
from components.figures.groups import colours_of
from components.report.blocks import Grid, Row
from components.report.cohort import WITHHELD, few
from components.tables.clusters import headings, seen_cells
from components.text.numbers import figure_text, percent
from components.text.risks import briefly, deaths_note, few_note, within

Column = tuple[str, Sequence[str]]
"""A heading, and a cell for each group."""


def seen_columns(seen: Sequence[Seen]) -> list[Column]:
    """Patients, events and observed risk."""
    rows = [seen_cells(each) for each in seen]
    patients, events, risks = (
        [r[k].text for r in rows] for k in ("patients", "events", "observed")
    )
    redacted = (each.patients is not None and each.events is None for each in seen)
    events = [f"≤{REDACTED_UP_TO}" if r else text for r, text in zip(redacted, events, strict=True)]
    return [("Patients", patients), ("Events", events), ("Risk (95% CI)", risks)]


def observed_columns(release: Release, heading: str) -> list[Column]:
    """All patients, then their risk and that of the unseen. `heading` has {} for whose it is."""
    (patients, _, risks), unseen = seen_columns(release.seen), seen_columns(release.unseen)[2]
    whose = ("in all", risks[1]), (_unseen_name(release), unseen[1])
    return [patients, *((heading.format(name), cells) for name, cells in whose)]


def _unseen_name(release: Release) -> str:
    return "in held-out patients" if release.view.stage.held_out else "out of fold"


def group_grid(release: Release, title: str, columns: Sequence[Column], *notes: str) -> Grid:
    """Each row has its group's tag and colour. Empty columns go, and any marks are explained."""
    grouping, origin = release.grouping, release.view.origin
    tags = grouping.noun.capitalize(), [group.tag for group in grouping.groups]
    names, texts = zip(*(column for column in (tags, *columns) if any(column[1])), strict=True)
    when = "at" if origin is None else "at some time up to"
    why = f"under {SMALLEST_GROUP} patients, in all, {when} the horizon, or left by subtraction"
    why = "too few patients, or too few events by the horizon" if release.rounded else why
    cells = [cell for column in texts for cell in column]
    notes += (
        f"{WITHHELD} Withheld: {why}." * (WITHHELD in cells),
        few_note(origin) * any(cell.endswith(")*") for cell in cells),
        "Intervals do not allow for the rounding." * (release.rounded and "% (" in str(cells)),
    )
    rows = list(map(Row, zip(*texts, strict=True), colours_of(grouping)))
    return Grid(title, names, rows, " ".join(filter(None, notes)))


def risk_grid(release: Release) -> Grid:
    grouping, predicted = release.grouping, list(map(percent, release.predicted))
    grid = group_grid(
        release,
        f"Risk {within(release.view)}, by {grouping.noun}",
        [("Predicted risk", predicted), *seen_columns(release.seen), *seen_columns(release.unseen)],
        f"Any one line leads to its {grouping.noun}." * any(rule[1:] for rule in grouping.rules),
        "Events are over the whole follow-up. Training patients chose the splits, so risks in all "
        "patients overstate the extremes.",
        deaths_note(release.view.stage),
    )
    rows = []
    for row, group, rule in zip(grid.rows, grouping.groups, grouping.rules, strict=True):
        first, *rest = map(path_text, rule)
        lines = [f"{group.name}: " * bool(group.name) + first, *(f"or {line}" for line in rest)]
        rows.append(replace(row, below=lines))
    parts = ("in all patients", _unseen_name(release))[: 1 + bool(release.unseen)]
    spans = [("", 1 + bool(predicted)), *((f"Observed {part}", 3) for part in parts)]
    return replace(grid, rows=rows, groups=spans)


def at_risk_grid(release: Release) -> Grid:
    """Under disclosure rules, in place of the numbers below the curves."""
    times, time_unit = release.life_tables[0].times, release.view.stage.time_unit
    divisor, unit = shown_time(float(times[-1]), time_unit)
    followed = zip(times, *(table.followed for table in release.life_tables), strict=True)
    columns = [
        (f"{time / divisor:.4g}", [f"{n:,}" if n else few(release) for n in counts])
        for time, *counts in followed
    ]
    title = f"Patients at risk, by {time_title(time_unit, unit, None).lower()}"
    return group_grid(release, title, columns)


def hazards_grid(release: Release) -> Grid:
    """Paper A's table."""
    view, names = release.view, headings(release.grouping)
    heights = [view.hierarchy.tree.height[group.nodes[0]] for group in release.grouping.groups]
    at = briefly("at", view.horizon, view.stage.time_unit, view.origin)
    values = {
        f"{names.get('ssr')} (training)": heights if "ssr" in names and release.heights else [],
        f"{names['hazard']} {at}": release.hazards,
        names["rate"]: release.rates if any(release.rates) else [],
    }
    texts = ([WITHHELD if x is None else figure_text(x) for x in own] for own in values.values())
    return group_grid(release, "Hazards", list(zip(values, texts, strict=True)))
