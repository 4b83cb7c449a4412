import pandas as pd
import pytest

from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import guess_source
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import read_column
from analytics.intake.settings import ColumnSettings


def read(name, values, labels=None, **settings):
    cells = Cells(Table(pd.DataFrame({name: values}), value_labels={name: labels or {}}), name)
    return read_column(cells, guess_source(cells, ColumnSettings(**settings)))


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("size", ["<=20", "20-50", ">50"]),
        ("age", ["Under 5", "5 to 14 years", "15–64", "65 and over"]),
        ("crp", ["<0,5", "0,5-2,5", "≥2,5"]),
        ("bmi", ["(-Inf,18.5]", "(18.5,25]", "(25,100]", "(100, Inf]"]),
        ("nodes", ["0", "1", "2", "3+"]),
        ("drinks", ["None", "1-9", "10 or more"]),
        ("figo", ["I", "IIA", "IIB", "III", "IV"]),
        ("ajcc", ["Stage 0", "Stage IA", "Stage II", "Stage IV"]),
        ("ckd_stage", ["1", "2", "3a", "3b", "4"]),
        ("tumour", ["T1", "T2a", "T2b", "T4"]),
        ("risk", ["Low risk", "Intermediate risk", "High risk", "Very high risk"]),
        ("pain", ["none", "mild", "moderate", "severe"]),
        ("differ", ["well", "moderate", "poor"]),
    ],
)
def test_levels_with_an_evident_order_are_listed_in_it(name, levels):
    column = read(name, levels[::-1] * 3)
    assert column.source.factor.ordered
    assert column.source.factor.levels == tuple(levels)
    assert column.values[: len(levels)].tolist() == list(range(len(levels)))[::-1]


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("site", [1, 2, 3]),
        ("hospital", ["Site 1", "Site 2", "Site 10"]),
        ("collagen", ["Type I", "Type II", "Type III"]),
        ("ward", ["A", "B", "C"]),
        ("size", ["10-30", "20-50", ">50"]),
        ("grade", ["low", "high", "other"]),
        ("rx", ["Obs", "Lev", "Lev+5FU"]),
    ],
)
def test_other_levels_have_no_order(name, levels):
    factor = read(name, levels * 3).source.factor
    assert len(factor.levels) == 3
    assert not factor.ordered
