import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from analytics.apply.sql_values import as_text, read_source
from analytics.intake.questions import Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import guess_source
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import read_column
from analytics.intake.settings import ColumnSettings
from analytics.studies.creation import assemble_table
from analytics.studies.options import with_options
from analytics.studies.spec import Spec, make_spec

RANDOM = np.random.default_rng(1)
SIZES, NODES = RANDOM.integers(4, 70, 400), RANDOM.poisson(2.5, 400)
MARKER, DAYS = RANDOM.normal(5.6, 0.4, 400).round(1), RANDOM.integers(1, 3000, 400)


def cells_of(values, name="x"):
    return Cells(Table(pd.DataFrame({name: values})), name)


def read(values, name="x", **settings):
    cells = cells_of(values, name)
    return read_column(cells, guess_source(cells, ColumnSettings(**settings)))


def assert_only_true_values(column, true):
    np.testing.assert_array_equal(column.values[: len(true)], true)
    assert np.isnan(column.values[len(true) :]).all()


SURE = [
    (SIZES, [990, 991, 998, 999] * 4),
    (SIZES, [888] * 5 + [-99]),
    (SIZES, [999]),
    (SIZES + 10, [-7, -8, -9] * 3),
    (NODES, [95, 97, 98, 99] * 4),
    (NODES, [77, 99, 999] * 3),
    (MARKER, [-1] * 4 + [99.9] * 4),
    (MARKER, [888.8, 999.9] * 3),
    (NODES, [66] * 5),
    (DAYS, [99998, 99999] * 2),
]
DOUBTFUL = [
    (NODES, [-1, -3] * 20),
    (NODES, [-1] * 20),
    (NODES % 4, [9] * 10),
    (SIZES, [98, 99] * 6),
    (DAYS[DAYS != 999], [999] * 25),
]


@pytest.mark.parametrize(("true", "codes"), SURE)
def test_codes_far_from_the_values_are_missing(true, codes):
    column = read([*true, *codes])
    assert_only_true_values(column, true)
    assert column.placeholders == len(codes)


@pytest.mark.parametrize(("true", "codes"), DOUBTFUL)
def test_codes_near_the_values_are_asked_about_and_either_answer_holds(true, codes):
    values = [*true, *codes]
    with pytest.raises(Question, match=rf'"x" holds.* {codes[0]} \(\d+ rows\)') as asked:
        read(values)
    as_codes, as_values = (read(values, missing=choice.value) for choice in asked.value.choices)
    assert_only_true_values(as_codes, true)
    assert as_values.values.tolist() == values
    assert read_column(cells_of(values), as_values.source, fitting=False).values.tolist() == values


@pytest.mark.parametrize(("true", "codes"), SURE + DOUBTFUL[:-1])
def test_a_new_file_may_bring_codes_that_the_study_never_saw(true, codes):
    column = read_column(cells_of([*true, *codes]), read(true).source, fitting=False)
    assert_only_true_values(column, true)


@pytest.mark.parametrize("seed", range(10))
def test_true_values_stay_with_no_question(seed):
    random = np.random.default_rng(seed)
    for name, values in {
        "age": np.minimum(random.normal(80, 10, 500).round(), 99),
        "base excess": random.normal(0, 4, 500).round(),
        "change": random.normal(4, 2, 500).round(),
        "z": random.normal(0, 1, 500).round(1),
        "crp": [*random.lognormal(1, 0.7, 500).round(), 97],
        "ferritin": random.lognormal(5, 1, 500).round(),
        "saturation": 100 - random.poisson(3, 500),
        "admissions": random.geometric(0.55, 500) - 1,
        "agreement": random.integers(-2, 3, 500),
    }.items():
        np.testing.assert_array_equal(read(values, name).values, values)


@pytest.mark.parametrize(
    "word",
    ["[Not Available]", "'--", "Unknown", "Blank(s)", "not_done", "<Not Applicable>", "k.A.", "ND"],
)
def test_words_for_no_value_among_numbers_are_missing(word):
    assert_only_true_values(read([*map(str, SIZES), word]), SIZES)


@pytest.mark.parametrize(
    ("own", "new", "expected"),
    [
        (["AA", "Aa", "aa"], ["aa", "AA", "Aa", "bb"], [2, 0, 1, -1]),
        (["low", "high", "[Not Available]"], ["[Not Available]", "high"], [np.nan, 1]),
        ([*SIZES, *[999] * 9], ["999.0000", "9990", "60.000"], [np.nan, 9990, 60]),
        ([*MARKER, *[99.9] * 9], ["99.9000", "5.9000"], [np.nan, 5.9]),
        ([*map(str, SIZES), "Unknown"], ["999", "Unknown", "120"], [np.nan, np.nan, 120]),
    ],
)
def test_sql_reads_levels_and_codes_as_a_new_file_is_read(own, new, expected):
    source = read(own).source
    query = f"SELECT {read_source(source, 'x', as_text('x'))} FROM (SELECT ? AS x)"
    with closing(sqlite3.connect(":memory:")) as database:
        by_sql = [database.execute(query, [cell]).fetchone()[0] for cell in new]
    np.testing.assert_array_equal(np.array(by_sql, dtype=float), expected)
    np.testing.assert_array_equal(
        read_column(cells_of(new), source, fitting=False).values, expected
    )


def test_a_code_among_the_times_is_no_follow_up():
    def checked_with(code):
        frame = pd.DataFrame({"size": SIZES, "months": DAYS % 70 + 1.0, "died": NODES % 2})
        frame.loc[:12, "months"] = code
        return assemble_table(Table(frame), make_spec({"time": "months", "event": "died"}))

    assert len(checked_with(999).cohort) == 400 - 13
    assert '"months", 999 cannot be among the true values' in checked_with(999).notes[0]
    with pytest.raises(Question, match=r'"months" holds 99 \(13 rows\)'):
        checked_with(99)


@pytest.mark.parametrize(("answer", "lost"), [("nodes=-3,-1", 40), ("nodes=", 0)])
def test_the_terminal_takes_either_answer(answer, lost):
    flags = {"time": ["t"], "event": "e", "missing": [answer]}
    given = with_options(Spec(), flags, ["nodes"]).column("nodes")
    column = read([*NODES, *[-1, -3] * 20], missing=given.missing)
    assert np.isnan(column.values).sum() == lost


@pytest.mark.parametrize(
    "spell",
    ["{:.4f}".format, "{:.1f} kg".format, lambda number: f"{number:.1f}".replace(".", ",")],
    ids=["padded", "with a unit", "decimal comma"],
)
@pytest.mark.parametrize("code", [999, 999.9])
def test_a_code_is_one_however_it_is_written(spell, code):
    column = read([spell(number) for number in [*MARKER, *[code] * 10]])
    assert_only_true_values(column, MARKER)
    assert column.placeholders == 10
