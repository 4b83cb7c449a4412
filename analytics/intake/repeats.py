"""One patient on several rows, whatever the column that shows it is called."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from analytics.arrays import Bools, Ints
from analytics.cohort.model import Kind
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import Reason
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import FEW_VALUES
from analytics.intake.reading.ids import id_texts
from analytics.intake.reading.meaning import is_measured

_PAIRS = 1000
_MOST_ROWS_EACH = 50
_AGREES = 0.9


def _codes(catalogue: Catalogue, name: str, rows: Ints) -> Ints:
    """A number for each different value, and -1 for none."""
    series = catalogue.table.column(name)
    if pd.api.types.is_numeric_dtype(series):
        return pd.factorize(series.iloc[rows])[0]
    texts = id_texts(catalogue.table, name)[rows]
    return np.where(texts == "", -1, pd.factorize(texts)[0])


def _possible_ids(catalogue: Catalogue, patients: int) -> Iterator[tuple[str, bool]]:
    """Each with whether it is plainly a label, and no amount."""
    for name, left_out in catalogue.left_out.items():
        if left_out.reason in (Reason.ID, Reason.PERSONAL, Reason.TEXT):
            yield name, True
    fewest = max(FEW_VALUES, patients / _MOST_ROWS_EACH)
    for name, column in catalogue.columns.items():
        factor = column.source.factor
        if len(factor.levels) > fewest:
            yield name, True
        elif (
            factor.kind is Kind.NUMBER
            and not (factor.unit or is_measured(factor.label))
            and (column.values[:_PAIRS] % 1 == 0).all()
            and np.fmax.reduce(column.values) > fewest
        ):
            yield name, False


def _is_one_patient(
    catalogue: Catalogue, codes: Ints, rows: Ints, name: str = "", is_label: bool = False
) -> bool:
    """Whether rows that share a code agree in much else, as the members of a family do not."""
    order = np.argsort(codes, kind="stable")
    same = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order][1:] >= 0))
    if len(same) < 2:
        return False
    same = same[:: len(same) // _PAIRS + 1]
    first, second = rows[order[same]], rows[order[same + 1]]
    anyone = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PAIRS)).astype(int)]
    sampled = np.concatenate([first, second, anyone])

    def agrees(other: str) -> tuple[bool, float]:
        """And how often two patients would by chance."""
        values = pd.factorize(catalogue.table.frame[other].take(sampled))[0] + 1
        a, b, random = np.split(values, [len(same), 2 * len(same)])
        shares = np.bincount(random) / len(random)
        return bool(np.mean(a == b) >= _AGREES), float((shares**2).sum())

    baseline = [agrees(other) for other in catalogue.columns if other != name]
    alike = [chance for agreeing, chance in baseline if agreeing and chance < 0.8]
    telling = sum(chance < 0.8 for _, chance in baseline)
    outcome = catalogue.settings.outcomes[0].columns
    same_follow_up = any(agreeing and chance < 0.2 for agreeing, chance in map(agrees, outcome))
    if is_label and same_follow_up and alike:
        return True
    return len(alike) >= max(3, 0.6 * telling) and bool(np.prod(alike) < 0.005)


def _kinds_of_row(catalogue: Catalogue, codes: Ints, rows: Ints) -> Cells | None:
    """The column that tells one patient's rows apart, such as the code of an endpoint."""
    found = []
    for name in catalogue.table.columns:
        cells = Cells(catalogue.table, name)
        if name not in catalogue.reserved and 1 < len(cells.counts) <= FEW_VALUES:
            pairs = pd.DataFrame({"id": codes, "kind": _codes(catalogue, name, rows)})
            if not pairs[codes >= 0].duplicated().any():
                found.append(cells)
    # A short code is easier to type than its description, and plainer than its number.
    return min(found, key=lambda c: (c.is_numeric, c.texts.str.len().sum()), default=None)


def _check_neighbours(catalogue: Catalogue, kept: Bools) -> None:
    """In a file whose ids were removed, a patient's rows follow each other with one follow-up."""
    rows, outcome = np.flatnonzero(kept), catalogue.settings.outcomes[0].columns
    hashes = pd.util.hash_pandas_object(catalogue.table.frame[[*outcome]], index=False)
    starts = np.append(True, np.diff(hashes.to_numpy()[rows]) != 0)
    # Where most rows run on, the file is sorted or holds few different times.
    if starts.mean() > 1 / FEW_VALUES and _is_one_patient(catalogue, np.cumsum(starts), rows):
        repeated = kept.copy()
        repeated[kept] = ~starts
        raise Question(
            "The row above is repeated, with its follow-up and most other values, in "
            f"{catalogue.table.where(repeated)}. One patient on several rows would count twice.",
            "Keep one row for each patient in the file, unless these are different people.",
            'Keep one row for each patient, or give --id "" if these are different people.',
            key=("id",),
            choices=[Choice("They are different people", "")],
        )


def check_one_row_each(catalogue: Catalogue, kept: Bools) -> None:
    """With no id chosen, any column may turn out to be one."""
    table, rows = catalogue.table, np.flatnonzero(kept)
    suspects = _possible_ids(catalogue, len(rows)) if catalogue.settings.id is None else ()
    names = (
        name
        for name, is_label in suspects
        if _is_one_patient(catalogue, _codes(catalogue, name, rows), rows, name, is_label)
    )
    for name in chain(filter(None, [catalogue.id]), names):
        codes = _codes(catalogue, name, rows)
        repeated = kept.copy()
        repeated[kept] = pd.Series(codes).duplicated(keep=False).to_numpy() & (codes >= 0)
        if not repeated.any():
            continue
        problem = (
            f'The same patient id is on several rows: column "{name}" repeats in '
            f"{table.where(repeated)}. Each patient needs one row, or they would be counted "
            "twice, and could be both trained on and held out."
        )
        ask = "Keep one row for each patient in the file, unless this is no patient id."
        remedy, choices = "Keep one row for each patient", []
        if kinds := _kinds_of_row(catalogue, codes, rows):
            problem += f" {kinds.holds()} It tells one patient's rows apart."
            ask = "Which rows should be used?"
            remedy = f'Choose rows with --where, such as --where "{kinds.name}={kinds.texts[0]}"'
            wanted = {"column": kinds.name, "operator": "="}
            choices = [
                Choice(f"Only {each.label}", wanted | {"value": each.value})
                for each in kinds.choices()
            ]
        raise Question(
            problem,
            ask,
            f'{remedy}, or name the real id with --id (--id "" for none).',
            key=("where",) if kinds else ("id",),
            choices=[*choices, Choice(f'"{name}" is not the patient id', "", ("id",))],
        )
    if catalogue.settings.id is None and len(rows):
        _check_neighbours(catalogue, kept)
