"""The column that tells patients apart."""

import pandas as pd

from analytics.arrays import Bools, Texts
from analytics.intake.questions import Choice, Question
from analytics.intake.reading import meaning
from analytics.intake.reading.table import Table
from analytics.intake.spelling import MISSING


def id_column(table: Table, chosen: str | None) -> str | None:
    """The chosen column, or else the first that is named like a patient's id."""
    if chosen is not None:
        return (chosen and str(table.column(chosen).name)) or None
    for named_so in (meaning.is_patient_id, meaning.is_record_number):
        for name in table.columns:
            if named_so(name) or named_so(table.labels.get(name, "")):
                # "patient" may say who is a case, and "study id" which study a row is from.
                first = table.frame[name].head(1000)
                if first.nunique() > 2 or len(first) <= 4:
                    return name
    return None


def _texts(table: Table, name: str) -> pd.Series:
    series = table.column(name).reset_index(drop=True)
    if pd.api.types.is_float_dtype(series) and (series.dropna() % 1 == 0).all():
        series = series.where(series.abs() < 2**63).astype("int64[pyarrow]")
    texts = series.astype("string[pyarrow]").str.strip()
    return texts.mask(texts.str.lower().isin(MISSING))


def id_texts(table: Table, name: str) -> Texts:
    """As the file spells them, and "" where there is none."""
    return _texts(table, name).fillna("").to_numpy(dtype=object)


def id_keys(table: Table, name: str) -> pd.Series:
    """For joining two files, of which one may have lost the zeros of 007."""
    return _texts(table, name).str.replace(r"^0+(\d+)$", r"\1", regex=True)


def check_one_row_each(table: Table, name: str, kept: Bools) -> None:
    series = table.column(name)
    ids = (series if pd.api.types.is_numeric_dtype(series) else _texts(table, name))[kept]
    repeated = kept.copy()
    repeated[kept] = (ids.duplicated(keep=False) & ids.notna()).to_numpy()
    if repeated.any():
        raise Question(
            f'The same patient id is on several rows: column "{name}" repeats in '
            f"{table.where(repeated)}. Each patient needs one row, or they would be counted "
            "twice, and could be both trained on and held out.",
            "Keep one row for each patient in the file, unless this is no patient id.",
            'Keep one row for each patient, or name the real id with --id (--id "" for none).',
            column=name,
            key=("id",),
            choices=[Choice(f'"{name}" is not the patient id', "")],
        )
