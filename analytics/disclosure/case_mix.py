"""Two cohorts side by side. A share and a cohort's size give a count, so small ones must go."""

from dataclasses import replace
from itertools import groupby

from analytics.cohort.model import Kind
from analytics.comparison.case_mix import CaseMix, MixRow, Side
from analytics.disclosure.counts import SMALLEST_GROUP, is_small


def _is_safe(kind: Kind, sides: list[Side], patients: int) -> bool:
    """Of one risk factor's rows in one cohort."""
    known, counts = sides[0].known, [side.count for side in sides]
    if kind is Kind.NUMBER:
        return not 0 < known < 4 * SMALLEST_GROUP
    return not is_small([*counts, known - sum(counts), patients - known]).any()


def _side(side: Side, patients: int) -> Side:
    return replace(side, known=patients) if is_small(patients - side.known) else side


def describable_mix(mix: CaseMix) -> CaseMix:
    """For the table: without the risk factors that have a small group, or a few missing numbers."""
    rows: list[MixRow] = []
    sizes = mix.own.patients, mix.second.patients
    for factor, found in groupby(mix.rows, key=lambda row: row.factor):
        own = list(found)
        sides = [row.own for row in own], [row.second for row in own]
        if all(map(_is_safe, [factor.kind] * 2, sides, sizes)):
            rows += own
    shown = (replace(r, own=_side(r.own, sizes[0]), second=_side(r.second, sizes[1])) for r in rows)
    return replace(mix, rows=tuple(shown))


def quotable_mix(mix: CaseMix) -> CaseMix:
    """For the sentence on where they differ most, which gives a row's two shares."""

    def counts(row: MixRow) -> list[int]:
        return [n for side in (row.own, row.second) for n in (side.count, side.known - side.count)]

    return replace(mix, rows=tuple(row for row in mix.rows if not is_small(counts(row)).any()))
