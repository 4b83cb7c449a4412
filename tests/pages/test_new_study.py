"""The form, driven through its own callbacks and the edits that its own controls name."""

import json

import numpy as np
import pandas as pd
import pytest

from analytics.cohort.model import Kind
from analytics.intake.formats import read_table
from analytics.studies.spec import make_spec, spec_toml
from analytics.studies.store import Study
from components.pages import new_study, studies
from components.pages.new_study.state.draft import KEPT_TABLE
from tests.cohorts import real_file
from tests.dashboards import Dashboard, text_of, walk
from tests.mistakes import BASE, EVENTS, MISTAKES, PATIENTS
from tests.studies_on_disk import contents


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    return Dashboard(home=tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def no_stages(monkeypatch):
    monkeypatch.setattr("components.server.library.start_stages", lambda study: None)


def _labels(props):
    return [props, *(node for node in walk(props) if node.get("type") in ("Span", "Legend"))]


class Form:
    """Finds a control by its label, and sends what the page's script would."""

    def __init__(self, dashboard, address):
        self.dashboard, self.address, self.edits = dashboard, address, []
        self.reply = dashboard.page(address)

    @classmethod
    def of(cls, dashboard, content, name="cohort.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False).encode()
        token = dashboard.upload(content, name).json["token"]
        return cls(dashboard, dashboard.call(new_study.begin, token, "").goes_to)

    @property
    def search(self):
        return self.address.removeprefix("new")

    @property
    def text(self):
        return self.reply.text

    @property
    def panel(self):
        return text_of([s for s in self.reply.find("Section") if "form-summary" in s["className"]])

    def control(self, label, nth=0):
        found = [
            props
            for props in (node.get("props", {}) for node in walk(self.reply.drawn))
            if "data-edit" in props
            and label in (props.get("aria-label"), *map(text_of, _labels(props)))
        ]
        assert found, f"No {label!r} in: {self.text}"
        return found[nth]

    def send(self, edit):
        self.edits.append(edit)
        sent = {"tab": str(id(self)), "edits": self.edits}
        self.reply = self.dashboard.call(new_study.edit, sent, self.search)
        assert not self.reply.message
        return self

    def press(self, label, nth=0):
        assert not self.control(label, nth).get("disabled"), self.panel
        return self.send(json.loads(self.control(label, nth)["data-edit"]))

    def enter(self, label, value, nth=0):
        return self.send(json.loads(self.control(label, nth)["data-edit"]) | {"value": value})

    def choose(self, label, option, nth=0):
        options = [n["props"] for n in walk(self.control(label, nth)) if n.get("type") == "Option"]
        value = next(each["value"] for each in options if each["children"].startswith(option))
        return self.enter(label, json.loads(value), nth)

    def give(self, take, content, name="file.csv"):
        token = self.dashboard.upload(content, name).json["token"]
        reply = self.dashboard.call(take, token, self.search)
        assert not reply.message
        return Form(self.dashboard, reply.goes_to if "navigation" in reply.side else self.address)

    def start(self):
        key = self.press("Start").reply.goes_to.removeprefix("hierarchy?study=")
        return Study.open(self.dashboard.workspace.study(key))


def answer(form, key, value):
    """Press the button of the question's panel that gives this answer."""
    buttons = [json.loads(b["data-edit"]) for b in form.reply.find("Button") if "data-edit" in b]
    form.send(next(e for e in buttons if e.get("key", [""])[-1] == key and e["value"] == value))


@pytest.mark.parametrize("case", MISTAKES, ids=lambda case: case.name)
def test_a_mistake_is_met_in_the_form(dashboard, case):
    token = dashboard.upload(case.content).json["token"]
    begun = dashboard.call(new_study.begin, token, "")
    if begun.message:
        assert case.refused and all(phrase in begun.message for phrase in case.refused)
        assert not (dashboard.workspace.folder("uploads") / token).exists()
        return
    form = Form(dashboard, begun.goes_to)
    form = form.give(new_study.take_spec, spec_toml(make_spec(case.spec)).encode())
    if case.refused:
        assert all(phrase in form.panel for phrase in case.refused), form.panel
        assert form.control("Start")["disabled"]
        assert "navigation" not in form.send({"do": "start"}).reply.side
        if not case.asks:
            return
        answer(form, case.asks, case.answer)
    for phrase in case.told:
        # The table of columns names the column once, and then says "It ...".
        words = phrase.split('"', 2)
        assert phrase in form.text or (words[1] in form.text and f"It{words[2]}" in form.text)
    assert f"Patients {case.patients} " in form.panel and f"Events {case.events} " in form.panel
    assert ("too few to split" in form.panel) == (case.patients < 100)
    study = form.start()
    cohort = study.cohort()
    assert (len(cohort), cohort.outcome.event.sum()) == (case.patients, case.events)
    assert tuple(factor.name for factor in cohort.factors) == case.factors
    stored = [read_table(study.path / KEPT_TABLE).frame.to_csv(), repr(cohort)]
    stored += [file.read_text() for file in study.path.glob("*.json")]
    assert not [secret for secret in case.secret if secret in "".join(stored)]


def test_a_tidy_file_needs_one_press_and_its_upload_is_then_removed(dashboard):
    form = Form.of(dashboard, BASE, "ward 3.csv.gz")
    study = form.start()
    assert (study.name, len(study.cohort())) == ("ward 3", PATIENTS)
    assert "no longer here" in dashboard.page(form.address).text


def test_the_form_survives_a_reload_on_another_worker_and_no_edit_is_made_twice(dashboard):
    form = Form.of(dashboard, BASE).enter("bmi", False).press("Add an outcome")
    form.dashboard = Dashboard(home=dashboard.workspace.path)
    form.enter("Name of the study", "Renamed")
    again = Form(form.dashboard, form.address)
    assert "Outcome 2" in again.text and "Outcome 3" not in again.text
    study = again.press("Undo").start()
    assert (study.name, [f.name for f in study.cohort().factors]) == ("Renamed", ["age"])


def test_the_downloaded_spec_gives_the_same_study_on_the_command_line(dashboard, cutline, tmp_path):
    frame = BASE.assign(stage=np.arange(PATIENTS) % 3, score=BASE.age % 7 + BASE.bmi)
    form = Form.of(dashboard, frame).choose("Read stage as", "Category").press("Edit stage")
    form.enter("Name for 0 (134 rows)", "early")
    for part in ("Exclusion rules", "Risk factors of your own", "Risk scores to compare with"):
        form.press(part)
    form.enter("Score columns", ["score"]).press("Add a rule")
    assert "Give each exclusion rule a name" in form.panel
    form.enter("Name", "Young").choose("Column", "age").choose("Comparison", "is below")
    form.enter("Value", "40").press("Add a factor").enter("Name", "Heavy or old")
    form.choose("Column", "bmi").enter("Value", "30.5").press("Add a condition")
    form.choose("Column", "age", 1).enter("Value", "80", 1).choose("Applies when", "any")
    form.press("Settings").enter("Seed", "7").choose("Held-out patients", "20%")
    (link,) = form.reply.find("A")
    (tmp_path / "spec.toml").write_bytes(dashboard.client.get(link["href"]).data)
    frame.to_csv(tmp_path / "data.csv", index=False)
    study = form.start()
    options = ("--spec", tmp_path / "spec.toml", "--out", tmp_path / "cli", "--only", "hierarchy")
    assert cutline("fit", tmp_path / "data.csv", *options).code == 0
    other = Study.open(tmp_path / "cli")
    assert (other.spec, other.manifest.data_hash) == (study.spec, study.manifest.data_hash)
    cohort, kept = study.cohort(), frame[frame.age >= 40]
    assert np.array_equal(cohort.values["Heavy or old"], (kept.bmi >= 30.5) | (kept.age >= 80))
    stage = next(factor for factor in cohort.factors if factor.name == "stage")
    assert (stage.kind, stage.levels[0]) == (Kind.CATEGORY, "early")
    assert (cohort.scores, study.spec.seed, study.spec.holdout) == (("score",), 7, 0.2)


def test_a_unit_of_time_that_the_file_does_not_give_is_asked_for(dashboard):
    assert "Which unit" not in Form.of(dashboard, BASE).panel
    form = Form.of(dashboard, BASE.rename(columns={"days": "time"}))
    assert "Which unit is it?" in form.panel and not form.control("Start")["disabled"]
    assert "Which unit" not in form.press("Weeks").panel
    assert form.start().cohort().time_unit == "weeks"


def test_deaths_are_asked_about_and_compete(dashboard):
    status = BASE.event.mask((BASE.event == 0) & (BASE.index % 5 == 0), 2)
    form = Form.of(dashboard, BASE.assign(event=status))
    answer(form, "event_value", ["1"])
    form.choose("Are deaths before the event recorded?", "Yes: event is 2")
    assert np.array_equal(form.start().cohort().outcome.status, status)


def test_an_answer_about_one_event_column_is_not_carried_to_the_next(dashboard):
    form = Form.of(dashboard, BASE.assign(event=BASE.event + 1, state=2 - BASE.event))
    answer(form, "event_value", ["2"])
    assert "Which is the event?" in form.choose("Event", "state").panel


def test_a_second_outcome_can_be_in_another_unit(dashboard):
    form = Form.of(dashboard, BASE.assign(span=BASE.days / 365.25 + 1, died=BASE.index % 2))
    form.choose("Follow-up time", "days").choose("Event", "event").choose("Unit of time", "days")
    form.press("Add an outcome").choose("Follow-up time", "span", 1).choose("Event", "died", 1)
    first, second = form.choose("Unit of time", "years", 1).start().cohort().outcomes
    assert np.allclose(second.time, first.time + 365.25)


def test_an_outcome_comes_from_a_table_of_codes(dashboard):
    people = BASE[["age", "bmi"]].assign(id=BASE.index + 1, entry="2010-01-01")
    codes = (
        "pid,icd,when\n1,I21.9,2011-01-01\n2,I10,2011-01-01\n3,E11,2012-01-01\n4,I63,2009-01-01\n"
    )
    form = Form.of(dashboard, people).press("Diagnosis codes").choose("Start of follow-up", "entry")
    assert "year, month and day" in form.enter("Last day of the study", "31/12/15").panel
    assert "Upload the table" in form.enter("Last day of the study", "2015-12-31").panel
    form = form.give(new_study.take_codes, codes.encode())
    form.choose("Patient id in the codes", "pid").choose("ICD-10 code", "icd")
    form.choose("Date of the code", "when").enter("Codes of your own", "E10 - E11")
    uploads = set(dashboard.workspace.folder("uploads").iterdir())
    outcome = form.start().cohort().outcome
    assert outcome.time[outcome.event].tolist() == [365, 730]
    assert len(uploads - set(dashboard.workspace.folder("uploads").iterdir())) == 2


def test_a_wrong_setting_is_named_and_nothing_else_is_lost(dashboard):
    form = Form.of(dashboard, BASE).enter("bmi", False).press("Settings")
    form.enter("Fewest training patients in a cluster", "1,000")
    assert "Fewest training patients in a cluster: it should be a whole number" in form.panel
    form.enter("Fewest training patients in a cluster", "20").press("Edit age")
    assert (
        form.choose("Clinical role", "Smoking")
        .choose("Read age as", "Yes")
        .control("Start")["disabled"]
    )
    study = form.press("Undo").press("Undo").start()
    assert (study.spec.hierarchy.min_size, study.spec.exclude) == (20, ("bmi",))


def test_a_wrong_last_day_is_named_as_the_form_names_it_and_a_future_one_is_asked(dashboard):
    onset = np.where(BASE.event, "2012-01-01", None)
    form = Form.of(dashboard, BASE[["age", "bmi"]].assign(entry="2010-01-01", onset=onset))
    panel = form.enter("Last day of the study", "2015-02-30").panel
    assert "Last day of the study: it should be a real date" in panel and "study_end" not in panel
    panel = form.enter("Last day of the study", "2215-12-31").panel
    assert "is in the future" in panel and "--" not in panel
    assert f"Events {EVENTS} " in form.enter("When did the study end?", "2015-12-31").panel


def test_an_outcome_is_the_first_of_two_among_only_some_patients(dashboard):
    died = BASE.index % 4 == 0
    form = Form.of(dashboard, BASE.assign(seen=BASE.days + 50 * BASE.event, died=died))
    form.choose("Follow-up time", "days").choose("Event", "event").press("First of several")
    form.choose("Follow-up time", "seen", 1).choose("Event", "died", 1)
    form.press("Only these patients").press("Add a condition").choose("Column", "age")
    cohort, kept = form.enter("Value", "50").start().cohort(), BASE.age >= 50
    assert np.array_equal(cohort.outcome.event, ((BASE.event == 1) | died)[kept])
    assert np.array_equal(cohort.outcome.time, BASE.days[kept])
    assert [factor.name for factor in cohort.factors] == ["age", "bmi"]


def test_a_number_is_cut_into_bands(dashboard):
    form = Form.of(dashboard, BASE).press("Edit age").enter("Cut into bands at", "65 45")
    assert "Cut into bands at: the numbers must ascend" in form.panel
    cohort = form.enter("Cut into bands at", "45, > 65").start().cohort()
    bmi, age = cohort.factors
    assert (bmi.name, age.levels) == ("bmi", ("< 45 years", "45 to 65 years", "> 65 years"))
    assert np.array_equal(cohort.values[age.name], 1 * (BASE.age >= 45) + (BASE.age > 65))


def test_the_id_is_stored_alike_by_the_terminal_the_form_and_a_refit(dashboard, cutline, tmp_path):
    frame = BASE.assign(patient_id=BASE.index + 7000)
    frame.to_csv(tmp_path / "data.csv", index=False)
    flags = ("--time", "days", "--event", "event", "--only", "hierarchy")
    done = cutline("fit", tmp_path / "data.csv", "--out", tmp_path / "cli", *flags)
    assert "is the patient id, and is stored" in done.err
    study = Form.of(dashboard, frame).start()
    pressed = dashboard.call(studies.act, 1, id={"study": study.path.name, "action": "refit"})
    for each in (Study.open(tmp_path / "cli"), study, Form(dashboard, pressed.goes_to).start()):
        assert list(each.cohort().ids) == list(frame.patient_id.astype(str))


def test_a_corrected_file_takes_the_place_of_the_first_with_the_choices_kept(dashboard):
    first = Form.of(dashboard, BASE.assign(days=-BASE.days)).enter("bmi", False)
    form = first.give(new_study.take_replacement, BASE.to_csv(index=False).encode())
    assert form.start().spec.exclude == ("bmi",)
    assert "no longer here" in dashboard.page(first.address).text


def test_a_refit_makes_a_new_study_from_a_copy_without_unticked_columns(dashboard):
    frame = BASE.assign(code=[f"K{row % 9}" for row in BASE.index], seen="2020-02-20")
    study = Form.of(dashboard, frame).enter("code", False).start()
    assert read_table(study.path / KEPT_TABLE).frame[["code", "seen"]].isna().all(axis=None)
    before = contents(study.path)
    pressed = dashboard.call(studies.act, 1, id={"study": study.path.name, "action": "refit"})
    form = Form(dashboard, pressed.goes_to).press("Settings").choose("Split rule", "Log-rank")
    refit = form.start()
    assert (refit.name, refit.spec.hierarchy.criterion) == ("cohort (refit)", "logrank")
    assert refit.manifest.data_hash == study.manifest.data_hash
    assert contents(study.path) == before


def test_a_study_without_a_copy_is_refitted_from_its_file(dashboard):
    study = Form.of(dashboard, BASE).enter("bmi", False).start()
    (study.path / KEPT_TABLE).unlink()
    pressed = dashboard.call(studies.act, 1, id={"study": study.path.name, "action": "refit"})
    assert "Choose the file again" in dashboard.page(pressed.goes_to).text
    token = dashboard.upload(BASE.to_csv(index=False)).json["token"]
    begun = dashboard.call(new_study.begin, token, pressed.goes_to.removeprefix("new"))
    assert Form(dashboard, begun.goes_to).start().spec == study.spec


def test_another_sheet_of_a_workbook_can_be_chosen(dashboard, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        BASE.to_excel(book, sheet_name="All", index=False)
        BASE.head(200).to_excel(book, sheet_name="Half", index=False)
    form = Form.of(dashboard, (tmp_path / "book.xlsx").read_bytes(), "book.xlsx")
    assert len(form.choose("Sheet", "Half").start().cohort()) == 200


def test_five_hundred_columns_are_shown_a_page_at_a_time(dashboard):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(PATIENTS, 500))).add_prefix("x")
    form = Form.of(dashboard, pd.concat([BASE, noise.round(2)], axis=1))
    assert len(form.reply.find("Tr")) < 70 and "1–60 of 504" in form.text
    form.press("Untick all").enter("Find a column", "x499").enter("x499", True)
    study = form.start()
    assert [factor.name for factor in study.cohort().factors] == ["x499"]
    assert study.intake().follow_up[0].events == EVENTS


def test_the_table_1_preset_is_switched_on_and_off_again(dashboard):
    form = Form.of(dashboard, real_file("nhanes_diabetes.csv").read_bytes())
    form.press("Diabetes risk factors (Table 1)").enter("Use the Table 1 factors", True)
    assert "Not available from this file" in form.enter("Obese", False).text
    form.enter("Use the Table 1 factors", False)
    assert "Patients 7,806" in form.panel and "Obese" not in form.text
