"""Table 1 by group: exact where it can be, and with no small group to be had from it."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from analytics.disclosure.baseline import hidden_block
from components.report import render_report
from components.tables.cohort import baseline_text
from tests.clinics import Report, clinic_frame, fitted, number, opened


def table(view):
    rows = Report(render_report(view).decode()).rows("Patients at baseline")
    return {row[0]: [number(cell.partition(" ")[0]) for cell in row[1:-1]] for row in rows}, rows


def test_the_counts_and_medians_are_those_of_each_class(tmp_path):
    frame = clinic_frame()
    view = opened(fitted(tmp_path / "study", frame), clusters=6, classes=3)
    frame["class"] = [view.grouping.groups[i].id for i in view.grouping.membership()]
    parts = [frame, *(part for _, part in frame.groupby("class"))]
    counts, rows = table(view)
    assert counts["Patients"] == [len(part) for part in parts]
    assert counts["North"] == [(part["region"] == "North").sum() for part in parts]
    (age,) = (row for row in rows if row[0] == "Age (years)")
    for cell, part in zip(age[1:-1], parts, strict=True):
        shown = [float(text) for text in re.findall(r"[\d.]+", cell)]
        assert shown == pytest.approx(part["age"].quantile([0.5, 0.25, 0.75]).tolist(), abs=0.05)


@pytest.mark.parametrize("seed", range(25))
def test_no_hidden_cell_can_be_narrowed_down_from_the_totals(seed):
    """By linear programming, over all tables that agree with what is shown."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5, 2)
    counts = rng.integers(0, 80, shape) * (rng.random(shape) < 0.85)
    counts[0, 0], counts[0, 1], counts[1:, 0] = rng.integers(1, 11), 30, counts[1:, 0] + 11
    counts[1] += 11 * (counts.sum(axis=0) < 11)
    hidden = hidden_block(counts)
    assert hidden[(counts > 0) & (counts < 11)].all()
    rows, columns = np.indices(shape).reshape(2, -1)
    sums = np.vstack([np.eye(shape[0])[rows].T, np.eye(shape[1])[columns].T])
    bounds = [
        (0, None) if hide else (n, n) for n, hide in zip(counts.flat, hidden.flat, strict=True)
    ]
    for cell in np.eye(counts.size)[((counts > 0) & (counts < 11)).ravel()]:
        low, high = (
            sign * linprog(sign * cell, A_eq=sums, b_eq=sums @ counts.ravel(), bounds=bounds).fun
            for sign in (1, -1)
        )
        assert high - low >= 11 - 1e-6


def test_a_table_with_no_small_cell_hides_nothing():
    assert not hidden_block(np.array([[0, 11, 40], [90, 12, 0]])).any()


def test_a_row_less_another_row_or_less_a_box_gives_no_small_group(tmp_path):
    """Age parts the classes at 65. `pension` is those and 4 more, `tablets` is `lipids` less 3."""
    rng, n = np.random.default_rng(0), 900
    old, lipids = np.arange(n) % 3 == 0, rng.random(n) < 0.4
    frame = pd.DataFrame({"old": old, "lipids": lipids, "other": rng.random(n) < 0.5})
    frame["pension"] = old | (np.arange(n) < 6)
    frame["tablets"] = lipids & (lipids.cumsum() > 3)
    frame = frame.astype(int).assign(years=rng.uniform(1, 9, n))
    frame["diabetes"] = (rng.random(n) < np.where(old, 0.7, 0.1)).astype(int)
    study = fitted(tmp_path / "study", frame, holdout=0, features=[*frame.columns[:5]])
    counts, _ = table(opened(study, clusters=2))
    inside, outside = sorted((counts["Old"], counts["Pension"]), key=lambda row: row[0] is None)
    assert outside == [None] * 3 and inside[1:] in ([0, 300], [0, 304])
    assert counts["Lipids"][0] == lipids.sum() and None not in counts["Lipids"] + counts["Other"]
    assert counts["Tablets"] == [None] * 3


@pytest.mark.parametrize(("first", "second"), [(0, 1), (1, 2)])
def test_a_sex_with_bare_codes_is_one_row_that_names_them(tmp_path, first, second):
    frame = clinic_frame(600)
    frame["sex"] = np.where(np.arange(600) % 4, first, second)
    study = fitted(tmp_path / "study", frame, features=["sex", "fpg"])
    counts, _ = table(opened(study, clusters=1))
    name = f"Sex, coded {second} (not {first})"
    assert counts[name] == [150] and not {"0", "1", "2", "Men", "Women"} & counts.keys()
    on_page = baseline_text(study.intake()).set_index("Risk factor").iloc[:, 0]
    assert len(on_page) == 2 and on_page[name] == "150 (25%)"
