"""A table and a spec become a study."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from analytics.cohort.follow_up import fitted_horizon
from analytics.cohort.model import Cohort
from analytics.cohort.parts import judged_by_folds
from analytics.errors import UserError
from analytics.hierarchy.settings import ONLY_GUIDED
from analytics.intake.assembly import Assembly, assemble
from analytics.intake.decisions import Reason
from analytics.intake.reading.table import Table
from analytics.intake.record import Intake
from analytics.intake.summary import baseline_table, complete_patients, follow_up_summary
from analytics.studies.inputs import named_for
from analytics.studies.replacing import drafting
from analytics.studies.spec import Spec
from analytics.studies.store import Study


def assemble_table(table: Table, spec: Spec, codes: Table | None = None) -> Assembly:
    """The cohort, or the `UserError` that says why there can be none."""
    assembly = assemble(named_for(table, spec), spec, spec.seed, spec.kmeans.variables, codes)
    if spec.horizon is not None or spec.origin is not None:
        fitted_horizon(assembly.cohort, spec.horizon)
    if assembly.cohort.outcome.entry is None:
        return assembly
    if spec.hierarchy.criterion not in ("auto", "guided"):
        raise UserError(ONLY_GUIDED)
    return replace(assembly, notes=(*assembly.notes, ONLY_GUIDED))


def _hash(cohort: Cohort) -> str:
    """Of the data as they were read, so the same in every format."""
    digest = hashlib.sha256()
    outcomes = (a for o in cohort.outcomes for a in (o.time, o.status, o.entry) if a is not None)
    for array in (*outcomes, *cohort.values.values()):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _record(assembly: Assembly) -> Intake:
    cohort = assembly.cohort
    return Intake(
        recipe=assembly.recipe,
        flow=assembly.flow,
        held_out=int(cohort.held_out.sum()),
        left_out=assembly.left_out,
        not_available=assembly.not_available,
        impossible=assembly.impossible,
        notes=assembly.notes + tuple(question.problem for question in assembly.open_questions),
        baseline=baseline_table(cohort),
        complete=complete_patients(cohort),
        follow_up=tuple(follow_up_summary(each, cohort.held_out) for each in cohort.outcomes),
        cross_validated=judged_by_folds(cohort),
    )


@contextmanager
def writing_study(folder: Path, name: str, spec: Spec, assembly: Assembly) -> Iterator[Study]:
    """Into a folder from `drafting`. The block has the spec, and runs while the rest is stored.

    Hashing, sorting and writing leave the GIL free.
    """
    if spec.survey is None and any(each.reason is Reason.DESIGN for each in assembly.left_out):
        spec = spec.model_copy(update={"survey": True})
    with ThreadPoolExecutor(2) as pool:
        study = Study.create(folder, name, spec, "")
        stored = pool.submit(study.write, "cohort", assembly.cohort)
        record, digest = pool.submit(_record, assembly), pool.submit(_hash, assembly.cohort)
        yield study
    stored.result()
    study.amend(data_hash=digest.result())
    study.write("intake", record.result())


def write_study(folder: Path, name: str, spec: Spec, assembly: Assembly) -> Study:
    with writing_study(folder, name, spec, assembly) as study:
        return study


def create_study(
    path: Path, name: str, table: Table, spec: Spec, codes: Table | None = None
) -> Study:
    """Check the table, and store its cohort at `path`: a new or empty folder, or an earlier study.

    `codes` is the second table, for an outcome that comes from diagnosis codes.
    """
    with drafting(path) as draft:
        write_study(draft, name, spec, assemble_table(table, spec, codes))
    return Study.open(path)
