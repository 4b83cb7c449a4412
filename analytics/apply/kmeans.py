"""Another file's patients in a study's k-means clusters, or in clusters that the user supplies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analytics.apply.new_files import read_patients
from analytics.arrays import Bools, Floats, Ints, Texts
from analytics.cohort.model import Cohort
from analytics.errors import UserError, unknown_name
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.ids import id_keys, id_texts
from analytics.intake.reading.table import Table, name_columns
from analytics.kmeans.assignment import (
    UNASSIGNED,
    Assignment,
    Centres,
    assign,
    assign_again,
    stored_centres,
    supplied_centres,
)
from analytics.kmeans.validity import cross_table
from analytics.studies.kmeans import read_kmeans
from analytics.studies.store import Study

_NAME_COLUMNS = ("cluster", "name", "subtype")
_MOST_CENTRES = 50


@dataclass(frozen=True)
class Assigned:
    """An entry for each row of the file. `before` is the same patient in the study, if any.

    `counted` is false for a row that repeats an earlier patient.
    """

    names: tuple[str, ...]
    now: Assignment
    before: Assignment | None
    ids: Texts | None
    counted: Bools
    notes: tuple[str, ...]

    @property
    def sizes(self) -> Ints:
        labels = self.now.labels[self.counted]
        return np.bincount(labels[labels != UNASSIGNED], minlength=len(self.names))

    def moves(self, measured_only: bool = False) -> Ints:
        """[cluster before, cluster now], optionally of those with nothing imputed either time."""
        k = len(self.names)
        if self.before is None:
            return np.zeros((k, k), dtype=int)
        both = self.counted & (self.before.labels != UNASSIGNED) & (self.now.labels != UNASSIGNED)
        if measured_only:
            both &= self.before.imputed + self.now.imputed == 0
        return cross_table(self.before.labels[both], self.now.labels[both], k, k)

    def frame(self) -> pd.DataFrame:
        names = np.array([*self.names, None], dtype=object)  # UNASSIGNED picks the last.
        frame = pd.DataFrame({} if self.ids is None else {"id": self.ids})
        frame["cluster"] = names[self.now.labels]
        frame["distance_ratio"] = self.now.ratio
        frame["imputed_values"] = self.now.imputed
        if self.before is not None:
            frame["earlier_cluster"] = names[self.before.labels]
            changed = pd.array(self.before.labels != self.now.labels, dtype="boolean")
            changed[np.minimum(self.before.labels, self.now.labels) == UNASSIGNED] = pd.NA
            frame["changed"] = changed
        return frame


def _centre_values(table: Table, name: str) -> Floats:
    cells = Cells(table, name)
    values = cells.spread(np.where(cells.limit, np.nan, cells.numbers))[table.filled()]
    if np.isnan(values).any():
        raise UserError(f'Every centre needs a number for "{name}". Fill it in, or remove it.')
    return values


def _variable_named(cohort: Cohort, heading: str) -> str:
    """A centre's column goes by the study's column name, or by what the page calls it."""
    known = {
        (name or "").lower(): variable.name
        for spelling in ("role", "label", "title", "name")
        for variable in cohort.variables
        for name in [getattr(variable, spelling)]
    }
    if heading.lower() not in known:
        raise unknown_name("variable", heading, (v.name for v in cohort.variables))
    return known[heading.lower()]


def read_centres(study: Study, table: Table, z_scores: bool = False) -> Centres:
    """A row for each centre, a column for each variable, and names in an optional "cluster"."""
    table, cohort = name_columns(table), study.cohort()
    rows = table.filled()
    if not 2 <= rows.sum() <= _MOST_CENTRES:
        raise UserError(
            f"A file of centres has one row for each of 2 to {_MOST_CENTRES} clusters, "
            f"but this one has {rows.sum():,}."
        )
    named_in = next((name for name in table.columns if name.lower() in _NAME_COLUMNS), None)
    names = id_texts(table, named_in)[rows] if named_in else np.arange(1, rows.sum() + 1)
    if len(set(names) - {""}) < len(names):
        raise UserError(f'Give each centre a name of its own in column "{named_in}".')
    # A download may have the column of `Spec.marked`, from this study or another.
    mark = ("simulated", "unweighted", "simulated, unweighted")
    marks = [name for name in table.columns if table.frame[name].isin(mark).all()]
    headings = [name for name in table.columns if name not in (named_in, *marks)]
    columns = {_variable_named(cohort, name): _centre_values(table, name) for name in headings}
    if not columns or len(columns) < len(headings):
        raise UserError("A file of centres needs one column for each variable that it uses.")
    clustering, seed = read_kmeans(study).required(), study.spec.seed
    return supplied_centres(cohort, clustering, tuple(map(str, names)), columns, z_scores, seed)


def _keys(ids: Texts) -> pd.Series:
    return id_keys(Table(pd.DataFrame({"id": ids})), "id")


def _first_rows(ids: Texts, values: Floats) -> Bools:
    """A patient's rows must agree: nothing says which of two visits is meant."""
    keys = _keys(ids)
    again = (keys.duplicated() & keys.notna()).to_numpy()
    if (differs := again & ~pd.DataFrame(values).assign(id=keys).duplicated().to_numpy()).any():
        raise UserError(
            "The file has several rows with one patient id but different values, such as "
            f'"{ids[differs][0]}". Keep one visit for each patient.'
        )
    return ~again


def _positions(known: Texts, ids: Texts) -> Ints:
    """Where each id is among the `known` ones, or -1."""
    own = _keys(known).dropna().drop_duplicates(keep=False)
    return np.append(own.index, -1)[pd.Index(own).get_indexer(_keys(ids))]


def assign_table(
    study: Study, table: Table, k: int | None = None, centres: Centres | None = None
) -> Assigned:
    """To `centres`, or else to the study's own for k clusters."""
    centres = centres or stored_centres(read_kmeans(study).required(), k)
    patients = read_patients(study, table, [v.name for v in centres.space.variables])
    cohort, before, now = study.cohort(), None, None
    notes = list(patients.notes)
    if cohort.ids is None:
        notes.append(
            "The study stores no patient ids. To see who changed cluster, refit it from its file "
            'with the id chosen: "Patient id" under Settings, or --id in the terminal.'
        )
    elif patients.ids is None:
        name = study.intake().recipe.id
        notes.append(f'This file has no column "{name}", so no patient could be matched.')
    elif (position := _positions(cohort.ids, patients.ids)).max(initial=-1) < 0:
        notes.append("None of this file's ids is in the study.")
    else:
        before, now = assign_again(centres, patients.values, cohort, position)
    now = now or assign(centres, patients.values)
    if (now.labels == UNASSIGNED).all():
        raise UserError("No row of this file has a value for any of the variables.")
    counted = np.ones(len(now.labels), dtype=bool)
    if patients.ids is not None:
        values = np.column_stack([patients.values[v.name] for v in centres.space.variables])
        counted = _first_rows(patients.ids, values)
    if not counted.all():
        notes.append(
            f"Rows that repeat a patient, and are not counted again: {(~counted).sum():,}."
        )
    return Assigned(centres.names, now, before, patients.ids, counted, tuple(notes))
