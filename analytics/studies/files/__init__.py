"""Files in: `read_table` gives the same kind of `Table` for every format."""

from analytics.cohort.reading.table import Table
from analytics.studies.files.formats import SUFFIXES, read_table
from analytics.studies.files.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS

__all__ = ["MAX_BYTES", "MAX_COLUMNS", "MAX_ROWS", "SUFFIXES", "Table", "read_table"]
