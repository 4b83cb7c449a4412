import gzip

import pandas as pd
import pytest

from analytics.intake import limits
from analytics.studies.options import split_names
from analytics.studies.store import Study
from tests.mistakes import BASE, EVENTS, MISTAKES

TIMED = ("--time", "days", "--event", "event")


@pytest.fixture
def fit(cutline, tmp_path, monkeypatch):
    # These tests are about reading, to which further repeats add only time.
    monkeypatch.setattr("analytics.cohort.parts.MOST_REPEATS", 1)

    def call(*flags, frame=BASE):
        frame.to_csv(tmp_path / "data.csv", index=False)
        out = ("--out", tmp_path / "study", "--only", "hierarchy")
        return cutline("fit", tmp_path / "data.csv", *out, *flags)

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stored_text(folder):
    tables = [pd.read_parquet(path).to_csv() for path in folder.glob("*.parquet")]
    return "".join(tables + [path.read_text() for path in folder.glob("*.json")])


@pytest.mark.parametrize("case", MISTAKES, ids=lambda case: case.name)
def test_a_common_mistake_is_refused_or_read_rightly(fit, tmp_path, case):
    done = fit(*case.arguments, frame=case.frame)
    assert done.out == ""
    assert [phrase for phrase in case.refused + case.told if phrase not in done.err] == []
    if case.refused:
        assert done.code == 1
        assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
        return
    assert done.code == 0, done.err
    cohort = Study.open(tmp_path / "study").cohort()
    assert (len(cohort), cohort.outcome.event.sum()) == (case.patients, case.events)
    assert tuple(factor.name for factor in cohort.factors) == case.factors
    assert [text for text in case.secret if text in stored_text(tmp_path / "study")] == []


def test_too_few_patients_make_one_cluster_with_the_reason(fit, cutline, tmp_path):
    fit(*TIMED, "--holdout", 0.3, frame=BASE.head(40))
    done = cutline("clusters", tmp_path / "study", "--format", "json")
    assert len(done.json["clusters"]) == 1
    assert "at least 15" in done.err


def test_a_file_past_two_gigabytes_is_refused_unread(cutline, tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    done = cutline("fit", tmp_path / "big.csv", "--out", tmp_path / "study", *TIMED)
    assert (done.code, "more than 2 GB" in done.err) == (1, True)


def test_a_small_archive_of_too_many_rows_is_refused(cutline, tmp_path):
    rows = b"days,event\n" + b"1,0\n" * (limits.MAX_ROWS + 1)
    (tmp_path / "long.csv.gz").write_bytes(gzip.compress(rows, 1))
    done = cutline("fit", tmp_path / "long.csv.gz", "--out", tmp_path / "study", *TIMED)
    assert (done.code, "more than 10,000,000 rows" in done.err) == (1, True)


def test_the_size_limit_counts_unpacked_bytes(cutline, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(b"days,event\n" + b"1,0\n" * 20_000))
    done = cutline("fit", tmp_path / "packed.gz", "--out", tmp_path / "study", *TIMED)
    assert (done.code, "GB of data" in done.err) == (1, True)


def test_flags_overrule_the_spec(fit, tmp_path):
    (tmp_path / "spec.toml").write_text('time = "days"\nevent = "event"\nseed = 4\nholdout = 0.5')
    flags = ("--holdout", "0", "--min-size", "60", "--criterion", "logrank", "--horizon", "500")
    assert fit("--spec", tmp_path / "spec.toml", *flags, "--time-unit", "Week").code == 0
    study = Study.open(tmp_path / "study")
    spec = study.spec
    assert (spec.seed, spec.horizon, spec.hierarchy.min_size) == (4, 500, 60)
    assert (study.cohort().held_out.sum(), study.cohort().time_unit) == (0, "weeks")


def test_codes_are_found_beside_the_spec(fit, tmp_path):
    frame = BASE[["age", "bmi"]].assign(id=BASE.index, seen="2010-01-01")
    coded = pd.DataFrame({"who": BASE.index[BASE.event == 1], "icd": "I21.9", "on": "2012-01-01"})
    coded.to_csv(tmp_path / "codes.csv", index=False)
    (tmp_path / "spec.toml").write_text(
        'start = "seen"\nstudy_end = 2015-01-01\n'
        'codes = { file = "codes.csv", id = "who", code = "icd", date = "on", preset = "cvd" }'
    )
    assert (
        f"{EVENTS} events (Cardiovascular" in fit("--spec", tmp_path / "spec.toml", frame=frame).err
    )


def test_a_name_may_hold_commas():
    known = ["Age, yrs", "Age", "Sex, 1:Men, 2:Women"]
    given = ["Age, yrs,Sex, 1:Men, 2:Women, Age", "typo"]
    assert split_names(given, known) == ["Age, yrs", "Sex, 1:Men, 2:Women", "Age", "typo"]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (("--time", "days"), "--time and --event"),
        ((*TIMED, "--holdout", "1"), "holdout: it should be less than 1"),
        ((*TIMED, "--holdout", "0.2", "--validation-column", "bmi"), "not both"),
        ((*TIMED, "--validation-column", "bmi"), "must hold 1 for a held-out patient"),
        ((*TIMED, "--horizon", "0.001"), "no event before it"),
        ((*TIMED, "--features", "age,days"), "cannot be a risk factor too"),
        ((*TIMED, "--exclude", "age,bmi"), "No column is left"),
        ((*TIMED, "--kmeans-variables", "agee"), 'Did you mean "age"'),
        ((*TIMED, "--event-value", "7"), "no events"),
        (("--spec", "absent.toml"), "cannot be opened"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_study_as_it_was(fit, tmp_path, flags, phrase):
    fit(*TIMED)
    before = contents(tmp_path / "study")
    done = fit(*flags)
    assert (done.code, phrase in done.err) == (1, True), done.err
    assert contents(tmp_path / "study") == before


def test_an_interrupted_fit_leaves_the_earlier_study_as_it_was(fit, tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    fit(*TIMED)
    before = contents(tmp_path / "study")
    monkeypatch.setattr("analytics.hierarchy.stage.fit_hierarchy", interrupt)
    assert fit(*TIMED, "--seed", "9").code != 0
    assert contents(tmp_path / "study") == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "study"]


def test_a_refit_sets_old_results_aside_and_keeps_other_files(fit, tmp_path):
    fit(*TIMED)
    Study.open(tmp_path / "study").write("kmeans", {"stale": 1})
    (tmp_path / "study" / "report.html").write_text("mine")
    done = fit(*TIMED, "--seed", "9")
    (copy,) = (tmp_path / "study" / "earlier").iterdir()
    assert (done.code, str(copy) in done.err, Study.open(copy).has("kmeans")) == (0, True, True)
    study = Study.open(tmp_path / "study")
    assert (study.spec.seed, study.has("kmeans")) == (9, False)
    assert (study.path / "report.html").read_text() == "mine"


def test_a_folder_that_is_no_study_is_never_overwritten(fit, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "manifest.json").write_text('{"name": "a web app"}')
    done = fit(*TIMED)
    assert (done.code, "is not a study" in done.err) == (1, True)
    assert contents(tmp_path / "study") == {"manifest.json": b'{"name": "a web app"}'}


def test_an_empty_folder_is_filled_in_place_and_a_killed_fits_draft_removed(fit, tmp_path):
    (tmp_path / "study" / ".study.draft-12345678").mkdir(parents=True)
    folder = (tmp_path / "study").stat().st_ino
    assert fit(*TIMED).code == 0
    assert Study.open(tmp_path / "study").has("hierarchy")
    assert (tmp_path / "study").stat().st_ino == folder
    assert not list((tmp_path / "study").glob(".*"))


def test_levels_among_numbers_are_read_by_the_flag_that_the_message_names(fit, tmp_path):
    frame = BASE.assign(kind=["1", "2", "3", "4", "5", "6", "7", "mixed"] * 50)
    assert '--categories "kind"' in fit(*TIMED, frame=frame).err
    assert fit(*TIMED, "--categories", "kind", frame=frame).code == 0
    assert Study.open(tmp_path / "study").cohort().factors[-1].levels == (*"1234567", "mixed")
