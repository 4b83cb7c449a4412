from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from analytics.cohort.model import Kind, RiskFactor
from analytics.comparison.accuracy import judge
from analytics.comparison.comparators import fit_comparators
from analytics.errors import UserError
from analytics.kmeans.lloyd import fit_centres, nearest
from analytics.kmeans.prediction import judge_clusters
from analytics.kmeans.resemblance import andis_for
from analytics.kmeans.settings import KMeansSettings
from analytics.kmeans.space import fit_space
from analytics.kmeans.stage import fit_kmeans
from analytics.kmeans.variables import choose_variables
from analytics.work import quiet
from tests.cohorts import make_cohort, make_outcome, random_cohort
from tests.r import run_r

QUICK = KMeansSettings(gap_references=2, bootstraps=2)


def cohort_of(columns, roles=(), **options):
    n = len(next(iter(columns.values())))
    rng = np.random.default_rng(0)
    units = {"hba1c": "%", "bmi": "kg/m²", "age": "years"}
    factors = [RiskFactor(r, r, Kind.NUMBER, units.get(r, ""), r) for r in roles]
    return make_cohort(rng.uniform(1, 9, n), np.arange(n) % 2, columns, factors=factors, **options)


def noise(*names, n=200):
    return dict(zip(names, np.random.default_rng(1).normal(50, 5, (len(names), n)), strict=True))


def chosen(cohort, *names):
    return [variable.name for variable in choose_variables(cohort, names).variables]


@pytest.fixture(scope="module")
def fitted():
    cohort = random_cohort(900, competing=True)
    return cohort, fit_kmeans(cohort, QUICK, horizon=5).clustering


def test_the_usual_variables_are_preferred_where_most_are_there():
    usual = ("age", "bmi", "hba1c", "sbp", "hdl")
    columns = noise("alt", *reversed(usual))
    assert chosen(cohort_of(columns, usual)) == list(usual)
    assert chosen(cohort_of(columns, usual[:2])) == list(columns)
    assert chosen(cohort_of(columns, usual), "alt", "sbp") == ["alt", "sbp"]


def test_copies_and_constants_are_left_out_with_a_note():
    columns = noise("a", "b") | {"same": np.full(200, 7.0), "blank": np.full(200, np.nan)}
    columns["a_mmol"] = np.where(np.arange(200) < 50, np.nan, (columns["a"] / 18).round(2))
    choice = choose_variables(cohort_of(columns), ())
    assert [variable.name for variable in choice.variables] == ["a", "b"]
    assert '"same"' in choice.notes[0]
    assert '"a_mmol"' in choice.notes[1]


def test_too_few_numeric_variables_is_a_result_and_a_wrong_name_an_error():
    cohort = cohort_of(noise("age") | {"smoker": np.arange(200) % 2})
    stage = fit_kmeans(cohort, QUICK)
    assert stage.clustering is None
    assert 'only "age"' in stage.reason
    with pytest.raises(UserError, match="needs measurements"):
        chosen(cohort, "age", "smoker")
    with pytest.raises(UserError, match='Did you mean "age"'):
        chosen(cohort, "agee")


def test_table_one_and_the_risks_agree_with_pandas_and_r(fitted):
    cohort, found = fitted
    solution = found.solution(3)
    labels = nearest(found.space.z_scores(cohort.values, cohort.rows), solution.centres)[0]
    age = pd.Series(cohort.values["age"]).groupby(labels)
    assert solution.patients.tolist() == age.size().tolist()
    assert_allclose(solution.profile.mean[:, 0], age.mean())
    assert_allclose(solution.profile.sd[:, 0], age.std())
    assert_allclose(solution.profile.quantiles[:, 0, 1], age.quantile(0.25))
    assert solution.map.sum() == pytest.approx(900, abs=8)
    incidence = run_r(
        "summary(survfit(Surv(time, factor(status)) ~ cluster, d), times = 5)$pstate[, 2]",
        d={"time": cohort.outcome.time, "status": cohort.outcome.status, "cluster": labels},
    )
    assert_allclose(solution.risks[0].risk.estimate[:, 0], incidence, atol=1e-9)


def test_held_out_concordance_agrees_with_r(fitted):
    cohort, found = fitted
    space, training = fit_space(cohort.training(), found.variables, 1)
    z = space.z_scores(cohort.values, cohort.rows)
    frame = {"age": z[0], "glucose": z[1], "cluster": nearest(z, fit_centres(training, 4, 1)[3])[0]}
    frame |= {"time": cohort.outcome.time, "event": 1 * cohort.outcome.event}
    r = run_r(
        """judge <- function(terms) {
          fit <- coxph(reformulate(terms, "Surv(time, event)"), d[d$out == 0, ])
          test <- transform(d[d$out == 1, ], score = predict(fit, d[d$out == 1, ]))
          concordance(Surv(time, event) ~ score, test, reverse = TRUE)$concordance
        }
        list(kmeans_4 = judge("factor(cluster)"), cox = judge("age + glucose"),
             cox_spline = judge("splines::ns(age, 3) + splines::ns(glucose, 3)"))""",
        d=frame | {"out": 1 * cohort.held_out},
    )
    for model, expected in r.items():
        assert found.accuracy[0].of(model).concordance.estimate == pytest.approx(
            expected[0], abs=1e-4
        )


def test_held_out_patients_change_no_model():
    cohort, rng = random_cohort(600), np.random.default_rng(0)
    out = cohort.held_out & (np.arange(600) % 2 == 0)
    values = {name: np.where(out, 3 * rng.permutation(x), x) for name, x in cohort.values.items()}
    outcome = make_outcome(np.where(out, 1.0, cohort.outcome.time), cohort.outcome.status | out)
    tampered = replace(cohort, values=values, outcomes=(outcome,))
    first, second = (judge_clusters(c, (), 5, 1)[1] for c in (cohort, tampered))
    untouched = ~out[cohort.held_out]
    for own, other in zip(first, second, strict=True):
        assert np.array_equal(own.risk[untouched], other.risk[untouched])


def test_cox_on_the_risk_factors_is_the_comparison_stages_in_any_order():
    cohort = random_cohort(900)
    cohort = replace(cohort, factors=tuple(f for f in cohort.factors if f.kind is Kind.NUMBER))
    held = cohort.take(cohort.held_out)
    assert np.isnan(held.values["glucose"]).any()
    found = judge_clusters(cohort, ("glucose", "age"), 5, 1)[0][0]
    entries = {
        e.model: e for e in fit_comparators(cohort.training(), False, 1, quiet).predict(held, 5)
    }
    for model in ("cox", "cox_spline"):
        assert found.of(model).concordance == judge(entries[model], held.outcome).concordance


def test_the_same_seed_gives_the_same_stage(fitted):
    cohort, found = fitted
    again = fit_kmeans(cohort, QUICK, horizon=5).clustering
    assert np.array_equal(again.measures.gap.gap, found.measures.gap.gap)
    assert np.array_equal(again.solution(9).centres, found.solution(9).centres)
    assert np.array_equal(again.solution(9).stability, found.solution(9).stability)
    assert again.accuracy == found.accuracy


def test_a_cluster_of_one_outlier_is_not_described():
    columns = noise("a", "b")
    columns["a"][0] = 5000
    solution = fit_kmeans(cohort_of(columns), QUICK).clustering.solution(3)
    assert solution.patients[-1] == 1
    assert np.isnan(solution.profile.quantiles[-1]).all()


def test_clusters_resemble_the_subtypes_that_they_were_drawn_from():
    rng = np.random.default_rng(0)
    labels = np.repeat(range(4), [170, 250, 400, 100])
    centres = np.array([[1.7, -0.3, -0.3], [-0.2, 0.9, -1.0], [-0.5, -0.5, 0.55], [0, 0, 0]])
    hba1c, bmi, age = (centres[labels] + rng.normal(0, 0.5, (920, 3))).T
    columns = {"hba1c": 7.5 + hba1c, "bmi": 30 + 5 * bmi, "age": 60 + 10 * age}
    assert andis_for(cohort_of(columns, columns), None).resembled(labels, 4) == (
        *("SIDD", "MOD", "MARD", None),
    )
    healthy = cohort_of(columns | {"hba1c": 5.3 + 0.3 * hba1c}, columns)
    assert andis_for(healthy, None) is None
    assert andis_for(healthy, True) is not None
    assert andis_for(cohort_of(columns, ("hba1c", "bmi")), True) is None
