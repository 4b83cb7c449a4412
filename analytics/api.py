"""Cutline in Python: the commands' answers as DataFrames, with keywords for their flags."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from analytics import answers
from analytics.intake.settings import OutcomeSettings
from analytics.keywords import for_keywords, worded_for_keywords
from analytics.status import status
from analytics.studies.fitting import fit_study
from analytics.studies.inputs import Data, SpecSource
from analytics.studies.options import plain
from analytics.studies.store import Study
from analytics.studies.view_options import open_view
from analytics.studies.views import StudyView

_SECOND_FILE = {
    *OutcomeSettings.model_fields,
    "time_unit",
    "men",
    "bands",
    "match",
    "keep",
    "update",
}


def _warn(*notes: str) -> None:
    for note in notes:
        warnings.warn(for_keywords(note), stacklevel=5)


def _as_frame(answer: answers.Answer[Any], patients: Data | None = None) -> pd.DataFrame:
    """Its `attrs` are the JSON. With a row for each of a frame's `patients`, it has their index."""
    _warn(*answer.notes)
    frame = answer.frame
    frame.attrs = plain(answer.record)
    return frame.set_axis(patients.index) if isinstance(patients, pd.DataFrame) else frame


class _PrivateFolder:
    """Only its owner can read it, and it is removed with the last object that holds it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="cutline-"))
        self.remove = weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        # A forked worker must leave its parent's study alone.
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)

    def __deepcopy__(self, memo: object) -> "_PrivateFolder":
        return self


class FittedStudy:
    """A study, from `fit` or `open_study`.

    `**view` are a command's VIEW options: `cut`, `clusters`, `best`, `view`, `criterion`,
    `classes`, `open`, `close`, `horizon` and `units`. A frame's `attrs` hold the rest of the JSON.
    `notes` are what `fit` decided about the data.
    """

    def __init__(
        self, stored: Study, notes: Iterable[str] = (), folder: _PrivateFolder | None = None
    ) -> None:
        self._stored, self.notes, self._folder = stored, tuple(map(for_keywords, notes)), folder

    def __repr__(self) -> str:
        return "\n".join((f'Cutline study "{self._stored.title}"', *self.notes))

    @property
    def path(self) -> Path:
        """The study's folder, which the commands take."""
        return self._stored.path

    @worded_for_keywords()
    def view(self, **view: Any) -> StudyView:
        """For figures."""
        return open_view(self._stored, view, _warn)

    def _groups(self, kind: str, view: dict[str, Any]) -> pd.DataFrame:
        cut = self.view(**view)
        record = cut.record()
        groups = {key: record.pop(key) for key in ("clusters", "classes")}[kind]
        frame = pd.json_normalize(groups, sep="_").drop(columns="held_out", errors="ignore")
        frame = self._stored.spec.marked(frame.assign(**cut.span))
        return _as_frame(answers.Answer(None, frame, record))

    @worded_for_keywords()
    def clusters(self, **view: Any) -> pd.DataFrame:
        """A row for each cluster, by falling predicted risk."""
        return self._groups("clusters", view)

    @worded_for_keywords()
    def classes(self, classes: int | str | None = None, **view: Any) -> pd.DataFrame:
        """A row for each risk class. Their number is a saved view's, or else the study's choice."""
        own = self.view(classes=classes, **view).classes
        return self._groups("classes", view | {"classes": classes if own else "auto"})

    @worded_for_keywords()
    def predict(
        self, data: Data, *, sheet: str | None = None, decimal: str | None = None, **view: Any
    ) -> pd.DataFrame:
        """A row for each patient, in order. Those of a frame keep its index."""
        with status(answers.SCORING):
            answer = answers.predict(self.view(**view), data, sheet, decimal)
        return _as_frame(answer, data)

    @worded_for_keywords()
    def compare(self, **view: Any) -> pd.DataFrame:
        """A row for each model, judged on the same patients."""
        with status(answers.COMPARING):
            answer = answers.compare(self.view(**view))
        return _as_frame(answer)

    @worded_for_keywords()
    def kmeans(
        self,
        k: int | None = None,
        *,
        ward: bool = False,
        assign: Data | None = None,
        centres: Data | None = None,
        z_scores: bool = False,
        sheet: str | None = None,
    ) -> pd.DataFrame:
        """A row of measures for each number of clusters; or with `assign`, one for each patient."""
        with status("Reading the clusters") as shown:
            answer = answers.kmeans(self._stored, k, ward, assign, centres, z_scores, sheet, shown)
        return _as_frame(answer, assign)

    @worded_for_keywords()
    def validate(
        self, data: Data, *, spec: SpecSource | None = None, codes: Data | None = None, **view: Any
    ) -> pd.DataFrame:
        """A row for each group, in a second cohort. The command's flags describe that cohort."""
        own = {key: plain(view.pop(key)) for key in view.keys() & _SECOND_FILE}
        with status(answers.VALIDATING):
            answer = answers.validate(self.view(**view), data, spec=spec, codes=codes, **own)
        return _as_frame(answer)


@worded_for_keywords()
def open_study(path: str | os.PathLike[str]) -> FittedStudy:
    """A study that a command, the dashboard or `fit` has stored."""
    return FittedStudy(Study.open(Path(path).expanduser()))


@worded_for_keywords()
def fit(
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    only: str | None = None,
    spec: SpecSource | None = None,
    name: str | None = None,
    **options: Any,
) -> FittedStudy:
    """Check a frame or a file of patients, and fit a study to it.

    `options` are the spec's keys and the flags of `cutline fit`, and overrule a `spec`. Without
    `out`, the study is in a private temporary folder until the object is gone.
    """
    notes, folder = list[str](), _PrivateFolder() if out is None else None

    def doubt(note: str) -> None:
        notes.append(note)
        _warn(note)

    place = folder.path / "study" if folder else Path(out or "").expanduser()
    try:
        with status("Reading and checking the data") as progress:
            stored = fit_study(
                data,
                place,
                spec,
                name=name,
                only=only,
                tell=notes.append,
                note=doubt,
                progress=progress,
                **options,
            )
    except BaseException:
        # A notebook keeps the traceback, and with it the folder.
        if folder:
            folder.remove()
        raise
    return FittedStudy(stored, notes, folder)
