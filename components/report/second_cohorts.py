"""The second cohorts that are kept with a study, as far as a document may describe them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from analytics.apply.second_cohort import place_cohort, read_kept, validate_on
from analytics.comparison.external import Validation
from analytics.disclosure.case_mix import describable_mix, quotable_mix
from analytics.disclosure.counts import SMALLEST_GROUP
from analytics.disclosure.exact import exact_curves, exact_seen
from analytics.disclosure.model import Release, Seen
from analytics.disclosure.rounded import rounded_seen
from analytics.errors import UserError
from analytics.survival.curves import Curves
from analytics.survival.tally import tally
from components.report import verdicts
from components.report.blocks import WIDTH, Block, Finding, Grid, Plot, Section
from components.report.groups import group_grid, seen_columns
from components.report.plots import curves_plots
from components.server.library import shown_cohorts
from components.tables.second_cohort import cohorts_table
from components.text import second_cohort as words
from components.text.risks import within

SECOND = "A second cohort"


@dataclass(frozen=True)
class Second:
    """`seen` and `curves` follow the release's groups. Disclosure rules leave only `seen`."""

    name: str
    verdict: str
    seen: Sequence[Seen] = ()
    found: Validation | None = None
    curves: Curves | None = None


def _second(release: Release, key: str) -> Second:
    view, grouping = release.view, release.grouping
    kept = read_kept(view.study, key)
    cohort = kept.second.cohort
    try:
        found = validate_on(view, kept.second, kept.name)
    except UserError:
        return Second(kept.name, f"It lacks values that these {grouping.plural} need.")
    member = grouping.of_node[place_cohort(view, cohort)]
    if (member >= 0).sum() < 2 * SMALLEST_GROUP:
        return Second(kept.name, "It has too few patients to describe.")
    counts, competing = tally(cohort.outcome.since(view.origin), member), cohort.outcome.competing
    if release.rounded:
        seen = rounded_seen(grouping, counts, release.life_tables[0].times, competing)
        return Second(kept.name, "A verdict needs exact counts, and is left out.", seen)
    seen = exact_seen(grouping, counts, competing)
    curves = exact_curves(grouping, counts, competing)
    return Second(kept.name, found.verdict.headline, seen, found, curves)


def second_cohorts(release: Release) -> list[Second]:
    """The oldest first."""
    return [_second(release, key) for key in reversed(shown_cohorts(release.view.study))]


def _verdict(found: Validation, seen: Sequence[Seen]) -> list[Block]:
    """A reversal in the order quotes two groups' risks, so it needs both to be released."""
    shown = {g.id for g, own in zip(found.calibration.groups, seen, strict=True) if own.risk}
    worst = found.transfer.reversal
    quotable = worst is None or {worst.lower.id, worst.higher.id} <= shown
    return [
        Finding(each.title.rstrip("."), each.detail)
        for each in words.findings(found)
        if quotable or "order" not in each.subject
    ]


def _side_by_side(found: Validation) -> list[Block]:
    mix = describable_mix(found.case_mix)
    left_out = " Risk factors with too few patients at a level are left out."
    note = words.METHODS["cohorts"][0] + left_out * (len(mix.rows) < len(found.case_mix.rows))
    quoted = replace(found, case_mix=quotable_mix(found.case_mix))
    return [
        words.differences_sentence(quoted) if quoted.case_mix.most_different else "",
        verdicts.grid_of("The two cohorts", cohorts_table(replace(found, case_mix=mix)), note),
    ]


def second_section(release: Release, second: Second) -> Section:
    found, seen = second.found, second.seen
    blocks: list[Block] = [Finding("Verdict", second.verdict)]
    if found:
        blocks += [words.judged_sentence(found), *_verdict(found, seen), *_side_by_side(found)]
    if seen:
        title = f"Observed risk {within(release.view)}"
        blocks.append(group_grid(release, title, seen_columns(seen)))
    if found:
        blocks += curves_plots(release, second.curves, (WIDTH, 420))
        blocks += [*verdicts.ratios_blocks(found, seen), verdicts.models_grid(found)]
        # Its sentence is in the verdict.
        blocks += verdicts.calibration_blocks(found, seen)[1:]
        blocks += verdicts.benefit_blocks(found, seen)
    named = [
        replace(b, title=f"{b.title}: {second.name}") if isinstance(b, Grid | Plot) else b
        for b in blocks
    ]
    return Section(f"{SECOND}: {second.name}", named)
