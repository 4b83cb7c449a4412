"""A row for each patient with their cluster: of a new file, or of the study's own cohort."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analytics.apply.new_files import read_patients
from analytics.arrays import Floats, Ints, Texts
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.prediction import factors_needed, predict
from analytics.intake.reading.table import Table
from analytics.intake.recipe import Recipe
from analytics.studies.views import StudyView


@dataclass(frozen=True)
class Scored:
    """`notes` tell of what was doubtful in the file. They can quote it, so are never logged."""

    frame: pd.DataFrame
    notes: tuple[str, ...]


def _repeated(texts: Sequence[str], index: Ints) -> pd.Categorical:
    """`texts[index]`, with each text stored once."""
    return pd.Categorical(texts).take(index)


def _frame(cut: StudyView, member: Ints, ids: Texts | None, **more: object) -> pd.DataFrame:
    """`member` is each patient's index in `cut.nodes`."""
    names = cut.names
    named = [names.get(node, "") for node in cut.nodes.tolist()]
    texts = [path_text(path) for path in paths(cut.hierarchy.tree, cut.stage.candidates, cut.nodes)]
    columns = {
        "id": ids,
        "cluster": cut.nodes[member],
        "cluster_name": _repeated(named, member) if any(named) else None,
        "predicted_risk": cut.risks[cut.nodes][member],
        "horizon": cut.horizon,
        "time_unit": cut.stage.time_unit or None,
        **more,
        "path": _repeated(texts, member),
    }
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})


def _unknown(recipe: Recipe, cut: Cut, member: Ints, values: Mapping[str, Floats]) -> Texts:
    """For each patient, what the splits above their cluster asked for and did not get."""
    tree, factors = cut.hierarchy.tree, cut.stage.candidates.factors
    asked = np.zeros((len(factors), len(cut.nodes)), dtype=bool)
    for index, node in enumerate(cut.nodes):
        asked[tree.factor[tree.lineage(node)[:-1]], index] = True
    lacking: dict[str, Any] = defaultdict(bool)
    for index in np.flatnonzero(asked.any(axis=1)).tolist():
        factor = factors[index]
        # "FPG", since "FPG > 110 mg/dL" would read as a finding.
        source, *more = recipe.sources_of(factor.name)
        label = factor.label if more else source.factor.label
        lacking[label] |= asked[index][member] & np.isnan(values[factor.name])
    labels = np.full(len(member), "", dtype=object)
    for label, rows in lacking.items():
        labels[rows & (labels != "")] += "; "
        labels[rows] += label
    return labels


def _warnings(frame: pd.DataFrame) -> list[str]:
    warnings = {
        'lack a value that their path asks for (see "unknown"): their risk could be higher': (
            frame["unknown"] != ""
        ).sum(),
        "met a split with a value that it had not seen in training, and followed the larger side "
        '(see "guessed")': frame["guessed"].sum(),
    }
    return [f"{rows:,} of {len(frame):,} rows {what}." for what, rows in warnings.items() if rows]


def score_table(cut: StudyView, table: Table) -> Scored:
    """A row for each of the table's, in order. It needs only the columns that the paths use."""
    patients = read_patients(cut.study, table, [factor.name for factor in factors_needed(cut)])
    found = predict(cut, patients.values, patients.count)
    member = cut.hierarchy.tree.owner(cut.nodes)[found.cluster]
    unknown = _unknown(cut.study.intake().recipe, cut, member, patients.values)
    frame = _frame(cut, member, patients.ids, guessed=found.guessed, unknown=unknown)
    return Scored(frame, (*patients.notes, *_warnings(frame)))


def cohort_clusters(cut: StudyView) -> pd.DataFrame:
    """The study's own patients. `row` counts the data rows of their file from 1."""
    cohort = cut.study.cohort()
    part = _repeated(("training", "held-out"), cohort.held_out.astype(np.intp))
    frame = _frame(cut, cut.membership(), cohort.ids, part=part)
    frame.insert(0, "row", cohort.rows + 1)
    return frame
