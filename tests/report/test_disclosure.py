"""The report for registers, in which counts up to 7 are redacted and the rest rounded to 5."""

import re

import numpy as np
import pandas as pd
import pytest

from analytics.disclosure.counts import rounded
from analytics.disclosure.life_table import LifeTable, life_tables, risks
from analytics.survival.curves import outcome_curves
from analytics.survival.tally import tally
from components.report import render_report
from tests.clinics import Report, clinic_frame, fitted, number, opened
from tests.cohorts import make_outcome, random_cohort


def report(view, disclosure=True):
    return Report(render_report(view, disclosure=disclosure).decode())


def register(folder, rare_events, common_events=160, rare_patients=300):
    """Two clusters and nobody held out. Events come in the first year, in which one cluster
    loses ten patients in all."""
    sizes = [rare_events, 10 - rare_events, rare_patients - 10, common_events, 400 - common_events]
    early = np.repeat([1, 1, 0, 1, 0], sizes)
    frame = pd.DataFrame(
        {
            "smoker": np.repeat([0, 0, 0, 1, 1], sizes),
            "years": np.where(early, np.linspace(0.2, 0.8, len(early)), 6.5),
            "diabetes": np.repeat([1, 0, 0, 1, 0], sizes),
        }
    )
    return opened(fitted(folder, frame, holdout=0), clusters=2, criterion="martingale")


def test_a_redacted_count_can_be_recovered_from_the_plain_report_alone(tmp_path):
    """Events = SSR + cumulative hazard, and the dendrogram's heights are SSR."""
    view = register(tmp_path / "study", 3)
    plain, safe = (report(view, flag) for flag in (False, True))
    _, ssr, hazard, _ = plain.rows("Hazards")[-1]
    assert round(float(ssr) + float(hazard)) == 3
    assert "The hierarchy" in plain.figures and "The hierarchy" not in safe.figures
    assert safe.rows("Risk within")[-1][1:4] == ["300", "≤7", "–"]
    assert "at least about 160 events" in safe.text and "163" not in safe.text


def test_cohorts_with_the_same_rounded_counts_get_the_very_same_file(tmp_path):
    """So no attack on the file, however clever, can tell their counts apart."""
    counts = [(n, 158 + n % 5, 302 - n % 5) for n in range(8)]
    files = {
        render_report(register(tmp_path / str(i), *each), disclosure=True)
        for i, each in enumerate(counts)
    }
    assert len(files) == 1
    assert render_report(register(tmp_path / "other", 8), disclosure=True) not in files


@pytest.mark.parametrize("classes", [None, 5])
def test_every_count_is_a_multiple_of_five_and_the_totals_add_nothing(tmp_path, classes):
    study = fitted(tmp_path / "study", clinic_frame(1501), holdout=0.3)
    view = opened(study, clusters=12, classes=classes)
    found = report(view)
    rows = found.rows("Risk within")
    patients = [row[i] for row in rows for i in (1, 4)]
    patients += [cell for row in found.rows("Patients at risk") for cell in row[1:]]
    counts = (re.match(r"[\d,]+(?= |$)", c) for row in found.rows("Patients at b") for c in row[1:])
    patients += [count[0] for count in counts if count]
    events = [row[i] for row in rows for i in (2, 5)]
    assert classes or "≤7" in events
    for cells, least in ((patients, 15), (events, 10)):
        assert all(n % 5 == 0 and n >= least for n in map(number, cells) if n is not None)
    totals = re.search(r"has about (\S+) patients, with .*?about (\S+) events", found.text).groups()
    assert list(map(number, totals)) == [sum(number(r[i]) or 0 for r in rows) for i in (1, 2)]
    assert not re.search("Predicted risk |concordance is|person-years|λ", found.text)
    assert " patients, " not in str(found.figures[f"The way to each {view.grouping.noun}"])


def test_the_riskiest_cluster_leads_even_where_its_risk_is_withheld(tmp_path):
    frame = clinic_frame(1500)
    frame.loc[(frame["fpg"] >= 5.8) & (frame["years"] > 4), ["years", "diabetes"]] = 4, 0
    view = opened(fitted(tmp_path / "study", frame), clusters=2, horizon=8)
    first = report(view).rows("Risk within")[0]
    assert first[3] == "–" and first[-1].startswith("FPG ≥")


def test_counts_are_redacted_up_to_seven_and_rounded_to_five():
    assert rounded([0, 7, 8, 12, 13, 17, 18]).tolist() == [0, 0, 10, 10, 15, 15, 20]


def test_the_actuarial_risk_is_as_worked_by_hand():
    followed, events = np.array([100, 70, 40, 0]), np.array([0, 10, 25, 30])
    found = risks(LifeTable(np.arange(4.0), followed, events, 0 * events, 30), competing=False)
    # 20 and then 15 are censored, and count as half.
    first, second = 1 - 10 / 90, 1 - 15 / 62.5
    np.testing.assert_allclose(found[0], [np.nan, 1 - first, 1 - first * second, np.nan])
    free, greenwood = first * second, 10 / (90 * 80) + 15 / (62.5 * 47.5)
    spread = np.exp(1.959964 * np.sqrt(greenwood) / -np.log(free))
    np.testing.assert_allclose(found[1:, 2], [1 - free ** (1 / spread), 1 - free**spread], 1e-6)


def test_with_nothing_to_round_it_is_aalen_johansen():
    sizes = [20, 10, 15, 25, 130]
    outcome = make_outcome(np.repeat([1, 1, 2, 2, 2], sizes), np.repeat([1, 2, 1, 2, 0], sizes))
    times = np.arange(3.0)
    found = risks(life_tables(tally(outcome), 1, times)[0], competing=True)
    band = outcome_curves(outcome, grid=times).risk
    expected = np.vstack([band.estimate, band.lower, band.upper])
    np.testing.assert_allclose(found[:, 1:], expected[:, 1:], rtol=1e-9)


@pytest.mark.parametrize("competing", [False, True])
def test_in_a_large_group_rounding_changes_little(competing):
    outcome, times = random_cohort(20_000, competing=competing).outcome, np.arange(11.0)
    found = risks(life_tables(tally(outcome), 1, times)[0], competing)
    exact = outcome_curves(outcome, grid=times).risk.estimate[0]
    np.testing.assert_allclose(found[0, 1:], exact[1:], atol=0.003)


def test_early_events_are_not_set_against_the_few_who_are_left():
    """Seven of 1,000 in the first year and one of 100 in the second: 1.7% by Kaplan-Meier."""
    sizes = [7, 893, 1, 99]
    outcome = make_outcome(np.repeat([0.5, 0.6, 1.5, 3], sizes), np.repeat([1, 0, 1, 0], sizes))
    found = risks(life_tables(tally(outcome), 1, np.arange(3.0))[0], competing=False)
    assert np.isnan(found[0, 1]) and found[0, 2] < 0.05
