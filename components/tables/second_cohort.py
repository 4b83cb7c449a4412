"""A second cohort as tables of ready text, for the page, the report and the terminal."""

import pandas as pd

from analytics.cohort.model import Kind
from analytics.comparison.case_mix import MixRow, Side, Totals
from analytics.comparison.external import Validation
from components.figures.curves import shown_time
from components.tables.cohort import quartile_texts
from components.tables.evidence import NONE
from components.text.numbers import figure_text, percent, risk_text


def _cells(row: MixRow, totals: tuple[Totals, Totals]) -> list[str]:
    sides = row.own, row.second
    if row.factor.kind is Kind.NUMBER:
        texts = quartile_texts([side.quartiles for side in sides])
    else:
        texts = [percent(side.share) for side in sides]

    def cell(text: str, side: Side, patients: int) -> str:
        missing = f"; {percent(1 - side.known / patients)} missing" * (side.known < patients)
        return text + missing if side.known else "not recorded"

    return list(map(cell, texts, sides, (each.patients for each in totals)))


def cohorts_table(found: Validation) -> pd.DataFrame:
    """The study's patients beside the second cohort's."""
    mix = found.case_mix
    both = mix.own, mix.second
    divisor, unit = shown_time(float(found.curves.time[-1]), found.time_unit)
    medians = (each.median_follow_up for each in both)
    overall = {
        "Patients": [f"{each.patients:,}" for each in both],
        "Events": [f"{each.events:,}" for each in both],
        f"Median follow-up{f' ({unit})' * bool(unit)}": [
            "not reached" if time is None else figure_text(time / divisor) for time in medians
        ],
        "Observed risk at the horizon (95% CI)": [risk_text(each.risk) for each in both],
    }
    lines = [(label, *cells, "") for label, cells in overall.items()]
    for row in mix.rows:
        apart = NONE if row.difference is None else f"{row.difference:+.2f}".replace("-", "−")
        lines.append((row.label, *_cells(row, both), apart))
    columns = ["Characteristic", "The study", f"In {found.name}", "Standardised difference"]
    return pd.DataFrame(lines, columns=columns)
