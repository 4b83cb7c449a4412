import numpy as np
import pandas as pd
import pytest

from analytics.apply.new_files import read_patients
from analytics.apply.second_file import read_external
from analytics.cohort.model import UNSEEN, Kind, RiskFactor
from analytics.errors import UserError
from analytics.intake.formats import Table, read_table
from analytics.intake.questions import Question
from analytics.intake.summary import _baseline
from analytics.studies.creation import assemble_table, create_study
from analytics.studies.spec import make_spec, with_value
from components.pages.new_study.state.survey import keep_table, propose, survey
from tests.mistakes import BASE, MISTAKES

_RNG = np.random.default_rng(8)
FRAME = BASE.assign(
    id=[f"P{row}" for row in BASE.index],
    fpg=_RNG.normal(5.4, 0.5, len(BASE)).round(2),
    crp=_RNG.uniform(1, 9, len(BASE)).round(1),
    ward=_RNG.choice(["A", "B", "C"], len(BASE)),
    male=_RNG.integers(0, 2, len(BASE)),
)
TIMED = {"time": "days", "event": "event"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = make_spec(TIMED | {"table1": {}, "include": ["fpg", "crp", "ward"]})
    return create_study(tmp_path_factory.mktemp("intake") / "study", "Trial", Table(FRAME), spec)


def test_the_studys_own_file_gives_its_own_values(study):
    patients = read_patients(study, Table(FRAME.drop(columns=["days", "event"])))
    assert list(patients.ids) == FRAME.id.tolist()
    assert list(patients.values) == [factor.name for factor in study.cohort().factors]
    for name, values in patients.values.items():
        np.testing.assert_array_equal(values, study.cohort().values[name])


def test_the_id_of_a_new_file_is_found_in_any_capitals(study):
    patients = read_patients(study, Table(FRAME.rename(columns={"id": "ID"})))
    assert list(patients.ids) == FRAME.id.tolist()


def test_a_guessed_id_is_stored_unless_it_could_identify_people(study):
    assert list(study.cohort().ids) == FRAME.id.tolist()
    assert assemble_table(Table(FRAME), make_spec(TIMED | {"store_id": False})).cohort.ids is None
    names = [f"Ann {chr(65 + row % 20)}{chr(97 + row // 20)}" for row in BASE.index]
    for name, values in (("mrn", FRAME.id), ("patient", names)):
        table = Table(BASE.assign(**{name: values}))
        found = assemble_table(table, make_spec(TIMED))
        assert found.cohort.ids is None and f'--id "{name}"' in str(found.open_questions[0])
        assert list(assemble_table(table, make_spec(TIMED | {"id": name})).cohort.ids) == list(
            values
        )


def test_a_file_of_one_row_needs_only_the_columns_asked_for(study, tmp_path):
    (tmp_path / "one.csv").write_text("FPG;Ward;male\n6,2;Z;yes\n")
    needed = ["table1.fpg_high", "ward", "table1.men"]
    values = read_patients(study, read_table(tmp_path / "one.csv"), needed).values
    assert [values[name].tolist() for name in needed] == [[1], [UNSEEN], [1]]


def test_no_row_of_a_new_file_is_dropped(study):
    new = Table(pd.DataFrame({"fpg": [5.0, None, 0, 6.5]}))
    patients = read_patients(study, new, ["table1.fpg_high"])
    np.testing.assert_array_equal(patients.values["table1.fpg_high"], [0, np.nan, np.nan, 1])
    assert not patients.unreadable["fpg"].any()


@pytest.mark.parametrize(
    ("frame", "phrase"),
    [
        (FRAME.rename(columns={"crp": "crpp"}), 'no column "crp". Did you mean "crpp"'),
        (FRAME.assign(fpg=FRAME.fpg * 18), "look like mg/dL"),
        (FRAME.assign(fpg=99).head(1), "look like mg/dL"),
        (FRAME.assign(crp=FRAME.crp * 10), '"crp" seems to be in another unit'),
        (FRAME.assign(age=FRAME.age * 365), '"age" seems to be in another unit'),
        (FRAME.assign(male=FRAME.male + 1), '"male" holds "2"'),
        (FRAME.assign(crp="<5"), '"<5"'),
    ],
)
def test_a_new_file_that_differs_plainly_is_refused(study, frame, phrase):
    with pytest.raises(UserError, match=phrase):
        read_patients(study, Table(frame))


def test_one_extreme_patient_is_not_another_unit(study):
    values = read_patients(study, Table(FRAME.head(1).assign(fpg=19.0, crp=200.0))).values
    assert (values["fpg"][0], values["crp"][0]) == (19, 200)


def test_a_second_cohort_is_matched_by_role_and_converted(study):
    other = pd.DataFrame(
        {
            "Glucose, mg/dL": [99, 111, 110],
            "Gender": [2, 1, 2],
            "height": [200, 150, 100],
            "weight": [100, 90, 30],
            "Age (years)": [40, 50, 70],
            "months": [12, 24, 6],
            "dm": [0, 1, 0],
        }
    )
    columns = {"Glucose, mg/dL": {"role": "fpg"}, "Gender": {"men": 1}}
    spec = make_spec({"time": "months", "event": "dm", "columns": columns})
    with pytest.raises(UserError, match='"crp"'):
        read_external(study, Table(other), spec)
    external = read_external(study, Table(other), spec, needed=["fpg", "table1.obese"])
    values = external.cohort.values
    np.testing.assert_allclose(values["fpg"], [5.5, 111 / 18, 110 / 18])
    assert values["table1.fpg_high"].tolist() == [0, 1, 0]
    assert values["table1.men"].tolist() == [0, 1, 0]
    assert values["table1.obese"].tolist() == [0, 1, 1]
    assert np.isnan(values["crp"]).all()
    assert external.cohort.outcome.time.tolist() == [365.25, 730.5, 182.625]
    assert {match.column for match in external.matches if not match.found} == {"crp", "ward"}


def test_the_baseline_table_agrees_with_pandas(study):
    rows = {row.variable.name: row for row in study.intake().baseline}
    with_event = FRAME[FRAME.event == 1]
    assert rows["crp"].with_event.quartiles == pytest.approx(
        with_event.crp.quantile([0.25, 0.5, 0.75]).tolist(), rel=1e-12
    )
    assert list(rows["ward"].everyone.counts) == FRAME.ward.value_counts().sort_index().tolist()
    assert rows["table1.men"].with_event.counts == (with_event.male.sum(),)


def test_the_event_rate_is_events_over_person_years(study):
    rate = study.intake().follow_up[0].rate("days")[0]
    assert rate == pytest.approx(1000 * FRAME.event.sum() / (FRAME.days.sum() / 365.25), rel=1e-12)


@pytest.mark.parametrize("case", [case for case in MISTAKES if case.asks], ids=lambda c: c.name)
def test_a_question_carries_the_choice_that_settles_it(case, tmp_path):
    (tmp_path / "data.csv").write_bytes(case.content)
    table, spec = read_table(tmp_path / "data.csv"), make_spec(case.spec)
    assert len(survey(table, spec)) == len(case.frame.columns)
    with pytest.raises(Question) as asked:
        assemble_table(table, spec)
    question = asked.value
    assert question.key[-1] == case.asks
    assert "--" not in question.problem + question.ask
    offered = [[choice.value] if question.several else choice.value for choice in question.choices]
    assert case.answer in offered
    settled = assemble_table(table, with_value(spec, question.key, case.answer)).cohort
    assert (len(settled), settled.outcome.event.sum()) == (case.patients, case.events)


def test_the_survey_shows_each_guess_and_the_spec_changes_it():
    table = Table(FRAME.assign(site=BASE.index % 3, stage=BASE.index % 4, psu=BASE.index % 5))
    first = propose(table)
    guesses = survey(table, first)
    assert first.outcomes[0].columns == ("days", "event")
    assert guesses["id"].left_out.why.endswith("and is stored")
    assert (guesses["site"].kind, guesses["stage"].kind) == (Kind.CATEGORY, Kind.NUMBER)
    assert (guesses["fpg"].role, guesses["fpg"].unit) == ("fpg", "mmol/L")
    assert guesses["stage"].values[0].label == "0 (100 rows)"
    assert guesses["psu"].left_out.reason == "design"
    spec = with_value(first, ("columns", "stage", "levels"), {"0": "early", "1": "early"})
    cohort = assemble_table(table, with_value(spec, ("include",), "psu")).cohort
    factors = {f.name: f for f in cohort.factors}
    assert (factors["stage"].levels, "psu" in factors) == (("early", "2", "3"), True)


def test_the_copy_for_refits_has_no_identifiers_and_gives_the_same_study(tmp_path):
    private = {"surname": "Private", "mrn": BASE.index + 5000, "dob": "1950-01-01"}
    table = Table(FRAME.assign(**private), {"crp": "C-reactive protein"})
    spec = make_spec(TIMED | {"id": "id", "exclude": ["surname"]})
    assert keep_table(tmp_path / "kept", table, spec) == ("surname", "mrn", "dob")
    kept = read_table(tmp_path / "kept")
    assert list(kept.frame.dropna(axis=1, how="all")) == list(FRAME)
    first, second = (create_study(tmp_path / n, n, t, spec) for n, t in (("a", table), ("b", kept)))
    assert first.manifest.data_hash == second.manifest.data_hash
    assert first.cohort().factors == second.cohort().factors


def test_a_pair_of_codes_that_has_shifted_is_refused(tmp_path):
    frame = BASE.assign(sex=1 + BASE.index % 2)
    study = create_study(tmp_path / "study", "Trial", Table(frame), make_spec(TIMED))
    with pytest.raises(UserError, match='"sex" holds "0"'):
        read_patients(study, Table(frame.assign(sex=frame.sex - 1)))


def test_each_groups_quartiles_are_numpys_with_ties_gaps_and_empty_groups():
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 25, 500):
        values = np.where(rng.random(size) < 0.2, np.nan, rng.integers(0, 6, size))
        event = rng.random(size) < rng.random()
        row = _baseline(RiskFactor("x", "x", Kind.NUMBER), True, values, event)
        found = row.everyone, row.with_event, row.without_event
        for spread, group in zip(found, (values, values[event], values[~event]), strict=True):
            known = group[~np.isnan(group)]
            expected = np.quantile(known, [0.25, 0.5, 0.75]).tolist() if len(known) else []
            assert (spread.known, list(spread.quartiles)) == (len(known), pytest.approx(expected))
