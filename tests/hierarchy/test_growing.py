"""The compiled hierarchy against a slow, literal one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

from analytics.cohort.model import UNSEEN, Kind, RiskFactor, Threshold
from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.fitting import Learner
from analytics.hierarchy.growing import grow
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tree import GUESSED
from tests.cohorts import make_cohort, random_cohort
from tests.r import run_r


def literal_hazards(time, event):
    """Each patient's Nelson-Aalen hazard, tied events taken one by one before any censoring."""
    hazards, hazard = np.zeros(len(time)), 0.0
    for gone, i in enumerate(sorted(range(len(time)), key=lambda i: (time[i], not event[i]))):
        hazard += event[i] / (len(time) - gone)
        hazards[i] = hazard
    return hazards


def literal_ssr(time, event):
    return float(((event - literal_hazards(time, event)) ** 2).sum())


def literal_gain(time, event, left):
    children = sum(literal_ssr(time[side], event[side]) for side in (left, ~left))
    return literal_ssr(time, event) - children


def literal_logrank(time, event, left):
    u = v = 0.0
    for t in np.unique(time[event]):
        y, d, share = (time >= t).sum(), (event & (time == t)).sum(), left[time >= t].mean()
        u += (event & left & (time == t)).sum() - d * share
        v += d * share * (1 - share) * (y - d) / max(y - 1, 1)
    return u**2 / v if v > 0 else 0.0


def literal_candidates(cohort, candidates, rows):
    time, event = cohort.outcome.time[rows], cohort.outcome.event[rows]
    for factor, thresholds in zip(cohort.factors, candidates.thresholds, strict=True):
        x = cohort.values[factor.name][rows]
        if factor.kind is Kind.CATEGORY:
            hazards = literal_hazards(time, event)
            expected = np.array([hazards[time <= t].max() for t in time])
            levels = sorted(
                np.unique(x[~np.isnan(x)]),
                key=lambda v: round(event[x == v].sum() / max(expected[x == v].sum(), 1e-9), 9),
            )
            lefts = [np.isin(x, levels[:i]) for i in range(1, len(levels))]
        else:
            lefts = [x < t.value for t in thresholds or [Threshold(1)]]
        for left in lefts:
            if left.any() and (~left & ~np.isnan(x)).any():
                yield from ((factor.name, left), (factor.name, left | np.isnan(x)))


def grown(cohort, criterion, min_size):
    patients = order_patients(cohort, find_candidates(cohort))
    found = Learner(patients, np.arange(len(cohort))).grow(criterion, min_size)
    return found.tree, found.leaf[np.argsort(patients.position)], patients.candidates


def members(tree, leaf, node):
    return tree.owner([node])[leaf] == 0


@pytest.mark.parametrize(
    ("criterion", "score"),
    [(Criterion.MARTINGALE, literal_gain), (Criterion.LOGRANK, literal_logrank)],
)
@settings(deadline=None, max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    n=st.integers(1, 90),
    min_size=st.integers(1, 9),
    times=st.sampled_from([1, 2, 3, 8, 50]),
)
def test_every_node_takes_the_literally_best_split(criterion, score, seed, n, min_size, times):
    """With few distinct times, nodes are scored from a table in place of their rows."""
    rng = np.random.default_rng(seed)
    columns = {name: rng.integers(0, top, n) * 1.0 for name, top in dict(a=2, b=7, c=4).items()}  # noqa: C408
    for column in columns.values():
        column[rng.random(n) < rng.choice([0, 0.3])] = np.nan
    site = RiskFactor("c", "Site", Kind.CATEGORY, levels=tuple("ABCD"))
    cohort = make_cohort(
        rng.integers(0, times, n), rng.integers(0, 3, n), columns, holdout=0, factors=[site]
    )
    tree, leaf, candidates = grown(cohort, criterion, min_size)
    for node in range(len(tree.parent)):
        rows = members(tree, leaf, node)
        time, event = cohort.outcome.time[rows], cohort.outcome.event[rows]
        assert (tree.patients[node], tree.events[node]) == (rows.sum(), event.sum())
        assert tree.height[node] == pytest.approx(literal_ssr(time, event), abs=1e-9)
        sites = cohort.values["c"][rows]
        spare_levels = len(np.unique(sites[~np.isnan(sites)])) - 2
        chance = {"a": 0, "b": 0, "c": spare_levels if criterion is Criterion.LOGRANK else 0}
        kept = {"a": 1, "b": 1, "c": 0.7 if criterion is Criterion.LOGRANK else 1}
        scores = [
            (score(time, event, left) - chance[name]) * kept[name]
            for name, left in literal_candidates(cohort, candidates, rows)
            if min(left.sum(), (~left).sum()) >= min_size
        ]
        chosen = 0.0
        if tree.child[node] >= 0:
            left = members(tree, leaf, tree.child[node])[rows]
            assert min(left.sum(), (~left).sum()) >= min_size
            name = "abc"[tree.factor[node]]
            chosen = (score(time, event, left) - chance[name]) * kept[name]
        assert chosen == pytest.approx(max([0.0, *scores]), abs=1e-7)
    assert (np.diff(tree.height[tree.splits]) <= 1e-12).all()
    assert (tree.descend(candidates.bins(cohort.values, n)) == leaf).all()


@pytest.mark.parametrize("seed", range(8))
def test_every_guided_node_takes_the_literally_best_split_and_has_its_deviance(seed):
    cohort, rng = random_cohort(300, seed, holdout=0), np.random.default_rng(seed)
    patients = order_patients(cohort, find_candidates(cohort))
    cohort, x = cohort.take(patients.position), np.ones(300)
    m = x * rng.lognormal(cohort.values["age"] / 30 + 0.3 * cohort.values["site"], 0.3)
    tree, leaf = grow(patients, np.arange(300), Criterion.GUIDED, 12, guide=m)

    def height(rows):
        return 2 * m[rows] @ np.log(m[rows] / (x[rows] * m[rows].sum() / x[rows].sum()))

    def gain(rows, left, name):
        left = rows & left
        if min(left.sum(), (rows & ~left).sum()) < 12:
            return 0
        return (height(rows) - height(left) - height(rows & ~left)) * (0.7 if name == "site" else 1)

    for node in range(len(tree.parent)):
        rows, gains = members(tree, leaf, node), [0]
        assert tree.height[node] == pytest.approx(height(rows), abs=1e-7)
        for factor, thresholds in zip(cohort.factors, patients.candidates.thresholds, strict=True):
            own = cohort.values[factor.name]
            lefts = [own < t.value for t in thresholds or [Threshold(1)]]
            if factor.name == "site":
                levels = sorted(
                    set(own[rows]),
                    key=lambda v: m @ (rows & (own == v)) / (x @ (rows & (own == v))),
                )
                lefts = [np.isin(own, levels[:i]) for i in range(1, len(levels))]
            lefts = [s for s in lefts if (s & rows).any() and (~s & rows & ~np.isnan(own)).any()]
            gains += [gain(rows, s | e, factor.name) for s in lefts for e in (False, np.isnan(own))]
        name, left = cohort.factors[tree.factor[node]].name, tree.child[node]
        chosen = gain(rows, members(tree, leaf, left), name) if left >= 0 else 0
        assert chosen == pytest.approx(max(gains), abs=1e-6)


@pytest.mark.parametrize("criterion", Criterion)
def test_ordered_levels_are_split_between_neighbours(criterion):
    size, rng = np.arange(900) % 3, np.random.default_rng(0)
    factor = RiskFactor("size", "Size", Kind.CATEGORY, levels=("S", "M", "L"), ordered=True)
    onset = rng.exponential(np.where(size == 1, 2, 10))
    cohort = make_cohort(onset.clip(max=5), onset < 5, {"size": size}, holdout=0, factors=[factor])
    tree, _, candidates = grown(cohort, criterion, 20)
    texts = {path_text(path) for path in paths(tree, candidates, [1, 2])}
    assert texts in ({"Size: S", "Size: M or L"}, {"Size: S or M", "Size: L"})


@pytest.mark.parametrize("criterion", [Criterion.MARTINGALE, Criterion.LOGRANK])
def test_a_category_of_two_levels_splits_as_a_yes_or_no_does(criterion):
    rng = np.random.default_rng(0)
    columns = {"sex": rng.integers(0, 2, 600) * 1.0, "age": rng.normal(size=600)}
    onset = rng.exponential(2 + 2 * columns["sex"]).round()
    sex = RiskFactor("sex", "Sex", Kind.CATEGORY, levels=("Men", "Women"))
    as_category, as_yes_or_no = (
        grown(make_cohort(onset, onset < 4, columns, holdout=0, factors=[each]), criterion, 15)
        for each in (sex, RiskFactor("sex", "Sex", Kind.YES_NO))
    )
    assert 0 in as_category[0].factor
    assert_equal(as_category[1], as_yes_or_no[1])


@pytest.mark.parametrize("criterion", [Criterion.LOGRANK, Criterion.GUIDED])
def test_a_measurement_beats_a_list_of_codes_that_does_a_little_better(criterion):
    rng, n = np.random.default_rng(0), 4000
    weight = rng.normal(size=n)
    code = 2 * rng.integers(0, 3, n) + (weight + rng.normal(0, 0.15, n) > 0)
    factor = RiskFactor("code", "Code", Kind.CATEGORY, levels=tuple("123456"))
    onset = rng.exponential(np.where(code % 2, 4, 12))
    columns = {"code": code, "weight": weight, "both": weight + rng.normal(size=n)}
    onset *= np.exp(-0.1 * weight)
    cohort = make_cohort(onset.clip(max=5), onset < 5, columns, holdout=0, factors=[factor])
    by_code, by_weight = (
        literal_logrank(cohort.outcome.time, cohort.outcome.event, left)
        for left in (code % 2 == 0, weight < 0)
    )
    assert by_code > 1.1 * by_weight
    assert grown(cohort, criterion, 1500)[0].factor[0] == 1


def test_a_path_says_so_where_nearly_all_its_patients_lack_the_value():
    waist = np.repeat([80, 100, 150, np.nan], [100, 100, 2, 241])
    factor = RiskFactor("waist", "Waist", Kind.NUMBER, "cm")
    time = np.where(waist < 120, 9, 1)
    cohort = make_cohort(time, time < 9, {"waist": waist}, holdout=0, factors=[factor])
    tree, leaf, candidates = grown(cohort, Criterion.LOGRANK, 10)
    assert path_text(paths(tree, candidates, leaf[-1:])[0]) == "Waist not measured (or ≥ 150 cm)"


@pytest.mark.parametrize("criterion", [Criterion.MARTINGALE, Criterion.LOGRANK])
def test_a_node_of_a_large_cohort_splits_as_its_patients_would_alone(criterion):
    """Counts that are handed down by subtraction and copying equal those made afresh."""
    cohort = random_cohort(30_000, holdout=0, competing=True)
    rounded = replace(cohort.outcome, time=cohort.outcome.time.round())
    patients = order_patients(replace(cohort, outcomes=(rounded,)), find_candidates(cohort))
    drawn = np.sort(np.random.default_rng(1).integers(len(cohort), size=len(cohort)))
    tree, leaf = grow(patients, drawn, criterion, 200)
    assert_equal(leaf[drawn], tree.descend(patients.bins[drawn]))
    for node in tree.splits:
        alone, _ = grow(patients, drawn[members(tree, leaf[drawn], node)], criterion, 200)
        pair = tree.child[node] + np.arange(2)
        assert alone.factor[0] == tree.factor[node]
        assert_equal(
            (alone.patients[1:3], alone.height[1:3]), (tree.patients[pair], tree.height[pair])
        )


def test_the_literal_logrank_statistic_is_rs():
    cohort = random_cohort(200)
    time, event, smoker = cohort.outcome.time.round(), cohort.outcome.event, cohort.values["smoker"]
    r = run_r("survdiff(Surv(t, s) ~ x, d)$chisq", d={"t": time, "s": event * 1, "x": smoker})
    assert literal_logrank(time, event, smoker == 1) == pytest.approx(r[0])


def test_row_order_does_not_change_the_hierarchy():
    cohort = random_cohort(1500, holdout=0)
    shuffled = cohort.take(np.random.default_rng(0).permutation(len(cohort)))
    for criterion in Criterion:
        first, second = (vars(grown(c, criterion, 20)[0]) for c in (cohort, shuffled))
        assert first.pop("height") == pytest.approx(second.pop("height"), abs=1e-7)
        assert_equal(first, second)


def test_equal_scores_go_to_the_first_factor():
    x = np.arange(40) % 2
    cohort = make_cohort(np.arange(40), x, {"first": x, "copy": x}, holdout=0)
    assert grown(cohort, Criterion.MARTINGALE, 5)[0].factor[0] == 0


def test_values_unseen_in_training_follow_the_larger_child_and_are_flagged():
    site = RiskFactor("site", "Site", Kind.CATEGORY, levels=("A", "B", "C"))
    x = np.repeat([0, 1], [10, 30])
    cohort = make_cohort(np.arange(40), x == 0, {"site": x}, holdout=0, factors=[site])
    tree, leaf, candidates = grown(cohort, Criterion.LOGRANK, 5)
    bins = candidates.bins({"site": np.array([0, 1, 2, UNSEEN, np.nan])}, 5)
    guessed = tree.sides[bins[:, 0]] >= GUESSED
    assert tree.descend(bins).tolist() == [leaf[0], *[leaf[-1]] * 4]
    assert guessed.tolist() == [False, False, True, True, True]


def test_paths_merge_conditions_and_say_where_missing_values_went():
    age = np.repeat([30, 45, 65, np.nan], 20)
    factor = RiskFactor("age", "Age", Kind.NUMBER, "years", cutoffs=(Threshold(45), Threshold(65)))
    time = np.repeat([9, 5, 1, 1], 20)
    cohort = make_cohort(time, time < 9, {"age": age}, holdout=0, factors=[factor])
    tree, leaf, candidates = grown(cohort, Criterion.LOGRANK, 10)
    assert [path_text(path) for path in paths(tree, candidates, leaf[::20])] == [
        "Age < 45 years",
        "45 ≤ Age < 65 years",
        "Age ≥ 65 years (or missing)",
        "Age ≥ 65 years (or missing)",
    ]


def test_a_strict_clinical_cut_off_keeps_its_wording():
    fpg = np.repeat([110, 111], 20)
    factor = RiskFactor("fpg", "FPG", Kind.NUMBER, "mg/dL", cutoffs=(Threshold(110, strict=True),))
    cohort = make_cohort(200 - fpg, fpg > 110, {"fpg": fpg}, holdout=0, factors=[factor])
    tree, leaf, candidates = grown(cohort, Criterion.LOGRANK, 10)
    texts = [path_text(path) for path in paths(tree, candidates, leaf[::20])]
    assert texts == ["FPG ≤ 110 mg/dL", "FPG > 110 mg/dL"]


def test_thresholds_are_round_and_reach_the_tails():
    x = np.random.default_rng(0).normal(100, 15, 20_000)
    (thresholds,) = find_candidates(make_cohort(x, x > 0, {"x": x})).thresholds
    values = np.array([t.value for t in thresholds])
    assert 20 <= len(values) <= 32
    assert (values == values.round()).all()
    assert (x < values[0]).mean() < 0.01 and (x >= values[-1]).mean() < 0.01


def test_a_category_of_many_meaningless_levels_does_not_outbid_a_real_factor():
    rng, n = np.random.default_rng(0), 3000
    smoker, ward = rng.random(n) < 0.5, rng.integers(0, 200, n)
    onset = rng.exponential(20 * np.exp(-0.5 * smoker))
    factor = RiskFactor("ward", "Ward", Kind.CATEGORY, levels=tuple(map(str, range(200))))
    cohort = make_cohort(
        onset.clip(max=5), onset < 5, {"ward": ward, "smoker": smoker}, holdout=0, factors=[factor]
    )
    assert grown(cohort, Criterion.LOGRANK, 50)[0].factor[0] == 1
