"""Any table, written by Python's own csv module in any supported dialect, reads back equal."""

import csv
import gzip
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.intake.formats import read_table
from analytics.intake.reading.cells import Cells

# Words start with a letter that no spelling of missing, unit or total does.
WORDS = st.text("ab ,;|\t\"'é中.", max_size=8).map(lambda text: f"x{text}z")
NUMBERS = st.builds(
    lambda whole, places: whole / 10**places,
    st.integers(-(10**7), 10**7),
    st.sampled_from([0, 1, 2, 4]),
)


@st.composite
def tables(draw):
    """Like a cohort's, the first two columns hold numbers in every row."""
    rows = draw(st.integers(2, 12))
    further = st.lists(st.sampled_from([st.none() | NUMBERS, st.none() | WORDS]), max_size=4)
    endings = st.sampled_from(["", ", kg", " (µg; total)", ' "a"'])
    return {
        f"v{at}{draw(endings)}": draw(st.lists(cells, min_size=rows, max_size=rows))
        for at, cells in enumerate([NUMBERS, NUMBERS, *draw(further)])
    }


def written(table, decimal, missing, **dialect):
    def spelt(cell):
        if isinstance(cell, float):
            return f"{cell:.4f}".removesuffix(".0000").replace(".", decimal)
        return missing if cell is None else cell

    text = io.StringIO()
    rows = (map(spelt, row) for row in zip(*table.values(), strict=True))
    csv.writer(text, **dialect).writerows([table, *rows])
    return text.getvalue()


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    table=tables(),
    dialect=st.fixed_dictionaries(
        {
            "delimiter": st.sampled_from(",;\t|"),
            "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
            "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            "decimal": st.sampled_from(".,"),
            "missing": st.sampled_from(["", "NA", ".", "#N/A"]),
        }
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_table_in_any_dialect_reads_back_equal(
    tmp_path_factory, table, dialect, encoding, pack
):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(pack(written(table, **dialect).encode(encoding)))
    read = read_table(path)
    assert read.columns == list(table)
    for name, column in table.items():
        cells = Cells(read, name)
        if any(isinstance(cell, str) for cell in column):
            absent = ~cells.rows(~cells.blank)
            assert np.where(absent, None, cells.series.astype(object)).tolist() == column
        else:
            np.testing.assert_array_equal(cells.spread(cells.numbers), np.array(column, float))
