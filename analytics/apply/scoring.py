"""A row for each patient with their cluster: of a new file, or of the study's own cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analytics.apply.new_files import list_ids, read_patients
from analytics.apply.ranges import believable, cohort_ranges, far_off, outside
from analytics.arrays import Bools, Floats, Ints, Texts
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.prediction import factors_needed, learned_ways, reach
from analytics.intake.reading.table import Table
from analytics.studies.views import StudyView

_LONGEST_PATH = 300
"""Characters. Every row repeats its path, so past this a list of levels is only counted."""


@dataclass(frozen=True)
class Scored:
    """`notes` tell of what was doubtful in the file. They can quote it, so are never logged."""

    frame: pd.DataFrame
    notes: tuple[str, ...]


def place_rows(
    cut: StudyView, values: Mapping[str, Floats], rows: int, unreadable: Mapping[str, Bools]
) -> Ints:
    """The node that each row reaches. `unreadable` is by column of the study's file."""
    cohort, recipe = cut.study.cohort(), cut.study.intake().recipe
    ranges, doubtful = cohort_ranges(cohort), {}
    for name in (factor.name for factor in factors_needed(cut)):
        doubtful[name] = far_off(believable(recipe, ranges, name), values, rows)
        for column in unreadable.keys() & recipe.expression(name).columns:
            doubtful[name] |= unreadable[column]
    return reach(cut, learned_ways(cut, cohort), values, rows, doubtful)


def _repeated(texts: Sequence[str], index: Ints) -> pd.Categorical:
    """`texts[index]`, with each text stored once."""
    return pd.Categorical(texts).take(index)


def _frame(
    cut: StudyView, rows: Ints, ids: Texts | None, reached: Ints, **more: object
) -> pd.DataFrame:
    """A row that `reached` no cluster has its node's risk and path."""
    tree = cut.hierarchy.tree
    nodes, index = np.unique(reached, return_inverse=True)
    is_cluster = np.isin(nodes, cut.nodes)
    names = {node: cut.names[node] for node in cut.nodes.tolist() if cut.names.get(node)}
    texts = [
        path_text(path, short=len(path_text(path)) > _LONGEST_PATH)
        for path in paths(tree, cut.stage.candidates, nodes)
    ]
    columns = {
        "row": rows + 1,
        "id": ids,
        "cluster": pd.arrays.IntegerArray(reached.astype(np.int64), ~is_cluster[index]),
        "cluster_name": _repeated([names.get(n, "") for n in nodes], index) if names else None,
        "predicted_risk": cut.risks[reached],
        "horizon": cut.horizon,
        "time_unit": cut.stage.time_unit or None,
        **more,
        "path": _repeated(texts, index),
    }
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})


def _named(flags: Iterable[tuple[str, Bools]], rows: int) -> Texts:
    """For each row, the labels that flag it."""
    merged: dict[str, Bools] = {}
    for label, flagged in flags:
        merged[label] = merged.get(label, False) | flagged
    texts, index = [""], np.zeros(rows, np.intp)
    for label, flagged in merged.items():
        before, which = np.unique(index[flagged], return_inverse=True)
        index[flagged] = len(texts) + which
        texts += [f"{texts[i]}; {label}" if i else label for i in before]
    return np.array(texts, dtype=object)[index]


def _warnings(frame: pd.DataFrame) -> list[str]:
    stopped = frame["cluster"].isna()
    warnings = {
        "have no cluster, since a value is missing, unreadable or new to the study (see "
        '"unknown"). Their risk is an average over the clusters that they could be in': stopped,
        'lack a value (see "unknown"), and follow the training patients who lacked it too: '
        "their risk could be higher": (frame["unknown"] != "") & ~stopped,
        'have a value outside the study\'s range (see "outside"). Check it and its unit': (
            frame["outside"] != ""
        ),
    }
    return [
        f"{rows.sum():,} of {len(frame):,} rows {what}."
        for what, rows in warnings.items()
        if rows.any()
    ]


def score_table(cut: StudyView, table: Table) -> Scored:
    """A row for each of the table's, in order. It needs only the columns that the paths use."""
    tree, factors = cut.hierarchy.tree, cut.stage.candidates.factors
    cohort, recipe = cut.study.cohort(), cut.study.intake().recipe
    ranges, needed = cohort_ranges(cohort), factors_needed(cut)
    numbers = dict.fromkeys(n for factor in needed for n in believable(recipe, ranges, factor.name))
    read = read_patients(cut.study, table, [*(factor.name for factor in needed), *numbers])
    reached = place_rows(cut, read.values, read.count, read.unreadable)
    stopped = ~np.isin(reached, cut.nodes)
    asked = np.zeros((len(factors), len(tree.parent)), dtype=bool)
    for node in np.unique(reached):
        asked[tree.factor[tree.lineage(node)[:-1]], node] = True
    unknown = []
    for factor in needed:
        index = factors.index(factor)
        lacked = asked[index, reached] & np.isnan(read.values[factor.name])
        # "FPG", since "FPG > 110 mg/dL" would read as a finding.
        source, *more = recipe.sources_of(factor.name)
        label = factor.label if more else source.factor.label
        unknown.append((label, lacked | (stopped & (tree.factor[reached] == index))))
    beyond = (
        (v.label, outside(read.values[v.name], ranges[v.name]))
        for v in cohort.variables
        if v.name in numbers
    )
    flags = {"unknown": _named(unknown, read.count), "outside": _named(beyond, read.count)}
    ids = list_ids(cut.study, table) if read.ids is None else read.ids
    frame = _frame(cut, np.arange(read.count), ids, reached, guessed=stopped, **flags)
    return Scored(frame, (*read.notes, *_warnings(frame)))


def cohort_clusters(cut: StudyView) -> pd.DataFrame:
    """The study's own patients. `row` counts the data rows of their file from 1."""
    cohort = cut.study.cohort()
    part = _repeated(("training", "held-out"), cohort.held_out.astype(np.intp))
    return _frame(cut, cohort.rows, cohort.ids, cut.nodes[cut.membership()], part=part)
