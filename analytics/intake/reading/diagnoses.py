"""An outcome from a second table, with a row for each dated ICD-10 code."""

import re

import numpy as np
import pandas as pd

from analytics.arrays import Floats
from analytics.errors import UserError
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.dates import read_days, settle_day_first
from analytics.intake.reading.ids import id_column, id_keys
from analytics.intake.reading.table import Table
from analytics.intake.settings import CodeSettings, CohortSettings

PRESETS = {"cvd": ("I20-I25", "I46.0", "I46.1", "I46.9", "I61", "I63", "I64")}


def _bare(code: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", code.upper())


def _range(entry: str) -> tuple[str, str]:
    ends = [_bare(end) for end in re.split("[-–]", entry)]
    if len(ends) > 2 or not all(re.fullmatch(r"[A-Z]\d[A-Z0-9]*", end) for end in ends):
        raise UserError(f'"{entry}" is not an ICD-10 code such as "I63" or a range, "I20-I25".')
    return ends[0], ends[-1]


def first_code_after(
    table: Table, settings: CohortSettings, wanted: CodeSettings, codes: Table | None, start: Floats
) -> Floats:
    """Each patient's first listed code after the day of baseline. A code covers those under it."""
    if codes is None:
        raise UserError("The outcome comes from a table of diagnosis codes, but none was given.")
    if not (own_id := id_column(table, settings.id)):
        raise UserError("To find each patient's diagnosis codes, say which column is the id.")
    ranges = [_range(entry) for entry in PRESETS.get(wanted.preset or "", ()) + wanted.icd10]
    code, dated = Cells(codes, wanted.code), Cells(codes, wanted.date)
    listed = [
        any(low <= text and text[: len(high)] <= high for low, high in ranges)
        for text in map(_bare, code.texts)
    ]
    ids, chosen = id_keys(codes, wanted.id), code.rows(np.array(listed, dtype=bool))
    patients = pd.DataFrame({"id": id_keys(table, own_id), "start": start}).dropna()
    if not ids.isin(patients["id"]).any():
        raise UserError(f'No id in "{wanted.id}" of the codes is among the ids in "{own_id}".')
    day = read_days(dated, settle_day_first([dated], settings.day_first))
    if (undated := chosen & np.isnan(day)).any():
        raise UserError(f'The codes have no date in "{wanted.date}" in {codes.where(undated)}.')
    found = patients.reset_index().merge(pd.DataFrame({"id": ids, "day": day})[chosen], on="id")
    first = found[found["day"] > found["start"]].groupby("index")["day"].min()
    return first.reindex(range(len(table))).to_numpy(dtype=np.float64)
