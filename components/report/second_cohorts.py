"""The second cohorts that are kept with a study, as far as a document may describe them."""

from dataclasses import dataclass, replace

from analytics.apply.scoring import place_rows
from analytics.apply.second_cohort import read_kept, validate_on
from analytics.comparison.external import Validation
from analytics.disclosure.counts import SMALLEST_GROUP
from analytics.disclosure.exact import exact_curves, exact_seen
from analytics.disclosure.model import Release, RoundedRelease, Seen
from analytics.disclosure.rounded import rounded_seen
from analytics.errors import UserError
from analytics.survival.curves import Curves
from analytics.survival.tally import tally
from components.figures.style import Pixels
from components.report.blocks import WIDTH, Block, Finding, Grid, Plot, Section
from components.report.groups import (
    SEEN,
    curves_plot,
    group_rows,
    has_curves,
    marks_note,
    seen_texts,
)
from components.report.verdicts import (
    benefit_blocks,
    calibration_blocks,
    models_grid,
)
from components.server.library import shown_cohorts
from components.text.risks import within

SECOND = "A second cohort"


@dataclass(frozen=True)
class Second:
    """`seen` and `curves` follow the release's groups. Disclosure rules leave only `seen`."""

    name: str
    verdict: str
    seen: tuple[Seen, ...] = ()
    found: Validation | None = None
    curves: Curves | None = None


def _second(release: Release, key: str) -> Second:
    view, grouping = release.view, release.grouping
    kept = read_kept(view.study, key)
    cohort = kept.second.cohort
    try:
        found = validate_on(view, kept.second)
    except UserError:
        return Second(kept.name, f"It lacks values that these {grouping.plural} need.")
    member = grouping.of_node[place_rows(view, cohort.values, len(cohort), {})]
    if (member >= 0).sum() < 2 * SMALLEST_GROUP:
        return Second(kept.name, "It has too few patients to describe.")
    counts, competing = tally(cohort.outcome.since(view.origin), member), cohort.outcome.competing
    if isinstance(release, RoundedRelease):
        seen = rounded_seen(grouping, counts, release.times, competing)
        return Second(kept.name, "A verdict needs exact counts, and is left out.", tuple(seen))
    seen = exact_seen(grouping, counts, competing)
    curves = exact_curves(grouping, counts, competing)
    return Second(kept.name, found.verdict.headline, tuple(seen), found, curves)


def second_cohorts(release: Release) -> list[Second]:
    """The oldest first."""
    return [_second(release, key) for key in reversed(shown_cohorts(release.view.study))]


def second_curves(release: Release, second: Second, pixels: Pixels = (WIDTH, 420)) -> list[Plot]:
    if second.curves is None or not has_curves(second.curves):
        return []
    return [curves_plot(release, "Risk over time", second.curves, pixels=pixels)]


def second_section(release: Release, second: Second) -> Section:
    found, grouping = second.found, release.grouping
    blocks: list[Block] = [Finding("Verdict", second.verdict)]
    if second.seen:
        rows = group_rows(grouping, [seen_texts(seen) for seen in second.seen])
        columns = (grouping.noun.capitalize(), *SEEN)
        blocks.append(
            Grid(f"Observed risk {within(release.view)}", columns, rows, marks_note(release, rows))
        )
    if found:
        blocks += second_curves(release, second)
        blocks += [models_grid(found), *calibration_blocks(found, second.seen, "second cohort")]
        blocks += benefit_blocks(found, second.seen)
    named = [
        replace(block, title=f"{block.title}: {second.name}")
        if isinstance(block, Grid | Plot)
        else block
        for block in blocks
    ]
    return Section(f"{SECOND}: {second.name}", named)
