"""The column that tells patients apart."""

from itertools import product

import pandas as pd

from analytics.arrays import Texts
from analytics.intake.reading import meaning
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.table import Table
from analytics.intake.settings import CohortSettings
from analytics.intake.spelling import MISSING


def id_column(table: Table, chosen: str | None) -> str | None:
    """The chosen column, or else the first that is named like a patient's id."""
    if chosen is not None:
        return (chosen and str(table.column(chosen).name)) or None
    for pattern, name in product((meaning.PATIENT_ID, meaning.RECORD_NUMBER), table.columns):
        if Cells(table, name).is_called(pattern):
            # "patient" may say who is a case, and "study id" which study a row is from.
            first = table.frame[name].head(1000)
            if first.nunique() > 2 or len(first) <= 4:
                return name
    return None


def stored_id(table: Table, settings: CohortSettings) -> str | None:
    """The id that a study keeps. One that is known outside the study must be chosen by name."""
    name = id_column(table, settings.id) if settings.store_id else None
    if name is None or settings.id:
        return name
    first = table.frame[name].head(1000).astype(str)
    are_names = first.str.fullmatch(r"[^\d]+").mean() > 0.5
    personal = Cells(table, name).is_called(meaning.PERSONAL)
    return None if personal or are_names or name in settings.exclude else name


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
