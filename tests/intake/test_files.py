import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from analytics.errors import UserError
from analytics.intake.formats import read_table
from analytics.intake.questions import Question
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec

CLEAN = (
    "id,city,dose,days,event\n"
    "007,Zürich,1.5,1200,1\n008,Malmö,,30,0\n009,Zürich,2.25,45,1\n010,Malmö,0.125,8,0\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(
    {
        "id": ["007", "008", "009", "010"],
        "city": ["Zürich", "Malmö", "Zürich", "Malmö"],
        "dose": [1.5, np.nan, 2.25, 0.125],
        "days": [1200, 30, 45, 8],
        "event": [1, 0, 1, 0],
    }
)
SPEC = make_spec({"time": "days", "event": "event", "id": "id", "holdout": 0})

SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title rows": "Clinic export, spring\n\n" + CLEAN,
    "padded title rows": "Clinic export,,,,\n,,,,\n" + CLEAN,
    "excel's sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n009", "\n\n,,,,\n009") + "\n,,,,\n",
    "a footnote": CLEAN + "\nSource: the clinic\n",
    "a total": CLEAN + "Total,,3.875,1283,2\n",
    "a repeated header": CLEAN.replace("009", "id,city,dose,days,event\n009"),
    "a row of units": CLEAN.replace("007", ",,mg/dL,days,\n007"),
    "a row of other units": CLEAN.replace("007", ",,mm,,\n007"),
    "a zero byte after a word": CLEAN.replace("Zürich,2", "Zürich\0,2"),
    "units in cells": CLEAN.replace(".5,", ".5 kg,").replace("25,", "25 kg,"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("Malmö", '"Malmö"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "capital names": CLEAN.replace("id,", "ID,").replace("days,event", " Days ,EVENT"),
    "no last line end": CLEAN.rstrip(),
    **{f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("NA", ".", "#N/A", "-")},
}


def saved(tmp_path, content, name="data.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def assert_is_the_sample(table):
    cohort = assemble_table(table, SPEC).cohort
    assert list(cohort.ids) == ["007", "008", "009", "010"]
    assert cohort.outcome.time.tolist() == [1200, 30, 45, 8]
    assert cohort.outcome.status.tolist() == [1, 0, 1, 0]
    assert [factor.levels for factor in cohort.factors] == [("Malmö", "Zürich"), ()]
    np.testing.assert_array_equal(cohort.values["dose"], [1.5, np.nan, 2.25, 0.125])


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_reads_the_same_however_it_was_saved(tmp_path, form):
    assert_is_the_sample(read_table(saved(tmp_path, SAVED_AS[form])))


def test_commas_in_the_names_of_a_semicolon_file_are_no_separators(tmp_path):
    content = "Weight, kg;Height, cm;Time, days\n70,5;170,2;3,5\n80,1;180,4;4,5\n"
    frame = read_table(saved(tmp_path, content)).frame
    assert frame["Weight, kg"].tolist() == [70.5, 80.1]


def test_short_rows_keep_their_place(tmp_path):
    table = read_table(saved(tmp_path, 'a,NA,c\n1,2,"x\ny"\n3\n\n4,5,z\n6,7\n8,9,w\n'))
    np.testing.assert_array_equal(table.frame["NA"], [2, np.nan, np.nan, 5, 7, 9])
    assert "2 rows had fewer cells" in table.notes[0]


@pytest.mark.parametrize(
    "write",
    [
        FRAME.to_parquet,
        lambda path: pyreadstat.write_sav(FRAME, path),
        lambda path: pyreadstat.write_dta(FRAME, path),
        lambda path: pyreadstat.write_xport(FRAME, path),
    ],
    ids=["parquet", "spss", "stata", "sas transport"],
)
def test_a_format_is_known_by_its_content(tmp_path, write):
    write(str(tmp_path / "upload"))
    assert_is_the_sample(read_table(tmp_path / "upload"))


def test_a_workbook_is_read_past_its_cover_and_title(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Patients", index=False, startrow=3, startcol=1)
        book.sheets["Patients"].write(1, 1, "Spring")
    table = read_table(tmp_path / "book.xlsx")
    assert_is_the_sample(table)
    assert (table.first_row, table.sheets) == (5, ("Patients", "Cover"))
    assert read_table(tmp_path / "book.xlsx", sheet="Cover").columns == ["About"]


def test_variable_and_value_labels_name_factors_and_levels(tmp_path):
    pyreadstat.write_sav(
        FRAME.assign(q7=[1, 2, 2, 1], q8=[2, 2, 1, 1]),
        str(tmp_path / "data.sav"),
        column_labels={"q7": "Gender", "q8": "Takes snuff"},
        variable_value_labels={"q7": {1: "Female", 2: "Male"}, "q8": {1: "Yes", 2: "No"}},
    )
    cohort = assemble_table(read_table(tmp_path / "data.sav"), SPEC).cohort
    assert cohort.values[cohort.with_role("sex").name].tolist() == [0, 1, 1, 0]
    assert cohort.factors[-1].phrase(1) == "Takes snuff: yes"
    assert cohort.values["q8"].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("text", ["Geë Râtä", "坊歼竞揪", "81 ℃"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    assert read_table(saved(tmp_path, CLEAN.replace("Zürich", text))).frame.city[0] == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("BMI (kg/m²)", "cp1252"),
        ("décès diabète", "cp1252"),
        ("Kreatinin µmol/L", "cp1252"),
        ("возраст пациента в годах", "cp1251"),
        ("věk při příhodě", "cp1250"),
        ("診断時の年齢", "cp932"),
        ("진단 당시 나이", "cp949"),
    ],
)
def test_a_windows_code_page_is_told_from_one_name(tmp_path, name, encoding):
    content = CLEAN.replace("ü", "u").replace("ö", "o").replace("dose", name).encode(encoding)
    assert read_table(saved(tmp_path, content)).columns[2] == name


def test_an_accent_far_down_the_file_decides_the_encoding(tmp_path):
    content = b"city,days\n" + b"Bern,1\n" * 700_000 + "Zürich,2\n".encode("cp1252")
    assert read_table(saved(tmp_path, content)).frame.city.iloc[-1] == "Zürich"


def test_a_comma_that_could_be_either_mark_is_asked_about(tmp_path):
    table = read_table(saved(tmp_path, "x;days;event\n1;1,200;1\n2;30;0\n3;45;1\n"))
    spec = {"time": "days", "event": "event"}
    with pytest.raises(Question, match=r"1200 or 1\.200"):
        assemble_table(table, make_spec(spec))
    assert assemble_table(table, make_spec(spec | {"decimal": ","})).cohort.outcome.time[0] == 1.2
    assert assemble_table(table, make_spec(spec | {"decimal": "."})).cohort.outcome.time[0] == 1200


def test_row_names_from_r_do_not_shift_the_columns(tmp_path):
    table = read_table(saved(tmp_path, '"age"\t"days"\n"1"\t50\t7\n"2"\t60\t8\n"3"\t70\t9\n'))
    assert table.frame.age.tolist() == [50, 60, 70]


@pytest.mark.parametrize(
    ("rows", "count"), [("1,2\n,\n", 2), (",\n1,2\n", 2), ("1,2\n\n", 1), ("1,2\n,\n,\n,\n", 1)]
)
def test_a_patient_of_whom_nothing_is_known_keeps_their_row(tmp_path, rows, count):
    assert len(read_table(saved(tmp_path, "age,bmi\n" + rows))) == count


def test_a_word_far_down_a_column_of_numbers_is_asked_about(tmp_path):
    content = "crp,days,event\n" + "1.5,3,0\n2.5,4,1\n" * 300 + "<5,6,1\n"
    with pytest.raises(Question, match=r'"<5" in 1 row \(row 602\)'):
        assemble_table(
            read_table(saved(tmp_path, content)), make_spec({"time": "days", "event": "event"})
        )


def test_a_last_patient_is_not_taken_for_a_total(tmp_path):
    assert len(read_table(saved(tmp_path, "diet,days\nAverage,1\nGood,2\nAverage,3\n"))) == 3


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("", "empty"),
        ("id,days\n", "no rows"),
        ("1,2,3\n4,5,6\n", "column names"),
        (CLEAN.replace("Zürich,2", "Zürich, CH,2"), "Row 4 has 6 cells"),
        ("a,b,c\n1,2,\n4,5\n6,7,8\n", "Row 3 has fewer cells"),
        ('a,b,c\n1,2,"x\n4,5,y\n6,7,z\n', "Row 2 opens a double quote"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"PK\x03\x04 not a workbook", "damaged"),
        (b"%PDF-1.7", "not a table"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, content, phrase):
    with pytest.raises(UserError, match=phrase):
        read_table(saved(tmp_path, content))


def test_a_point_between_semicolons_that_may_mark_thousands_is_asked_about(tmp_path):
    table = read_table(saved(tmp_path, "id;age;days;event\n1;50;1.200;1\n2;60;30;0\n"))
    with pytest.raises(Question, match=r"could be 1200 or 1\.200") as asked:
        assemble_table(table, SPEC)
    for choice in asked.value.choices:
        spec = SPEC.model_copy(update={"decimal": choice.value})
        assert assemble_table(table, spec).cohort.outcome.time.tolist() == [float(choice.label), 30]
