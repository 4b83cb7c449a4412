"""Parquet: a format that users bring, and the one in which a table is kept for a refit."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analytics.files import whole_file
from analytics.intake import limits
from analytics.intake.reading.table import Table

_KEY = b"cutline"


def to_frame(cells: pa.Table) -> pd.DataFrame:
    """Uses up `cells`, a column at a time, so that the data are never in memory twice."""
    frame = cells.to_pandas(
        types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get,
        date_as_object=False,
        split_blocks=True,
        self_destruct=True,
        use_threads=False,
    )
    pa.default_memory_pool().release_unused()
    return frame


def read_parquet(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        about = file.metadata
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        # A run of equal values takes no room in the file, but does in memory.
        size = max(size, about.num_rows * about.num_columns * 2)
        limits.check_size(size=size, rows=about.num_rows, columns=about.num_columns)
        cells = file.read()
    kept = json.loads((cells.schema.metadata or {}).get(_KEY, "{}"))
    flat = [
        i
        for i, field in enumerate(cells.schema)
        if not pa.types.is_nested(field.type) and not field.name.startswith("__index_level_")
    ]
    cells = cells.select(flat).replace_schema_metadata()
    return Table(to_frame(cells), **kept | {"notes": tuple(kept.get("notes", ()))})


def is_kept_copy(path: Path) -> bool:
    """Whether `write_parquet` wrote this file."""
    try:
        return _KEY in (pq.read_schema(path).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def write_parquet(path: Path, table: Table) -> None:
    """Whole or not at all, and readable by its owner alone."""
    cells = pa.Table.from_pandas(table.frame, preserve_index=False)
    fields = ("labels", "value_labels", "decimal", "first_row", "notes")
    kept = json.dumps({name: getattr(table, name) for name in fields})
    with whole_file(path) as file:
        pq.write_table(cells.replace_schema_metadata({_KEY: kept}), file)
