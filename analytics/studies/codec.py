"""A result on disk: JSON for its structure and Parquet for its arrays. Nothing is pickled.

A result is a dataclass of plain values, enums, tuples, dicts with text keys, pydantic models,
numpy arrays and more dataclasses. Field names are the format, so renaming one needs a migration.
"""

import hashlib
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_jsonable_python

from analytics.studies.migrations import FORMAT, upgraded

Result = TypeVar("Result")


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", dir=path.parent, suffix=".tmp", delete=False
    ) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def _name_arrays(value: Any, path: str, arrays: list[Any], named: dict[str, Any]) -> None:
    """Swap each array's number for its path in the result, which becomes its column name."""
    if isinstance(value, dict) and isinstance(value.get("$array"), int):
        array = arrays[value["$array"]]
        name = path if path not in named else f"{path}#{len(named)}"
        named[name] = array
        value.update({"$array": name, "shape": array.shape, "dtype": array.dtype.str})
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _name_arrays(item, f"{path}.{key}" if path else str(key), arrays, named)


def save(path: Path, result: Any) -> None:
    """Write `result` to the JSON file `path`. It appears last: whole or not at all."""
    arrays: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"$array": len(arrays) - 1}

    structure = to_jsonable_python(result, fallback=set_aside)
    named: dict[str, Any] = {}
    _name_arrays(structure, "", arrays, named)
    by_length: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, array in named.items():
        by_length[array.size][name] = array.ravel()
    tables = []
    for columns in by_length.values():
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        with draft.open("w+b") as file:
            pq.write_table(pa.table(columns), file, use_dictionary=False, write_statistics=False)
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        tables.append(draft.replace(path.with_suffix(f".{digest}.parquet")).name)
    write_whole(
        path,
        json.dumps({"tables": tables, "format": FORMAT, "result": structure}, ensure_ascii=False),
    )
    for old in path.parent.glob(f"{path.stem}.*.parquet"):
        if old.name not in tables:
            old.unlink()


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # The tuple lets the setting reach plain dataclasses, which take no config of their own.
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))


def load(path: Path, kind: type[Result]) -> Result:
    text = path.read_text(encoding="utf-8")
    columns: dict[str, pa.ChunkedArray] = {}
    for name in json.loads(text)["tables"]:
        table = pq.ParquetFile(path.with_name(name)).read()
        columns.update(zip(table.column_names, table.columns, strict=True))

    def restore(value: dict[str, Any]) -> Any:
        if value.keys() != {"$array", "shape", "dtype"}:
            return value
        # A writable copy: numba would compile every kernel again for read-only arrays.
        array = np.array(columns.pop(value["$array"]).to_numpy(), dtype=value["dtype"])
        return array.reshape(value["shape"])

    adapter = _adapter(cast(Hashable, kind))
    stored = json.loads(text, object_hook=restore)
    return adapter.validate_python(
        (upgraded(path.stem, stored["result"], stored.get("format", 1)),)
    )[0]
