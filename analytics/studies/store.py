"""A study: a folder with a manifest and the result of each stage."""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pydantic import BaseModel

from analytics.cohort.model import Cohort
from analytics.errors import UserError
from analytics.intake.record import Intake
from analytics.studies import codec
from analytics.studies.folder import MANIFEST as MANIFEST
from analytics.studies.folder import recover
from analytics.studies.migrations import FORMAT
from analytics.studies.spec import Spec

if TYPE_CHECKING:
    from analytics.hierarchy.model import Hierarchies, Hierarchy

OWN_SPLITS = "splits"
_LIBRARIES = ("cutline", "numpy", "pandas", "numba", "scipy", "scikit-learn")

Result = TypeVar("Result")


class Manifest(BaseModel, frozen=True, extra="forbid"):
    format: int
    name: str
    spec: Spec
    data_hash: str
    seed: int
    versions: dict[str, str]


@lru_cache(maxsize=16)
def _load(path: Path, stamp: str, kind: Any) -> Any:
    return codec.load(path, kind)


@contextmanager
def _explaining_damage(what: str) -> Iterator[None]:
    try:
        yield
    except codec.TooNew:
        raise UserError(f"{what} was made by a newer Cutline. Upgrade to open it.") from None
    except PermissionError as error:
        raise UserError(f"{what} cannot be opened: {error.strerror}.") from error
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        how = f": {error}" if isinstance(error, codec.Damaged) else ""
        raise UserError(f"{what} is damaged{how}. Restore a backup, or fit it again.") from error


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{path.name}:{stat.st_mtime_ns}:{stat.st_ino}"


@dataclass(frozen=True)
class Study:
    """Results are read on demand and shared between requests: never change one in place."""

    path: Path
    _cohort_read: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def create(cls, path: Path, name: str, spec: Spec, data_hash: str) -> "Study":
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        manifest = Manifest(
            format=FORMAT,
            name=name,
            spec=spec,
            data_hash=data_hash,
            seed=spec.seed,
            versions={library: version(library) for library in _LIBRARIES},
        )
        codec.write_json(path / MANIFEST, manifest.model_dump(mode="json"), indent=2)
        return cls(path.resolve())

    @classmethod
    def open(cls, path: Path) -> "Study":
        recover(path)
        if not (path / MANIFEST).is_file():
            raise UserError(f'"{path}" is not a study. Make one with `cutline fit`.')
        study = cls(path.resolve())
        _ = study.manifest
        return study

    @property
    def manifest(self) -> Manifest:
        with _explaining_damage(f'The manifest of "{self.path.name}"'):
            return codec.validated(codec.read_json(self.path / MANIFEST), Manifest)

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def spec(self) -> Spec:
        return self.manifest.spec

    @property
    def title(self) -> str:
        """The name, marked where the data are simulated or a survey's."""
        name = self.manifest.name
        lacking = ", ".join(mark for mark in self.spec.marks if mark not in name.lower())
        return f"{name} ({lacking})" if lacking else name

    def revision(self, *results: str) -> str:
        """Changes whenever one of the named results does. For cache keys."""
        results += (OWN_SPLITS,) * ("hierarchy" in results)
        stamps = [_stamp(self._file(name)) for name in results if self.has(name)]
        return hashlib.sha256(f"{self.path}{stamps}".encode()).hexdigest()[:16]

    def amend(self, **changes: Any) -> None:
        """Change fields of the manifest, such as `name` or `spec`."""
        manifest = self.manifest.model_copy(update=changes)
        codec.write_json(self.path / MANIFEST, manifest.model_dump(mode="json"), indent=2)

    def has(self, result: str) -> bool:
        return self._file(result).is_file()

    def read(self, result: str, kind: type[Result]) -> Result:
        if not self.has(result):
            raise UserError(f'"{self.name}" has no {result} stage. Fit it again, without --only.')
        with _explaining_damage(f'The {result} stage of "{self.path.name}"'):
            return _load(self._file(result), _stamp(self._file(result)), cast(Hashable, kind))

    def check(self, result: str) -> None:
        """Raises the `UserError` for a damaged file, whatever kind of result it holds."""
        with _explaining_damage(f'The {result} stage of "{self.path.name}"'):
            codec.read_parts(self._file(result))

    def write(self, result: str, value: Any) -> None:
        """Refused if a fit has replaced the cohort since this object last read or held to it."""
        if result == "cohort":
            self._cohort_read.clear()
        if self._cohort_read and self._cohort_read["revision"] != self.revision("cohort"):
            raise UserError("This study was fitted again meanwhile, so this result is not stored.")
        codec.save(self._file(result), value)

    def keys(self, kind: str) -> list[str]:
        """The results of which a study has several, such as "external-0a1b2c3d". Newest first."""
        files = self.path.glob(f"{kind}-{'[0-9a-f]' * 8}.json")
        return [file.stem for file in sorted(files, key=lambda file: -file.stat().st_mtime_ns)]

    def remove(self, result: str) -> None:
        for file in (self._file(result), *self.path.glob(f"{result}.*.parquet")):
            file.unlink(missing_ok=True)

    def hold_to_cohort(self) -> None:
        """What this object writes from now on is of the cohort that the study has now."""
        self._cohort_read["revision"] = self.revision("cohort")

    def cohort(self) -> Cohort:
        self.hold_to_cohort()
        return self.read("cohort", Cohort)

    def hierarchies(self) -> "Hierarchies":
        # Imported late: it loads numba, which reading a manifest does not need.
        from analytics.hierarchy.model import Hierarchies

        stage = self.read("hierarchy", Hierarchies)
        # Damage to people's own splits is told where one is asked for, and spares the rest.
        with suppress(UserError):
            stage = replace(stage, own=self.own_hierarchies())
        return stage

    def own_hierarchies(self) -> tuple["Hierarchy", ...]:
        from analytics.hierarchy.model import Hierarchy

        return self.read(OWN_SPLITS, tuple[Hierarchy, ...]) if self.has(OWN_SPLITS) else ()

    def intake(self) -> Intake:
        return self.read("intake", Intake)

    def _file(self, result: str) -> Path:
        return self.path / f"{result}.json"
