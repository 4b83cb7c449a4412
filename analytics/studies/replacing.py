"""Making a study beside its place and moving it in whole, so that a failure damages nothing."""

import glob
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from analytics.errors import UserError
from analytics.studies.store import MANIFEST


def _is_study(path: Path) -> bool:
    try:
        return {"format", "spec", "data_hash"} <= json.loads((path / MANIFEST).read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        # A damaged manifest is what a new fit is meant to put right.
        return (path / MANIFEST).is_file() and _is_result(path / "cohort.json")


def _is_result(file: Path) -> bool:
    if file.suffix != ".json" or not file.is_file():
        return False
    with file.open("rb") as opened:
        return opened.read(11) == b'{"tables": '


def _prefix(place: Path) -> str:
    return f".{place.resolve().name}.draft-"


def _is_empty(path: Path) -> bool:
    return path.is_dir() and all(entry.name.startswith(_prefix(path)) for entry in path.iterdir())


def check_place(path: Path) -> None:
    if path.exists() and not (_is_empty(path) or (path.is_dir() and _is_study(path))):
        raise UserError(
            f'"{path}" already exists and is not a study, so it is left as it is. '
            "Choose a new folder."
        )


def _strangers(study: Path) -> list[Path]:
    """What else was put in a study's folder, such as a report or the data."""
    own = {study / MANIFEST}
    for result in filter(_is_result, study.iterdir()):
        own |= {result, *study.glob(f"{glob.escape(result.stem)}.{'[0-9a-f]' * 12}.parquet")}
    return [entry for entry in study.iterdir() if entry not in own]


def _move_in(draft: Path, path: Path) -> None:
    if not path.exists():
        draft.rename(path)
        return
    check_place(path)
    if draft.parent == path:
        with suppress(PermissionError):
            path.chmod(0o700)
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == MANIFEST):
            entry.rename(path / entry.name)
        return
    earlier = path.rename(draft.with_name(f"{draft.name}.earlier"))
    try:
        draft.rename(path)
    except BaseException:
        earlier.rename(path)
        raise
    for entry in _strangers(earlier):
        if not (path / entry.name).exists():
            entry.rename(path / entry.name)
    shutil.rmtree(earlier)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """An empty folder that becomes `path` if the block ends well, and vanishes if it does not.

    An earlier study's results are replaced; other files in its folder are kept.
    """
    check_place(path)
    place = path.resolve()
    # An empty folder is filled, not replaced: it may be a mount, or the working directory.
    prefix, beside = _prefix(place), place if _is_empty(place) else place.parent
    try:
        beside.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=prefix, dir=beside))
        try:
            yield draft
            _move_in(draft, place)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise UserError(f'The study cannot be written to "{path}": {error.strerror}.') from error
    # A fit that was killed outright leaves its draft, which holds patient data.
    for stale in beside.glob(f"{glob.escape(prefix)}{'?' * 8}"):
        shutil.rmtree(stale, ignore_errors=True)
