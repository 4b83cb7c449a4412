"""The folder for studies made in the browser, readable by its owner alone."""

import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISVTX

from filelock import FileLock
from platformdirs import user_data_path

from analytics.errors import UserError
from analytics.files import write_whole
from analytics.studies.store import MANIFEST


def default_home() -> Path:
    return Path(os.environ.get("CUTLINE_HOME") or user_data_path("cutline", appauthor=False))


def new_key() -> str:
    """A name for a folder that says nothing about its data, since it stands in URLs."""
    return secrets.token_hex(8)


def is_key(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{16}", text) is not None


@dataclass(frozen=True)
class Workspace:
    path: Path
    opening: str = field(default_factory=new_key, compare=False)
    """Marks the uploads of one server, where several share the workspace."""

    @classmethod
    def open(cls, path: Path) -> "Workspace":
        path = path.expanduser().resolve()
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            found = path.stat()
            # A sticky folder, such as /tmp, is everybody's: there only the contents are private.
            if os.name == "posix" and found.st_uid == os.getuid() and not found.st_mode & S_ISVTX:
                path.chmod(0o700)
            cls(path).folder("studies")
        except OSError as error:
            raise UserError(
                f'The workspace "{path}" cannot be used: {error.strerror}. '
                "Set CUTLINE_HOME to a folder of your own."
            ) from None
        return cls(path)

    def folder(self, name: str) -> Path:
        """Private even where the workspace itself is a volume that belongs to somebody else."""
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def secret(self) -> str:
        """Made once, so that all workers share it and a link outlives a restart."""
        file = self.path / "secret"
        with FileLock(self.folder("locks") / "secret.lock"):
            if not (file.is_file() and file.read_text(encoding="utf-8").strip()):
                write_whole(file, secrets.token_urlsafe(32))
            return file.read_text(encoding="utf-8").strip()

    def studies(self) -> list[Path]:
        """The newest first."""
        found = [p for p in self.folder("studies").glob(f"*/{MANIFEST}") if is_key(p.parent.name)]
        return [p.parent for p in sorted(found, key=lambda p: p.stat().st_mtime, reverse=True)]

    def study(self, key: str) -> Path | None:
        path = self.path / "studies" / key
        return path if is_key(key) and (path / MANIFEST).is_file() else None

    def scratch(self) -> Path:
        """A new place among the uploads. `uploads.sweep` clears away what a crash leaves."""
        return self.folder("uploads") / new_key()

    def adopt(self, scratch: Path) -> Path:
        """Move a study from `scratch` into the list, in one step."""
        return scratch.rename(self.folder("studies") / new_key())
