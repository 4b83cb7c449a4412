"""A form in progress. It lives beside its upload, so any worker can carry on with it."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from analytics.errors import UserError
from analytics.files import write_whole
from analytics.intake.decisions import Reason
from analytics.intake.reading.table import Table
from analytics.studies.creation import write_study
from analytics.studies.folder import KEPT_TABLE
from analytics.studies.inputs import named_for
from analytics.studies.replacing import drafting
from analytics.studies.spec import Spec, parse_spec, spec_values
from analytics.studies.store import Study
from analytics.studies.uploads import Origin, Upload
from analytics.studies.workspace import Workspace, new_key
from components.pages.new_study.state.edits import Values, as_form, edited
from components.pages.new_study.state.review import Review, review
from components.pages.new_study.state.survey import keep_table, propose

LONGEST_NAME = 120
_UNDOS = 50
_LARGEST_SPEC = 1 << 20


class DraftForm(BaseModel):
    """`shown` is which parts are unfolded. `applied` counts, by browser tab, the edits made."""

    name: str
    values: Values
    earlier: list[Values] = []
    codes: str = ""
    refit: bool = False
    started: bool = False
    shown: dict[str, Any] = {}
    applied: dict[str, int] = {}

    def change(self, values: Values) -> None:
        if values != self.values:
            self.earlier = [*self.earlier[1 - _UNDOS :], self.values]
            self.values = values


def study_name(text: str | None) -> str:
    name = " ".join((text or "").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"Give the study a name of at most {LONGEST_NAME} characters.")
    return name


def _proposed(upload: Upload, sheet: str | None = None) -> Values:
    values = spec_values(propose(upload.table(sheet)))
    return as_form(values | ({"sheet": sheet} if sheet else {}))


def _refitted(study: Study, *, from_copy: bool) -> DraftForm:
    values = spec_values(study.spec)
    if from_copy:
        values.pop("sheet", None)
    name = f"{study.name.removesuffix(' (refit)')[: LONGEST_NAME - 8]} (refit)"
    return DraftForm(name=name, values=as_form(values), refit=from_copy)


@contextmanager
def _discarding_on_failure(upload: Upload) -> Iterator[None]:
    try:
        yield
    except BaseException:
        upload.discard()
        raise


@dataclass(frozen=True)
class Draft:
    workspace: Workspace
    upload: Upload

    @classmethod
    def begin(cls, workspace: Workspace, upload: Upload, like: Study | None = None) -> "Draft":
        """With guessed values, or with those of the study that it is `like`."""
        with _discarding_on_failure(upload):
            stem = re.sub(r"(\.\w{2,8})?(\.gz)?$", "", upload.name, count=1)[:LONGEST_NAME]
            if like:
                form = _refitted(like, from_copy=False)
            else:
                form = DraftForm(name=stem.strip() or "New study", values=_proposed(upload))
            upload.table(form.values.get("sheet"))
        return cls(workspace, upload)._saved(form)

    @classmethod
    def refit(cls, workspace: Workspace, study: Study) -> "Draft":
        """From the copy of the table that the study keeps. The study itself is left alone."""
        with (study.path / KEPT_TABLE).open("rb") as file:
            upload = Upload.receive(workspace, file, study.name, Origin(study=study.path.name))
        return cls(workspace, upload)._saved(_refitted(study, from_copy=True))

    @property
    def form(self) -> DraftForm:
        try:
            return DraftForm.model_validate_json((self.upload.path / "form.json").read_bytes())
        except FileNotFoundError:
            raise UserError("This upload does not belong to a new study.") from None

    def table(self, form: DraftForm) -> Table:
        return named_for(self.upload.table(form.values.get("sheet")), Spec())

    def codes(self, form: DraftForm) -> Upload | None:
        with suppress(UserError):
            return Upload.find(self.workspace, form.codes)
        return None

    def review(self, form: DraftForm) -> Review:
        codes, findings = self.codes(form), self.upload.findings(form.values.get("sheet"))
        key = json.dumps([form.values, codes and codes.token])
        if (found := findings.get(key)) is None:
            diagnoses = codes.table() if codes else None
            found = review(self.table(form), form.values, form.earlier, diagnoses)
            findings.clear()
            findings[key] = found
        return found

    def apply(self, tab: str, edits: Sequence[dict[str, Any]]) -> Study | None:
        """`edits` are all that a tab has made, so none is lost or made twice on the way here.

        Gives the study if the last of them starts it.
        """
        with self._editing() as form:
            fresh = edits[form.applied.get(tab, 0) :]
            for edit in fresh:
                self._edit(form, **edit)
            form.applied[tab] = form.applied.get(tab, 0) + len(fresh)
            starts = fresh and fresh[-1]["do"] == "start" and not form.started
            if not (starts and (study := self._store(form))):
                return None
            form.started = True
        self.discard()
        return study

    def use_codes(self, upload: Upload) -> None:
        with _discarding_on_failure(upload), self._editing() as form:
            upload.table()
            if earlier := self.codes(form):
                earlier.discard()
            form.codes = upload.token

    def use_spec(self, upload: Upload) -> None:
        with upload.file.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_SPEC)
        upload.discard()
        spec = parse_spec(text)
        self.upload.table(spec.sheet)
        with self._editing() as form:
            form.change(as_form(spec_values(spec)))

    def use_file(self, upload: Upload) -> "Draft":
        """The same form on a corrected file."""
        form = self.form
        with _discarding_on_failure(upload):
            sheets = upload.table().sheets
        for values in (form.values, *form.earlier):
            if values.get("sheet") not in sheets:
                values.pop("sheet", None)
        self.upload.discard()
        return replace(self, upload=upload)._saved(form.model_copy(update={"refit": False}))

    def discard(self) -> None:
        if codes := self.codes(self.form):
            codes.discard()
        self.upload.discard()

    def _edit(self, form: DraftForm, do: str, **arguments: Any) -> None:
        if do == "show":
            form.shown |= {arguments["part"]: arguments.get("value")}
            if arguments["part"] == "find":
                form.shown.pop("from", None)
        elif do == "name":
            form.name = (arguments.get("value") or form.name)[:LONGEST_NAME]
        elif do == "undo":
            form.values = form.earlier.pop() if form.earlier else form.values
        elif do == "sheet":
            form.change(self._on_sheet(form, arguments["value"]))
        elif do != "start":
            form.change(edited(form.values, do, **arguments))

    def _on_sheet(self, form: DraftForm, sheet: str) -> Values:
        try:
            return _proposed(self.upload, sheet)
        except UserError as error:
            form.shown["sheet problem"] = str(error)
            return form.values

    def _store(self, form: DraftForm) -> Study | None:
        """None while something stands in the way."""
        found, table = self.review(form), self.table(form)
        if not (found.spec and found.assembly):
            return None
        # Made inside the upload, so that whatever a crash leaves is removed with it.
        spec, scratch = found.spec, self.upload.path / new_key()
        try:
            with drafting(scratch) as folder:
                write_study(folder, study_name(form.name), spec, found.assembly)
            keep_table(scratch / KEPT_TABLE, _without_unwanted(table, spec, found), spec)
            return Study.open(self.workspace.adopt(scratch))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def _editing(self) -> Iterator[DraftForm]:
        with FileLock(self.upload.path / "form.lock"):
            form = self.form
            form.shown.pop("sheet problem", None)
            yield form
            self._saved(form)

    def _saved(self, form: DraftForm) -> "Draft":
        write_whole(self.upload.path / "form.json", form.model_dump_json())
        return self


def _without_unwanted(table: Table, spec: Spec, found: Review) -> Table:
    """Unticked columns and unused dates are emptied: they may be identifiers that no rule knows."""
    needed = {*spec.used, *spec.kmeans.variables}
    unwanted = [
        name
        for name, column in found.columns.items()
        if name in spec.exclude or (column.left_out and column.left_out.reason is Reason.DATE)
    ]
    frame = table.frame.copy(deep=False)
    for name in set(unwanted) - needed:
        frame[name] = float("nan")
    labels = {k: v for k, v in table.value_labels.items() if k in needed or k not in unwanted}
    return replace(table, frame=frame, value_labels=labels)
