"""What workbooks, statistics packages and database exports put in and around a table."""

import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from analytics.errors import UserError
from analytics.intake.formats import read_table
from analytics.intake.reading.cells import Cells, as_typed
from analytics.intake.reading.dates import read_days

ROWS = "59,high,24.5\n61,low,67.8\n73,low,3.9\n"
NAMES = "age,grade,months\n"
FRAME = pd.DataFrame({"marker": [5.7, 0.1, 123.45], "town": ["Malmö", "Bern", "Zürich"]})


@pytest.mark.parametrize(
    ("above", "below", "foot"),
    [
        ("#Age,Grade,Months\n#NUMBER,STRING,NUMBER\n#1,1,1\n", "", ""),
        ("# Exported on 3 May, by the registry\n", "", ""),
        ("", "Age at entry,Tumour grade,Months followed\nID:1,ID:2,ID:3\n", ""),
        ("", "Age at entry,Tumour grade,Time followed\nyears,,months\n", ""),
        ("", "---,-----,------\n", "\n(3 rows affected)\n"),
        ("", "=================\n", "(3 rows)\n"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_rows_of_headings_are_no_patients(tmp_path, above, below, foot, suffix):
    text, path = above + NAMES + below + ROWS + foot, tmp_path / f"data.{suffix}"
    path.write_text(text)
    if suffix == "xlsx":
        options = {"strings_to_numbers": True, "strings_to_formulas": False}
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            for at, line in enumerate(text.splitlines()):
                sheet.write_row(at, 0, line.split(","))
    table = read_table(path)
    assert table.columns == ["age", "grade", "months"]
    assert table.frame.months.tolist() == [24.5, 67.8, 3.9]
    assert table.first_row == (above + NAMES + below).count("\n") + 1


@pytest.mark.parametrize("first", ["Unknown,,[Not Available]", ">89,high,<1", "old,high,lost"])
def test_a_first_patient_without_numbers_is_no_heading(tmp_path, first):
    (tmp_path / "data").write_text(f"{NAMES}{first}\n{ROWS}")
    assert len(read_table(tmp_path / "data")) == 4


def test_names_may_start_with_a_hash(tmp_path):
    (tmp_path / "data").write_text(f"#{NAMES}{ROWS}")
    assert read_table(tmp_path / "data").frame.shape == (3, 3)


def test_a_cell_merged_downwards_fills_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["age", "ward"])
        sheet.write_column("B4", [50, 60, 70, 80])
        sheet.merge_range("C4:C6", "East")
    assert read_table(tmp_path / "book.xlsx").frame.ward.fillna("").tolist() == [*["East"] * 3, ""]


@pytest.mark.parametrize("cell", ["XFD1048576", "BZ900000"])
def test_a_distant_cell_is_refused_before_room_is_made_for_it(tmp_path, cell):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["age", 50, 60])
        sheet.write(cell, "x")
    with pytest.raises(UserError, match="stray cell"):
        read_table(tmp_path / "book.xlsx")


def opendocument(path, *sheets):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        content = ""
        for name, rows in enumerate(sheets):
            cells = "".join(f"<table:table-row{row}</table:table-row>" for row in rows)
            content += f'<table:table table:name="{name}">{cells}</table:table>'
        book.writestr("content.xml", content)
    return path


def test_a_cell_merged_downwards_fills_its_rows_in_opendocument(tmp_path):
    def cell(text, rows=1):
        about = f'table:number-rows-spanned="{rows}" office:value-type="string"'
        return f"<table:table-cell {about}><text:p>{text}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    rows = [cell("site") + cell("ward"), cell("A", 2) + cell("East"), covered + cell("West", 2)]
    rows = [f">{row}" for row in (*rows, cell("B") + covered, cell("C"))]
    book = opendocument(tmp_path / "book", [">" + cell("cover", 9)], rows)
    found = read_table(book).frame.fillna("").to_numpy().tolist()
    assert found == [["A", "East"], ["A", "West"], ["B", "West"], ["C", ""]]


def test_opendocument_is_read_unless_it_has_a_distant_cell(tmp_path):
    def saved(gap):
        rows = [
            '><table:table-cell office:value-type="string"><text:p>age</text:p></table:table-cell>',
            '><table:table-cell office:value-type="float" office:value="50"/>',
            f' table:number-rows-repeated="{gap}"><table:table-cell/>',
            '><table:table-cell table:number-columns-repeated="20"/>'
            '<table:table-cell office:value-type="float" office:value="1"/>',
        ]
        return opendocument(tmp_path / "book", rows[: 4 if gap else 2])

    assert read_table(saved(0)).frame.age.tolist() == [50]
    with pytest.raises(UserError, match="row 500,003 and column 21"):
        read_table(saved(500_000))


def test_a_distant_cell_with_only_a_format_does_no_harm(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["age", 50, 60])
        sheet.write_blank("BZ900000", None, book.add_format({"bold": True}))
    assert len(read_table(tmp_path / "book.xlsx")) == 2


@pytest.mark.parametrize("write", ["to_stata", "to_parquet"])
def test_single_precision_numbers_are_read_as_they_were_typed(tmp_path, write):
    getattr(FRAME[["marker"]].astype("float32"), write)(tmp_path / "data")
    cells = Cells(read_table(tmp_path / "data"), "marker")
    assert cells.spread(cells.numbers).tolist() == [5.7, 0.1, 123.45]


def test_numbers_that_sas_cut_to_four_bytes_are_read_as_they_were_typed():
    typed = np.array([5.7, 0.1, 123.45, 8191, -2.3, 0])
    cut = (typed.view(np.uint64) >> np.uint64(32) << np.uint64(32)).view(np.float64)
    assert as_typed(cut, bits=20).tolist() == typed.tolist()


@pytest.mark.parametrize(
    ("write", "form", "second_of_1970"),
    [
        (pyreadstat.write_dta, "%tdDD_Mon_CCYY", 3654),
        (pyreadstat.write_dta, "%tcCCYY.NN.DD_HH:MM", 3654 * 86_400_000),
        (pyreadstat.write_sav, "EDATE10", 141_429 * 86_400),
        (pyreadstat.write_xport, "WORDDATE18.", 3654),
    ],
)
def test_a_date_is_one_in_any_display_format(tmp_path, write, form, second_of_1970):
    frame = pd.DataFrame({"seen": [second_of_1970, np.nan], "age": [1, 2]})
    write(frame, str(tmp_path / "data"), variable_format={"seen": form})
    days = read_days(Cells(read_table(tmp_path / "data"), "seen"), None)
    np.testing.assert_array_equal(days, [1, np.nan])


def test_a_date_in_the_year_9999_has_not_come(tmp_path):
    frame = pd.DataFrame({"left": np.array([141_429, 3_074_324]) * 86_400.0})
    pyreadstat.write_sav(frame, str(tmp_path / "data"), variable_format={"left": "DATE11"})
    days = read_days(Cells(read_table(tmp_path / "data"), "left"), None)
    np.testing.assert_array_equal(days, [1, np.nan])


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_one_badly_encoded_cell_harms_no_other(tmp_path, write):
    path = tmp_path / "data"
    write(FRAME, str(path), column_labels={"marker": "Größe"})
    path.write_bytes(path.read_bytes().replace(b"Bern", b"B\xe9rn"))
    table = read_table(path)
    assert table.frame.town[[0, 2]].tolist() == ["Malmö", "Zürich"]
    assert table.labels == {"marker": "Größe"}


def transport(tmp_path, rows, name):
    frame = pd.DataFrame({"a": np.arange(1.0, rows + 1), "b": 2.5, "c": 1.5})
    pyreadstat.write_xport(frame, str(tmp_path / "data"), table_name=name, file_format_version=5)
    return (tmp_path / "data").read_bytes()


@pytest.mark.parametrize("lost", [7, 80, 24])
def test_a_transport_file_that_is_cut_short_is_refused(tmp_path, lost):
    (tmp_path / "data").write_bytes(transport(tmp_path, 50, "ONE")[:-lost])
    with pytest.raises(UserError, match="cut short: it ends inside"):
        read_table(tmp_path / "data")


def test_a_transport_file_gives_one_data_set_at_a_time(tmp_path):
    both = transport(tmp_path, 11, "ONE") + transport(tmp_path, 7, "TWO")[240:]
    (tmp_path / "data").write_bytes(both)
    first = read_table(tmp_path / "data")
    assert (len(first), first.notes) == (11, ('Read the data set "ONE", and not "TWO".',))
    assert len(read_table(tmp_path / "data", sheet="TWO")) == 7


@pytest.mark.parametrize("separator", ";\t")
def test_a_point_far_down_between_semicolons_or_tabs_may_mark_thousands(tmp_path, separator):
    text = "age;cells\n" + "50;950\n" * 300 + "60;1.200\n"
    (tmp_path / "data").write_text(text.replace(";", separator))
    with pytest.raises(UserError, match=r"could be 1200 or 1\.200"):
        _ = Cells(read_table(tmp_path / "data"), "cells").numbers


@pytest.mark.parametrize("form", ["DTHFL.", "TIMEPT.", "DATECAT."])
def test_a_users_own_sas_format_marks_no_date(tmp_path, form):
    frame = pd.DataFrame({"died": [0.0, 1.0]})
    pyreadstat.write_xport(frame, str(tmp_path / "data"), variable_format={"died": form})
    assert read_table(tmp_path / "data").frame["died"].tolist() == [0, 1]
