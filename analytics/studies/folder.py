"""The files in a study's folder, and finishing or clearing away a fit that was stopped.

A fit works in UNFINISHED, inside the study's folder, and holds the lock there. Once its draft is
whole it lists the files that must go. From then on anybody can finish the swap, and repeat it.
"""

import glob
import json
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from analytics.errors import UserError
from analytics.files import cleaning_up, write_whole

MANIFEST = "manifest.json"
UNFINISHED = "unfinished-fit"
KEPT_TABLE = "table.parquet"
_COPIES = "earlier"
_OUTGOING = "outgoing"
_TABLE = re.compile(r"(.+)\.[0-9a-f]{12}\.parquet")
_PART_WRITTEN = re.compile(r"\.[0-9a-f]{16}\.tmp")


def result_files(study: Path) -> dict[str, list[Path]]:
    """By result: its tables, then its JSON. A damaged one is known by its name or its tables."""
    found: dict[str, list[Path]] = {}
    for file in study.glob("*.parquet"):
        if table := _TABLE.fullmatch(file.name):
            found.setdefault(table[1], []).append(file)
    for file in filter(Path.is_file, study.glob("*.json")):
        with file.open("rb") as opened:
            if file.stem in (*found, "names") or opened.read(11) == b'{"tables": ':
                found.setdefault(file.stem, []).append(file)
    return found


def kept_table(study: Path) -> list[Path]:
    """The copy of its table that a study made in the browser has, and not a user's of that name."""
    from analytics.intake.formats.parquet import is_kept_copy

    return [file for file in study.glob(KEPT_TABLE) if is_kept_copy(file)]


def own_files(study: Path) -> list[Path]:
    """Without what people put there, such as a report or the data."""
    results = [file for files in result_files(study).values() for file in files]
    return [*results, *kept_table(study), *study.glob(MANIFEST)]


def is_study(path: Path) -> bool:
    try:
        return {"format", "spec", "data_hash"} <= json.loads((path / MANIFEST).read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        # A damaged manifest is what a new fit is meant to put right.
        return (path / MANIFEST).is_file() and "cohort" in result_files(path)


def is_reserved(file: Path) -> bool:
    """Whether a study has this file, or could come to have it."""
    study = file.parent.parent if file.parent.name == "jobs" else file.parent
    return file.suffix.lower() in (".json", ".parquet", ".lock") and is_study(study)


def keep_copy(study: Path, files: list[Path]) -> Path:
    """Copy files to a new folder inside the study's, so that deleting the study removes them."""
    copies, today = study / _COPIES, time.strftime("%Y-%m-%d")
    copies.mkdir(mode=0o700, exist_ok=True)
    copy = next(path for n in count(1) if not (path := copies / f"{today}-{n}").exists())
    copy.mkdir(mode=0o700)
    for file in files:
        shutil.copy2(file, copy)
    return copy


def _finish(study: Path) -> None:
    work = study / UNFINISHED
    if (work / _OUTGOING).is_file():
        outgoing = (work / _OUTGOING).read_text(encoding="utf-8").splitlines()
        incoming = work.glob("draft/*")
        for file in sorted(incoming, key=lambda f: (f.name == MANIFEST, f.suffix == ".json")):
            file.replace(study / file.name)
        for file in list(study.iterdir()):
            if file.name in outgoing or _PART_WRITTEN.fullmatch(file.name):
                file.unlink()
        (work / _OUTGOING).unlink()
    shutil.rmtree(work / "draft", ignore_errors=True)


@contextmanager
def _working_in(study: Path, wait: float) -> Iterator[None]:
    """Raises `filelock.Timeout` while a fit is running there."""
    from filelock import FileLock

    work = study / UNFINISHED

    def leave() -> None:
        _finish(study)
        with suppress(OSError):  # A thread may still be storing the cohort there.
            (work / "draft").rename(work / "dropped")
        shutil.rmtree(work, ignore_errors=True)

    work.mkdir(mode=0o700, exist_ok=True)
    with FileLock(work / "lock", timeout=wait), cleaning_up(leave):
        _finish(study)
        yield
    # Windows removes no folder that holds an open file.
    with suppress(OSError):
        work.rmdir()


def clear_hidden_drafts(place: Path) -> None:
    """A killed fit of release 0.2 left patient data in a hidden folder, or the study itself."""
    draft = f".{glob.escape(place.name)}.draft-{'?' * 8}"
    for stranded in place.parent.glob(f"{draft}.earlier"):
        stranded.rename(place / stranded.name[1:] if place.exists() else place)
    for stale in (*place.parent.glob(draft), *place.glob(draft)):
        shutil.rmtree(stale, ignore_errors=True)


def recover(study: Path) -> None:
    """Finish the swap of a fit that was killed in it, or remove the draft of one killed before."""
    if not study.exists():
        clear_hidden_drafts(study.resolve())
    if not (study / UNFINISHED / "lock").is_file():
        return
    swapping = (study / UNFINISHED / _OUTGOING).is_file()
    try:
        with _working_in(study, wait=30 if swapping else 0):
            pass
    except OSError as error:
        if swapping:
            raise UserError(
                f'The last fit of "{study.name}" was stopped as it was being saved. To finish '
                "that, open the study as somebody who may write to its folder."
            ) from error


@contextmanager
def swapping_in(study: Path) -> Iterator[Path]:
    """An empty folder, whose files replace the study's own if the block ends well."""
    with _working_in(study, wait=2):
        draft = study / UNFINISHED / "draft"
        draft.mkdir(mode=0o700)
        yield draft
        outgoing = [file.name for file in own_files(study) if not (draft / file.name).exists()]
        write_whole(draft.with_name(_OUTGOING), "\n".join(outgoing))
