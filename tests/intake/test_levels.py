import numpy as np
import pandas as pd
import pytest

from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import guess_source
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import read_column
from analytics.intake.settings import ColumnSettings
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec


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
        ("Race (N)", [1, 2, 6]),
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


@pytest.mark.parametrize("levels", [("AA", "Aa", "aa"), ("C/C", "C/c", "c/c"), ("EE", "Ee")])
def test_capitals_tell_genotypes_apart(levels):
    column = read("genotype", [*levels, "NA"])
    assert column.source.factor.levels == levels
    np.testing.assert_array_equal(column.values, [*range(len(levels)), np.nan])
    alone = Cells(Table(pd.DataFrame({"genotype": [levels[0]]})), "genotype")
    assert read_column(alone, column.source, fitting=False).values.tolist() == [0]


def test_other_capitals_make_no_new_level():
    assert read("figo", ["II", "II", "Ii", "ii", "IV"]).source.factor.levels == ("II", "IV")
    assert read("sex", ["Male", "male", "FEMALE"]).values.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("name", "levels"), [("sex", ["F", "M"]), ("snuff", ["no", "yes"]), ("grade", ["low", "high"])]
)
def test_unknown_is_no_answer_and_no_step(name, levels):
    column = read(name, [*levels, "Unknown", "[Not Available]", "'--"])
    np.testing.assert_array_equal(column.values, [0, 1, np.nan, np.nan, np.nan])
    assert not column.impossible


def test_unknown_and_none_are_levels_beside_other_kinds():
    column = read("cause", ["Alcohol", "None", "Unknown", "Virus", "not reported"])
    np.testing.assert_array_equal(column.values, [0, 1, 2, 3, np.nan])


def test_a_code_labelled_as_unknown_is_missing():
    column = read("snuff", [1, 2, 9], {"1": "Yes", "2": "No", "9": "Don't know"})
    np.testing.assert_array_equal(column.values, [1, 0, np.nan])


def test_the_spec_says_which_codes_are_ordered():
    labels = {"1": "School", "2": "College", "3": "Doctorate"}
    assert not read("edu", [3, 1, 2], labels).source.factor.ordered
    factor = read("edu", [3, 1, 2], labels, ordered=True).source.factor
    assert (factor.ordered, factor.levels) == (True, ("School", "College", "Doctorate"))
    column = read("edu", ["d", "s", "c"], ordered=True, levels={"s": "S", "c": "C", "d": "D"})
    np.testing.assert_array_equal(column.values, [2, 0, 1])
    assert not read("risk", ["low", "medium", "high"], ordered=False).source.factor.ordered


def test_a_rule_names_a_genotype_by_its_capitals():
    frame = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 4, "t": range(1, 13), "e": [0, 1] * 6})
    rule = {"name": "carrier", "column": "gene", "operator": "=", "value": "Aa"}
    spec = make_spec({"time": "t", "event": "e", "factors": [rule], "holdout": 0})
    assert assemble_table(Table(frame), spec).cohort.values["carrier"].tolist() == [0, 1, 0] * 4
