"""Files in: `read_table` gives the same kind of `Table` for every format."""

from analytics.intake.formats.formats import SUFFIXES, read_table
from analytics.intake.formats.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from analytics.intake.reading.table import Table

__all__ = ["MAX_BYTES", "MAX_COLUMNS", "MAX_ROWS", "SUFFIXES", "Table", "read_table"]
