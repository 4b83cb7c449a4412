import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from analytics.errors import UserError
from components.tables.spreadsheets import XLSX_ROWS, csv_text, xlsx_bytes

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "{=A1}", "-2+3"]
INSIDE = ["a;=1+1", "a\t@A1", "a\r=1", "a\n=1", 'a;"=1']


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_no_csv_cell_starts_a_formula_whatever_the_separator(separator, dtype):
    texts = FORMULAS + INSIDE
    frame = pd.DataFrame({"=name": 1, "text": pd.Series(texts, dtype=dtype)})
    rows = list(csv.reader(io.StringIO(csv_text(frame), newline=""), delimiter=separator))
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@＝"))]
    assert separator != "," or len(rows) == len(texts) + 1


def test_csv_keeps_numbers_and_ordinary_text_exactly():
    frame = pd.DataFrame(
        {
            "risk": [0.1 + 0.2, -1e-17, np.nan],
            "path": ["Age ≥ 65; -1 ≤ z < 2", 'a, "b"', None],
            "level": ["-3", "+1.5", "A-1"],
        }
    )
    text = io.StringIO(csv_text(frame))
    back = pd.read_csv(text, dtype={"level": str}, float_precision="round_trip")
    pd.testing.assert_frame_equal(back, frame.fillna(np.nan), check_exact=True)


def test_xlsx_holds_text_as_it_is_with_no_formula_or_link():
    texts = ["=1+1", "{=A1}", "+A1", "@A1", "http://example.org", "007"]
    content = xlsx_bytes(pd.DataFrame({"=name": texts, "n": np.arange(6) - 0.5, "none": None}))
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet and "hyperlink" not in sheet
    back = pd.read_excel(io.BytesIO(content), engine="calamine", dtype={"=name": str})
    assert back["=name"].tolist() == texts
    assert back["n"].tolist() == [-0.5, 0.5, 1.5, 2.5, 3.5, 4.5]
    assert back["none"].isna().all()


def test_an_empty_table_keeps_its_headings():
    assert csv_text(pd.DataFrame(columns=["a", "=b"])) == "a,'=b\n"


def test_more_rows_than_excel_holds_are_refused():
    with pytest.raises(UserError, match="as CSV"):
        xlsx_bytes(pd.DataFrame({"n": np.zeros(XLSX_ROWS + 1)}))
