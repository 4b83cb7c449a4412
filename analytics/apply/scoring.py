"""A row for each patient with their group: of a new file, or of the study's own cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analytics.apply.individual import individual_model
from analytics.apply.new_files import list_ids, read_patients
from analytics.apply.ranges import believable, cohort_ranges, far_off, outside
from analytics.arrays import Bools, Floats, Ints, Texts
from analytics.cohort.model import RiskFactor
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.prediction import factors_needed, learned_ways, node_risks, reach
from analytics.intake.reading.table import Table
from analytics.intake.recipe import Recipe
from analytics.studies.views import StudyView

_LONGEST_PATH = 300
"""Characters. Every row repeats its path, so past this a list of levels is only counted."""


@dataclass(frozen=True)
class Scored:
    """`notes` tell of what was doubtful in the file. They can quote it, so are never logged."""

    frame: pd.DataFrame
    notes: tuple[str, ...]


def _repeated(texts: Sequence[str], index: Ints) -> pd.Categorical:
    """`texts[index]`, with each text stored once."""
    return pd.Categorical(texts).take(index)


def _class_columns(cut: StudyView, reached: Ints) -> dict[str, object]:
    groups, index = cut.grouping.groups, cut.grouping.of_node[reached]
    numbers = np.array([group.id for group in groups], dtype=np.int64)
    return {
        "class": pd.arrays.IntegerArray(numbers[index], index < 0),
        "class_name": _repeated([*(group.name or group.tag for group in groups), ""], index),
    }


def _frame(
    cut: StudyView, rows: Ints, ids: Texts | None, reached: Ints, **more: object
) -> pd.DataFrame:
    """A row that `reached` no cluster has its node's path, and without a class its risk too."""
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
        **(_class_columns(cut, reached) if cut.classes else {}),
        "predicted_risk": node_risks(cut.grouping)[reached],
        "updated_to": cut.update and cut.update.cohort,
        **cut.span,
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


def _warnings(frame: pd.DataFrame, cut: StudyView) -> list[str]:
    followed = (frame["unknown"] != "") & frame["cluster"].notna()
    warnings = {
        f"have no {cut.grouping.noun}, since a value is missing, unreadable or new to the study "
        f'(see "unknown"). Their risk is an average over the {cut.grouping.plural} that they could '
        "be in": frame["guessed"],
        'lack a value (see "unknown"), and follow the training patients who lacked it too: '
        "their risk could be higher": followed,
        'have a value outside the study\'s range (see "outside"). Check it and its unit': (
            frame["outside"] != ""
        ),
    }
    if "individual_risk" in frame:
        empty = frame["individual_risk"].isna()
        warnings |= {
            'have no individual risk, for want of values that matter (see "individual_unknown")': (
                empty
            ),
            'have an individual risk that does without a value (see "individual_unknown")': (
                (frame["individual_unknown"] != "") & ~empty
            ),
        }
    return [
        f"{rows.sum():,} of {len(frame):,} rows {what}."
        for what, rows in warnings.items()
        if rows.any()
    ]


def _label(recipe: Recipe, factor: RiskFactor) -> str:
    """Such as "FPG", since "FPG > 110 mg/dL" would read as a finding."""
    source, *more = recipe.sources_of(factor.name)
    return factor.label if more else source.factor.label


def _unknown(cut: StudyView, values: Mapping[str, Floats], reached: Ints) -> Texts:
    """What each row's path asked for and did not get."""
    tree, factors = cut.hierarchy.tree, cut.stage.candidates.factors
    recipe, stopped = cut.study.intake().recipe, ~np.isin(reached, cut.nodes)
    asked = np.zeros((len(factors), len(tree.parent)), dtype=bool)
    for node in np.unique(reached):
        asked[tree.factor[tree.lineage(node)[:-1]], node] = True
    flags = []
    for factor in factors_needed(cut):
        index = factors.index(factor)
        lacked = asked[index, reached] & np.isnan(values[factor.name])
        flags.append((_label(recipe, factor), lacked | (stopped & (tree.factor[reached] == index))))
    return _named(flags, len(reached))


def score_table(cut: StudyView, table: Table) -> Scored:
    """A row for each of the table's, in order. It needs only the columns that decide the group."""
    cohort, recipe = cut.study.cohort(), cut.study.intake().recipe
    ranges, own = cohort_ranges(cohort), None if cut.update else individual_model(cut.stage, cohort)

    def with_numbers(factors: Sequence[RiskFactor]) -> list[str]:
        return [n for f in factors for n in (f.name, *believable(recipe, ranges, f.name))]

    factors = [*factors_needed(cut), *(own.factors if own else ())]
    used = with_numbers(factors)
    read = read_patients(cut.study, table, with_numbers(factors_needed(cut, cut.grouping)), used)
    values, rows = read.values, len(table)
    doubtful = {factor.name: far_off(recipe, ranges, factor.name, values) for factor in factors}
    for name in doubtful:
        for column in recipe.expression(name).columns:
            doubtful[name] |= read.unreadable[column]
    reached = reach(cut, learned_ways(cut, cohort), values, rows, doubtful)
    beyond = (
        (v.label, outside(values[v.name], ranges[v.name]))
        for v in cohort.variables
        if v.name in used and v.name in ranges
    )
    columns = {
        "guessed": cut.grouping.of_node[reached] < 0,
        "unknown": _unknown(cut, values, reached),
        "outside": _named(beyond, rows),
    }
    if own:
        lacking = own.unusable(values, doubtful)
        flags = (
            (_label(recipe, factor), lacks | np.isnan(values[factor.name]))
            for factor, lacks in zip(own.factors, lacking, strict=True)
        )
        columns["individual_risk"] = own.risks(values, lacking, cut.horizon)
        columns["individual_unknown"] = _named(flags, rows)
    ids = list_ids(cut.study, table) if read.ids is None else read.ids
    frame = _frame(cut, np.arange(rows), ids, reached, **columns)
    return Scored(frame, (*read.notes, *_warnings(frame, cut)))


def cohort_clusters(cut: StudyView) -> pd.DataFrame:
    """The study's own patients. `row` counts the data rows of their file from 1."""
    cohort = cut.study.cohort()
    part = _repeated(("training", "held-out"), cohort.held_out.astype(np.intp))
    return _frame(cut, cohort.rows, cohort.ids, cut.nodes[cut.membership()], part=part)
