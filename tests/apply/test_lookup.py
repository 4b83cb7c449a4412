import numpy as np
import pytest

from analytics.apply.lookup import place, read_measurement
from analytics.apply.ranges import cohort_ranges
from analytics.apply.scoring import score_table
from analytics.cohort.model import UNSEEN
from analytics.errors import UserError
from analytics.intake.expressions import evaluate
from analytics.intake.reading.table import Table
from components.text.risks import in_100
from tests.clinics import clinic_frame, fitted, measurements, opened


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("lookup") / "study", clinic_frame())


def walk(study, values, **view):
    return place(
        opened(study, **view), study.intake().recipe, cohort_ranges(study.cohort()), values
    )


@pytest.mark.parametrize("spec", [{}, {"table1": {}}])
def test_answering_only_what_is_asked_ends_where_predict_does(tmp_path, spec):
    study, frame = fitted(tmp_path / "study", clinic_frame(), **spec), clinic_frame(40, 3).dropna()
    expected = score_table(opened(study, clusters=15), Table(frame)).frame["cluster"]
    for (_, row), cluster in zip(frame.iterrows(), expected, strict=True):
        known, given = measurements(study, row), {}
        while not (placement := walk(study, given, clusters=15)).placed:
            given[placement.deciding[0]] = known[placement.deciding[0]]
        assert placement.node == cluster
        assert set(placement.asked) == set(given) < set(known)


def test_the_values_of_a_short_rule_give_its_class_and_nothing_more_is_asked(study):
    cut, frame = opened(study, clusters=25, classes=3), clinic_frame(150, 3).dropna()
    candidates, recipe, short = cut.stage.candidates, study.intake().recipe, 0
    expected = score_table(cut, Table(frame)).frame["class"]
    for (_, row), number in zip(frame.iterrows(), expected, strict=True):
        known = measurements(study, row)
        columns = {name: np.array([value]) for name, value in known.items()}
        values = {f.name: evaluate(recipe.expression(f.name), columns) for f in candidates.factors}
        bins = candidates.bins(values, 1)[0]
        group = [each.id for each in cut.grouping.groups].index(number)
        for rule in cut.grouping.rules[group]:
            if all(step.allowed[bins[step.factor]] for step in rule):
                needed = recipe.sources_of(candidates.factors[step.factor].name for step in rule)
                given = {source.name: known[source.name] for source in needed}
                placement = place(cut, recipe, {}, given)
                assert placement.group == group and set(placement.asked) <= set(given)
                short += cut.grouping.of_node[placement.node] < 0
        for lacking in known:
            assert place(cut, recipe, {}, known | {lacking: np.nan}).group in (group, -1)
    assert short > 5


def test_an_unknown_value_stops_the_patient_even_where_training_lacked_it_too(study):
    lacking = Table(clinic_frame(1).assign(fpg=np.nan))
    followed = score_table(opened(study, clusters=2), lacking).frame
    assert followed["cluster"].notna().all()
    placement = walk(study, {"fpg": np.nan, "smoker": 0}, clusters=2)
    assert (placement.placed, placement.node, placement.deciding) == (False, 0, ("fpg",))


def test_a_level_that_training_lacked_stops_the_patient(tmp_path):
    study = fitted(tmp_path / "study", clinic_frame(), features=["region"])
    placement = walk(study, {"region": UNSEEN}, clusters=2)
    assert (placement.placed, placement.asked, placement.deciding) == (False, ("region",), ())


def test_a_value_ten_times_off_stops_the_patient_as_it_stops_a_row(study):
    placement = walk(study, {"fpg": 55.0}, clusters=2)
    assert (placement.placed, placement.node, placement.deciding) == (False, 0, ())


def test_a_derived_factor_asks_for_its_parts_until_one_settles_it(tmp_path):
    either = [
        {"column": "fpg", "operator": ">=", "value": 5.8},
        {"column": "sbp", "operator": "missing"},
    ]
    factors = [{"name": "Flag", "any": either}]
    study = fitted(tmp_path / "study", clinic_frame(), factors=factors, features=["Flag"])
    assert walk(study, {}, clusters=2).deciding == ("fpg", "sbp")
    assert walk(study, {"fpg": 5.0}, clusters=2).deciding == ("sbp",)
    assert walk(study, {"fpg": 5.0, "sbp": 120}, clusters=2).factors == {"Flag": 0}
    high = walk(study, {"fpg": 6.0}, clusters=2)
    assert (high.placed, high.asked, high.factors) == (True, ("fpg",), {"Flag": 1})


@pytest.mark.parametrize(
    ("column", "text", "unit", "value"),
    [
        ("fpg", " 5,6 ", "mmol/L", 5.6),
        ("fpg", "126", "mg/dL", 7.0),
        ("height", "1.15", "m", 115.0),
        ("weight", "200", "lb", 90.718474),
        ("creatinine", "88.4", "µmol/L", 1.0),
    ],
)
def test_a_measurement_is_read_in_either_unit(study, column, text, unit, value):
    source = study.intake().recipe.sources[column]
    assert read_measurement(source, text, unit) == value


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("high", "mmol/L", "Type a number"),
        ("nan", "mmol/L", "Type a number"),
        ("5.6", "kg", "Type a number"),
        ("1,200", "mg/dL", "thousands"),
        ("5.6", "mg/dL", "must be from 10 to 2700 mg/dL"),
    ],
)
def test_a_doubtful_measurement_is_refused(study, text, unit, message):
    with pytest.raises(UserError, match=message):
        read_measurement(study.intake().recipe.sources["fpg"], text, unit)


def test_a_risk_never_reads_as_none_or_all_in_100():
    texts = [in_100(risk) for risk in (0.004, 0.014, 0.626, 0.996)]
    assert texts == ["fewer than 1 in 100", "1 in 100", "63 in 100", "more than 99 in 100"]
