import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.comparison.accuracy import Entry, compare, judge
from analytics.survival.concordance import concordance
from analytics.survival.prediction import Prediction
from tests.cohorts import make_outcome, random_cohort
from tests.r import run_r


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 3)), min_size=1))
def test_equals_all_pairs(patients):
    credit = [
        (score > other_score) + (score == other_score) / 2
        for time, status, score in patients
        for other_time, other_status, other_score in patients
        if status == 1 and (other_time > time or (other_time == time and other_status != 1))
    ]
    time, status, score = np.array(patients).T
    ours = concordance(make_outcome(time, status), score.astype(float))
    if credit:
        assert ours.estimate == pytest.approx(np.mean(credit))
    else:
        assert ours is None


def test_estimate_error_and_paired_difference_match_r():
    cohort = random_cohort(800)
    outcome, age, smoker = cohort.outcome, cohort.values["age"], cohort.values["smoker"]
    r = run_r(
        """
        f <- concordance(coxph(Surv(t, s) ~ a, d), coxph(Surv(t, s) ~ b, d)); k <- c(1, -1)
        list(c = f$concordance, se = sqrt(diag(f$var)), paired = sqrt(c(k %*% f$var %*% k)))
        """,
        d={"t": outcome.time, "s": outcome.status, "a": age, "b": smoker},
    )
    for i, score in enumerate((age, smoker)):
        ours = concordance(outcome, score)
        assert (ours.estimate, ours.se) == pytest.approx((r["c"][i], r["se"][i]), abs=1e-9)
    models = [judge(Entry("", "", Prediction(x, 0 * x, ())), outcome) for x in (smoker, age)]
    paired = compare(models, outcome, 5).models[1].difference
    assert paired.estimate == pytest.approx(r["c"][0] - r["c"][1], abs=1e-9)
    assert paired.se == pytest.approx(r["paired"][0], abs=1e-9)
