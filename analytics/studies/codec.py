"""A result on disk: a JSON file for its structure and a Parquet file for its arrays.

A result is a dataclass of plain values, enums, tuples, dicts with text keys, pydantic models,
numpy arrays and more dataclasses. Field names are the format, so renaming one needs a migration.
The JSON holds its own hash, and a Parquet file's is in its name. Nothing is pickled.
"""

import hashlib
import json
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from analytics.files import write_whole
from analytics.studies.migrations import FORMAT, upgraded

Result = TypeVar("Result")


class Damaged(ValueError):
    """Its message says how, and quotes no stored value."""


class TooNew(Exception):
    """Stored in a format that this release does not know."""


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def write_json(path: Path, stored: dict[str, Any], indent: int | None = None) -> None:
    """The hash is of the values, so that a change of line endings does no harm."""
    hashed = stored | {"hash": _hash(json.dumps(stored).encode())}
    write_whole(path, json.dumps(hashed, ensure_ascii=False, indent=indent))


def read_json(path: Path) -> dict[str, Any]:
    """Format 1 has no hash. Callers refuse unknown keys, so a damaged "hash" cannot pass for it."""
    stored: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    if stored.get("format", 1) > FORMAT:
        raise TooNew
    if "hash" in stored and stored.pop("hash") != _hash(json.dumps(stored).encode()):
        raise Damaged(f"{path.name} has changed since it was written")
    return stored


def _taken_apart(result: Any) -> tuple[Any, dict[str, Any]]:
    """Its structure as plain values, and its arrays by the names that it has for them."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := str(len(arrays))] = value
        return {"$array": name, "shape": value.shape, "dtype": value.dtype.str}

    return to_jsonable_python(result, fallback=set_aside), arrays


def same(one: Any, other: Any) -> bool:
    """Whether two results hold the same values."""
    (structure, arrays), (other_structure, others) = _taken_apart(one), _taken_apart(other)
    return json.dumps(structure) == json.dumps(other_structure) and all(
        np.array_equal(array, others[name], equal_nan=array.dtype.kind == "f")
        for name, array in arrays.items()
    )


def _as_list(values: pa.Array) -> pa.Array:
    """Parquet is the quicker where it need not mark each value as present."""
    whole = pa.types.is_primitive(values.type) and not values.null_count
    item = pa.field("element", values.type, nullable=not whole)
    return pa.LargeListArray.from_arrays([0, len(values)], values, pa.large_list(item))


def save(path: Path, result: Any) -> None:
    """Write `result` to the JSON file `path`. It appears last: whole or not at all."""
    structure, arrays = _taken_apart(result)
    tables = []
    if arrays:
        # One row, with each array as a list, since their lengths differ.
        row = {name: _as_list(pa.array(array.ravel())) for name, array in arrays.items()}
        sink = pa.BufferOutputStream()
        quickly = {"write_statistics": False, "store_schema": False, "use_dictionary": False}
        pq.write_table(pa.table(row), sink, **quickly)
        content = sink.getvalue()
        pa.default_memory_pool().release_unused()
        tables.append(f"{path.stem}.{_hash(content)}.parquet")
        write_whole(path.with_name(tables[0]), content)
    write_json(path, {"tables": tables, "format": FORMAT, "result": structure})
    for old in path.parent.glob(f"{path.stem}.*.parquet"):
        if old.name not in tables:
            old.unlink()


def _read_arrays(file: Path) -> dict[str, pa.Array]:
    """Format 1 has a file for each length of array, with plain columns."""
    content = file.read_bytes()
    if file.suffixes[-2:] != [f".{_hash(content)}", ".parquet"]:
        raise Damaged(f"{file.name} has changed since it was written")
    table = pq.ParquetFile(pa.BufferReader(content)).read()
    return {
        name: column[0].values if pa.types.is_list(column.type) else column.combine_chunks()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def _with_arrays(value: Any, arrays: dict[str, pa.Array]) -> Any:
    if isinstance(value, list):
        return [_with_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() != {"$array", "shape", "dtype"}:
        return {key: _with_arrays(item, arrays) for key, item in value.items()}
    stored = arrays.pop(value["$array"])
    # `to_numpy` imports pandas, which takes longer than a short list does.
    if np.dtype(value["dtype"]).kind in "fiu":
        values = np.from_dlpack(stored)
    else:
        short = len(stored) <= 50_000
        values = stored.to_pylist() if short else stored.to_numpy(zero_copy_only=False)
    # A writable copy: numba would compile every kernel again for read-only arrays.
    return np.array(values, dtype=value["dtype"]).reshape(value["shape"])


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # The tuple lets the settings reach plain dataclasses, which take no config of their own.
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))


def validated(values: Any, kind: type[Result]) -> Result:
    """A field that `kind` lacks is refused: ignoring it would lose data unseen."""
    try:
        return _adapter(cast(Hashable, kind)).validate_python((values,))[0]
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
                field = fault["loc"][-1]
                raise Damaged(f'it has a field, "{field}", that Cutline does not know') from None
        raise


def read_parts(path: Path) -> tuple[dict[str, Any], dict[str, pa.Array]]:
    stored = read_json(path)
    if stored.keys() - {"tables", "format", "result"}:
        raise Damaged(f"{path.name} has changed since it was written")
    arrays: dict[str, pa.Array] = {}
    for name in stored["tables"]:
        arrays |= _read_arrays(path.with_name(name))
    return stored, arrays


def load(path: Path, kind: type[Result]) -> Result:
    stored, arrays = read_parts(path)
    result = _with_arrays(stored["result"], arrays)
    return validated(upgraded(path.stem, result, stored.get("format", 1)), kind)
