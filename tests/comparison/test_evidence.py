from dataclasses import asdict, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from analytics.comparison.calibration import Names
from analytics.comparison.evidence import gather_evidence
from analytics.comparison.hazards import proportionality, read_proportionality
from analytics.comparison.regrowing import best_matches
from analytics.comparison.settings import ComparisonSettings
from analytics.comparison.stage import fit_comparison
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.significance import holm
from tests.cohorts import make_cohort, random_cohort
from tests.r import run_r


class Fitted:
    def __init__(self, cohort, bootstraps=0, min_size=50):
        self.cohort, self.stage = (
            cohort,
            fit_hierarchy(cohort, HierarchySettings(min_size=min_size)),
        )
        settings = ComparisonSettings(bootstraps=bootstraps)
        self.comparison = fit_comparison(cohort, self.stage, settings)

    def cut(self, **view):
        return self.stage.settle(View(**view))

    def evidence(self, **view):
        return gather_evidence(self.comparison, groups_of(self.cut(**view)), lambda: self.cohort)


def planted(seed, log_hazard, shape=lambda a, b: 1.0, n=6000, **options):
    """Simulated: two yes/no factors that may matter, and two numbers that do not."""
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, n)) < 0.4
    event = 8 * (rng.exponential(4 * np.exp(-log_hazard(a, b) * np.ones(n)))) ** (1 / shape(a, b))
    censor = rng.uniform(4, 16, n)
    columns = {"a": a, "b": b, "x": rng.normal(size=n), "y": rng.normal(size=n)}
    return make_cohort(np.minimum(event, censor).round(2), event < censor, columns, **options)


@pytest.fixture(scope="module")
def fitted():
    cohort = random_cohort(4000, competing=True)
    outcome = replace(cohort.outcome, time=cohort.outcome.time.round(1))
    return Fitted(replace(cohort, outcomes=(outcome,)), bootstraps=6)


def patients_of(fitted, cut, **more):
    cohort = fitted.cohort
    columns = {"time": cohort.outcome.time, "status": cohort.outcome.status, **more}
    return columns | {"held": cohort.held_out.astype(int), "cluster": cut.membership()}


def test_hazard_ratios_tests_and_calibration_of_a_view_agree_with_r(fitted):
    cut, evidence = fitted.cut(clusters=5), fitted.evidence(clusters=5)
    contrasts = evidence.contrasts
    reference = cut.nodes.tolist().index(contrasts.reference)
    r = run_r(
        f"""
        h <- d[d$held == 1, ]
        h$y <- Surv(h$time, h$status == 1)
        fit <- coxph(y ~ relevel(factor(cluster), "{reference}"), h)
        pair <- function(a, b) survdiff(y ~ cluster, h[h$cluster %in% c(a, b), ])$pvalue
        risk <- survfit(Surv(time, factor(status)) ~ cluster, h)
        list(ratios = unname(summary(fit)$conf.int[, -2]), zph = cox.zph(fit)$table[1, 3],
             free = unname(summary(survfit(Surv(time, status > 0) ~ cluster, h),
                                   rmean = {cut.horizon})$table[, "rmean"]),
             log_rank = survdiff(y ~ cluster, h)$chisq,
             below = p.adjust(sapply(0:3, function(k) pair(k, k + 1)), "holm"),
             against = p.adjust(sapply(setdiff(0:4, {reference}), pair, {reference}), "holm"),
             risk = summary(risk, times = {cut.horizon})$pstate[, 2])
        """,
        d=patients_of(fitted, cut),
    )
    others = [c for c in contrasts.clusters if c.id != contrasts.reference]
    assert_allclose([list(vars(c.hazard_ratio).values()) for c in others], r["ratios"], rtol=1e-5)
    assert_allclose([c.p_reference for c in others], r["against"], rtol=1e-7)
    assert_allclose([c.p_next for c in contrasts.clusters[:-1]], r["below"], rtol=1e-7)
    assert_allclose([c.event_free_time for c in contrasts.clusters], r["free"])
    assert contrasts.log_rank.statistic == pytest.approx(r["log_rank"][0])
    assert evidence.proportionality.test.p == pytest.approx(r["zph"][0], rel=1e-5)
    assert_allclose([c.observed.estimate for c in evidence.calibration.groups], r["risk"])
    assert vars(evidence.accuracies["hierarchy"].concordance) == pytest.approx(
        vars(groups_of(cut).concordance)
    )


def test_additive_hazard_and_interaction_test_agree_with_r(fitted):
    cut, stage = fitted.cut(clusters=7), fitted.stage
    ways = paths(cut.hierarchy.tree, stage.candidates, cut.nodes)
    bins = stage.candidates.bins(fitted.cohort.values, len(fitted.cohort))
    found = fitted.evidence(clusters=7).interactions.clusters
    tested = [i for i, cluster in enumerate(found) if cluster.p is not None]
    columns = {
        f"c{i}_{j}": condition.allowed[bins[:, condition.factor]].astype(int)
        for i in tested
        for j, condition in enumerate(ways[i])
    }
    r = run_r(
        f"""
        d$y <- Surv(d$time, d$status == 1)
        t(sapply(c({", ".join(map(str, tested))}), function(i) {{
          terms <- grep(paste0("^c", i, "_"), names(d), value = TRUE)
          d$own <- d$cluster == i
          training <- coxph(reformulate(terms, "y"), d[d$held == 0, ], model = TRUE)
          curve <- summary(survfit(training, d[d$own, ][1, ]), times = {cut.horizon})
          without <- coxph(reformulate(terms, "y"), d[d$held == 1, ])
          with <- coxph(reformulate(c(terms, "own"), "y"), d[d$held == 1, ])
          unname(c(curve$cumhaz, exp(coef(with)["ownTRUE"]),
                   pchisq(2 * (with$loglik[2] - without$loglik[2]), 1, lower.tail = FALSE)))
        }}))
        """,
        d=patients_of(fitted, cut, **columns),
    )
    assert len(tested) >= 4
    assert_allclose([[found[i].additive, found[i].ratio.estimate] for i in tested], r[:, :2], 1e-5)
    corrected = holm(np.append(r[:, 2], np.full(7 - len(tested), np.nan)))
    assert_allclose([found[i].p for i in tested], corrected[: len(tested)], rtol=1e-5)


def test_shuffling_held_out_outcomes_changes_no_fitted_model(fitted):
    cohort = fitted.cohort
    order = np.arange(len(cohort))
    order[cohort.held_out] = np.random.default_rng(0).permutation(order[cohort.held_out])
    shuffled = Fitted(replace(cohort, outcomes=(cohort.outcome.take(order),)), 6)

    def learned(comparison):
        return (
            asdict(comparison.comparators),
            [model.risk for model in comparison.models],
            [asdict(regrown) for regrown in comparison.regrown],
            [model.hazard for model in comparison.additive],
        )

    assert_equal(learned(shuffled.comparison), learned(fitted.comparison))
    assert fitted.evidence().verdict.useful and not shuffled.evidence().verdict.useful


def test_brier_scores_follow_the_views_horizon():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    cohort = make_cohort(rng.exponential(8 * np.exp(-x)), np.ones(1000), {"x": x})
    fitted, held = Fitted(cohort), cohort.take(cohort.held_out)
    cut, found = fitted.cut(horizon=1.5), fitted.evidence(horizon=1.5).accuracies
    risks = {
        "hierarchy": cut.risks[cut.nodes][cut.membership()[cohort.held_out]],
        "cox": fitted.comparison.comparators.cox.model.risk(held.values, 1.5),
    }
    assert found.horizon == 1.5 != fitted.stage.horizon
    for model, risk in risks.items():
        squares = ((held.outcome.time <= 1.5) - risk) ** 2
        assert found[model].brier.estimate == pytest.approx(squares.mean())


def test_best_matches_equal_those_of_comparing_every_pair_of_nodes(fitted):
    first, second = fitted.stage.by_rule[:2]

    def members(hierarchy):
        nodes = range(len(hierarchy.predicted))
        return np.array([hierarchy.tree.owner([n])[hierarchy.leaf] == 0 for n in nodes], float)

    a, b = members(first), members(second)
    jaccard = a @ b.T / (a.sum(axis=1)[:, None] + b.sum(axis=1) - a @ b.T)
    match, overlap = best_matches(first.tree, first.leaf, second.tree, second.leaf)
    near = jaccard.max(axis=1) > 0.5
    assert 10 < near.sum() < len(near)
    assert_allclose(overlap[near], jaccard.max(axis=1)[near])
    assert_allclose(jaccard[np.arange(len(match)), match][near], overlap[near])
    assert (overlap[~near] <= 0.5).all()


@pytest.fixture(scope="module")
def interacting():
    return Fitted(planted(0, lambda a, b: 0.8 * a + 0.2 * b + 1.2 * a * b), bootstraps=20)


def test_a_planted_interaction_is_marked(interacting):
    cut, found = interacting.cut(), interacting.evidence().interactions
    top = found.clusters[0]
    way = paths(cut.hierarchy.tree, interacting.stage.candidates, [top.id])[0]
    assert path_text(way) == "a: yes; b: yes"
    assert top.departs and top.ratio.lower < np.exp(1.2) < top.ratio.upper
    assert top.observed.estimate > top.additive
    assert interacting.evidence().by_cluster.groups[0].observed.estimate > top.expected_risk


def test_additive_measurements_cut_in_two_are_not_marked_as_interacting():
    rng = np.random.default_rng(0)
    x, y = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 20_000).T
    time = rng.exponential(30 * np.exp(-1.2 * x - 0.8 * y))
    cohort = make_cohort(np.minimum(time, 10).round(1), time < 10, {"x": x, "y": y})
    found = Fitted(cohort, min_size=300).evidence(clusters=12).interactions
    assert sum(cluster.explained for cluster in found.clusters) >= 3
    assert not found.departing


def test_planted_clusters_come_back_and_those_carved_from_noise_are_fragile(interacting):
    stable, deep = interacting.evidence(clusters=3).stability, interacting.evidence(clusters=40)
    assert min(stable.came_back.values()) > 0.9 and stable.splits[0].same_factor > 0.9
    assert {use.factor for use in stable.factors[:2]} == {"a", "b"}
    assert sum(use.weight for use in stable.factors) == pytest.approx(1)
    assert len(deep.stability.fragile) > 20 and deep.standing == "exploratory"


def test_planted_crossing_hazards_are_found_and_their_direction_read():
    cohort = planted(0, lambda a, b: 0.7 * a, shape=lambda a, b: np.where(a, 2.5, 0.8))
    stage = fit_hierarchy(cohort, HierarchySettings(criterion="logrank"))
    grouping = groups_of(stage.settle(View(clusters=2)))
    found = proportionality(grouping, grouping.unseen)
    assert found.test.p < 1e-6 and (found.rising, found.falling) == ((2,), (1,))
    assert "not proportional" in read_proportionality(found, Names.of(grouping), False)


def test_noise_gives_no_useful_subgroups_and_seldom_an_interaction():
    runs = [
        Fitted(planted(seed, lambda a, b: 0.0, n=2500)).evidence(clusters=8) for seed in range(20)
    ]
    assert sum(run.verdict.headline.startswith("No useful subgroups") for run in runs) >= 19
    assert sum(run.interactions.tested for run in runs) > 40
    assert sum(bool(run.interactions.departing) for run in runs) <= 2
    assert sum(bool(run.rules.rules) for run in runs) <= 2


def test_without_a_hold_out_all_is_apparent_and_nothing_is_tested():
    evidence = Fitted(random_cohort(1500, holdout=0)).evidence(clusters=6)
    assert evidence.on == "apparent" and "apparent" in evidence.verdict.headline
    assert evidence.verdict.useful is None and evidence.accuracies.patients == 1500
    for untested in (evidence.contrasts, evidence.proportionality, evidence.interactions):
        assert "No patients were held out" in untested.reason


def test_collinear_and_separating_columns_are_repaired_and_named():
    base = random_cohort(1500)
    outcome, age = base.outcome, base.values["age"]
    immune = ~outcome.event & (np.arange(1500) % 4 == 0)
    columns = {"age": age, "age_months": 12 * age, "immune": immune, "site": np.ones(1500) * 3}
    fitted = Fitted(make_cohort(outcome.time, outcome.status, columns), 2)
    evidence = fitted.evidence(clusters=8, criterion="logrank")
    for model in ("cox", "cox_spline"):
        notes = " ".join(evidence.accuracies[model].notes)
        assert all(f'"{name}"' in notes for name in ("age_months", "immune", "site"))
        assert evidence.accuracies[model].concordance.lower > 0.6
    eventless = [c for c in evidence.contrasts.clusters if not c.events]
    assert eventless and all(c.note == "no events" for c in eventless)


def test_classes_are_what_is_calibrated_flagged_and_contrasted(fitted):
    grouping = groups_of(fitted.cut(clusters=9, classes=3))
    found, cut = fitted.evidence(clusters=9, classes=3), grouping.cut
    r = run_r(
        f"""
        h <- d[d$held == 1, ]
        early <- h$status == 1 & h$time <= {cut.horizon}
        risk <- survfit(Surv(time, factor(status)) ~ class, h)
        list(ratios = unname(exp(coef(coxph(Surv(time, status == 1) ~ factor(class), h)))),
             risk = summary(risk, times = {cut.horizon})$pstate[, 2],
             c = concordance(Surv(time, status == 1) ~ class, h, reverse = TRUE)$concordance,
             flagged = c(mean(h$class >= 2), mean(h$class[early] >= 2)))
        """,
        d=patients_of(fitted, cut, **{"class": 3 - grouping.membership()}),
    )
    assert_allclose([g.hazard_ratio.estimate for g in found.contrasts.clusters[1::-1]], r["ratios"])
    assert_allclose([g.observed.estimate for g in found.calibration.groups[::-1]], r["risk"])
    assert_allclose([found.flagged[1].patients, found.flagged[1].events], r["flagged"])
    assert found.accuracies["classes"].concordance.estimate == pytest.approx(r["c"][0])
    clusters = fitted.evidence(clusters=9).accuracies["hierarchy"]
    assert found.accuracies["hierarchy"].concordance == clusters.concordance
    assert found.verdict.headline.startswith("3 risk classes")


def test_patients_keep_a_real_class_and_not_one_carved_from_noise(interacting):
    real = interacting.evidence(clusters=3, classes=3).stability.kept
    assert [each.id for each in real] == [None, 3, 2, 1] and real[1].same > 0.95
    noise = Fitted(planted(0, lambda a, b: 0.0, n=2000), 10).evidence(clusters=20, classes=4)
    assert noise.stability.kept[0].same < 0.55 < noise.stability.kept[0].within_one


def test_the_share_who_keep_their_class_is_that_of_whole_refits(fitted):
    training, view = fitted.cohort.training(), View("guided", 8, classes=3)
    order = order_patients(training, fitted.stage.candidates).position
    own, same = groups_of(fitted.stage.settle(view)).membership()[~fitted.cohort.held_out], []
    for sample in range(6):
        drawn = np.random.default_rng((1, sample)).integers(len(order), size=len(order))
        both = training.take(np.append(order[drawn], np.arange(len(order))))
        both = replace(both, held_out=np.arange(len(both)) >= len(order))
        again = fit_hierarchy(both, HierarchySettings(min_size=50), fitted.stage.horizon)
        same.append((groups_of(again.settle(view)).membership()[len(order) :] == own).mean())
    found = fitted.evidence(criterion="guided", clusters=8, classes=3).stability
    assert found.kept[0].same == pytest.approx(np.mean(same), abs=0.03)
