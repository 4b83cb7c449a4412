"""Files that people upload. They may hold direct identifiers, so they are not kept for long."""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from analytics.errors import UserError
from analytics.intake.formats import Table, read_table
from analytics.studies.workspace import Workspace, is_key

LIFETIME = 2 * 3600
"""Seconds from an upload's last use to its removal."""
# Uploads, tickets and temporary folders. CUTLINE_HOME may be a folder with files of its own.
_OURS = re.compile(r"\.?[0-9a-f]{16}(\.draft-.*)?|ticket-[0-9a-f]{64}|tmp\w{8}")


class Origin(BaseModel, frozen=True):
    """The key of the study that an upload is for, and the browser and page that sent it."""

    study: str = ""
    sender: str = ""


@lru_cache(maxsize=2)
def _read(path: Path, sheet: str | None, name: str) -> tuple[Table, dict[str, Any]]:
    return read_table(path, sheet=sheet, name=name), {}


@dataclass(frozen=True)
class Upload:
    path: Path

    @classmethod
    def receive(
        cls, workspace: Workspace, stream: IO[bytes], name: str, origin: Origin | None = None
    ) -> "Upload":
        upload = cls(workspace.scratch())
        upload.path.mkdir(mode=0o700)
        try:
            (upload.path / workspace.opening).touch()
            (upload.path / "origin").write_text((origin or Origin()).model_dump_json(), "utf-8")
            (upload.path / "name").write_text(name, encoding="utf-8")
            with upload.file.open("wb") as file:
                shutil.copyfileobj(stream, file, 1 << 20)
        except BaseException:
            upload.discard()
            raise
        return upload

    @classmethod
    def find(cls, workspace: Workspace, token: str) -> "Upload":
        if not (is_key(token) and (workspace.folder("uploads") / token / "data").is_file()):
            raise UserError(
                "The uploaded file is no longer here: Cutline removes it once it has been used, "
                f"with its study, or after {LIFETIME // 3600} hours. Upload it again."
            )
        upload = cls(workspace.folder("uploads") / token)
        os.utime(upload.path)
        return upload

    @property
    def token(self) -> str:
        return self.path.name

    @property
    def file(self) -> Path:
        return self.path / "data"

    @property
    def name(self) -> str:
        """What the file was called. It can name a patient: keep it out of URLs and logs."""
        return (self.path / "name").read_text(encoding="utf-8")

    @property
    def origin(self) -> Origin:
        try:
            return Origin.model_validate_json((self.path / "origin").read_bytes())
        except (OSError, ValidationError):
            return Origin()

    def table(self, sheet: str | None = None) -> Table:
        return _read(self.file, sheet, self.name)[0]

    def findings(self, sheet: str | None = None) -> dict[str, Any]:
        """A place for what was worked out from the table. It is forgotten with the table."""
        return _read(self.file, sheet, self.name)[1]

    def discard(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        _read.cache_clear()


def discard_where(workspace: Workspace, unwanted: Callable[[Upload], bool]) -> None:
    """Remove some uploads, and let go of all tables held in memory."""
    _read.cache_clear()
    for path in (workspace.path / "uploads").glob("*"):
        with suppress(FileNotFoundError):
            if _OURS.fullmatch(path.name) and unwanted(Upload(path)):
                Upload(path).discard()


def discard_received(workspace: Workspace) -> None:
    """For a server that is closing: nothing would be left running to remove them on expiry."""
    discard_where(workspace, lambda upload: (upload.path / workspace.opening).exists())


def sweep(workspace: Workspace) -> None:
    """Remove the uploads that have expired, and what a crash left of a deleted study."""
    discard_where(workspace, lambda upload: time.time() - upload.path.stat().st_mtime > LIFETIME)
    for path in (workspace.path / "studies").glob("*.deleted"):
        shutil.rmtree(path, ignore_errors=True)


def delete_with_uploads(workspace: Workspace, study: Path) -> None:
    """The study leaves the list in one step, so that no half of one is ever offered."""
    discard_where(workspace, lambda upload: upload.origin.study == study.name)
    study.rename(study.with_suffix(".deleted"))
    sweep(workspace)
