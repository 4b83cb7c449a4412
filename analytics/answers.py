"""What the commands and the Python interface both give, so that their answers are the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from analytics.apply.scoring import score_table
from analytics.errors import UserError
from analytics.intake.reading.table import Table
from analytics.intake.settings import OF_THE_SCALE
from analytics.studies.inputs import Data, SpecSource, as_spec, as_table, code_table
from analytics.studies.options import as_list, by_column
from analytics.studies.spec import Spec, make_spec, set_value, spec_values
from analytics.studies.store import Study
from analytics.studies.views import StudyView
from analytics.work import Progress, quiet

if TYPE_CHECKING:
    from analytics.apply.second_file import External
    from analytics.comparison.evidence import Evidence
    from analytics.comparison.external import Validation

# Each answer imports its own work: scipy and scikit-learn take seconds.

Found = TypeVar("Found")

SCORING, COMPARING = "Scoring the patients", "Comparing the models"
VALIDATING = "Checking the second cohort"


@dataclass(frozen=True)
class Answer(Generic[Found]):
    """What was `found`, with a command's CSV and JSON. `notes` can quote a file: never log them.

    With no `record`, the frame has a row for each patient of a file, and its rows are the JSON.
    """

    found: Found
    frame: pd.DataFrame
    record: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def predict(cut: StudyView, data: Data, sheet: str | None, decimal: str | None) -> Answer[None]:
    table = as_table(data, sheet)
    scored = score_table(cut, replace(table, decimal=decimal or table.decimal))
    return Answer(None, cut.study.spec.marked(scored.frame, "study_data"), notes=scored.notes)


def compare(cut: StudyView) -> Answer["Evidence"]:
    from analytics.comparison import records
    from analytics.studies.comparison import evidence_for

    evidence, spec = evidence_for(cut), cut.study.spec
    about = {"simulated": spec.simulated, "criterion": cut.hierarchy.name, "cut": cut.height}
    record: dict[str, Any] = about | records.evidence_record(evidence)
    return Answer(evidence, spec.marked(records.flat(record["models"], cut.standing)), record)


def kmeans(
    study: Study,
    k: int | None,
    with_ward: bool,
    assign: Data | None,
    centres: Data | None,
    z_scores: bool,
    sheet: str | None,
    progress: Progress = quiet,
) -> Answer[Any]:
    """With `assign` it finds the `Assigned` patients. Otherwise the frame has the measures for each
    k, and it finds any `Ward`, which is run and stored if need be.
    """
    from analytics.kmeans.records import kmeans_record, measures_frame, records
    from analytics.studies.kmeans import add_ward, read_kmeans, read_ward

    has_centres, spec = centres is not None, study.spec
    if (assign is None and (has_centres or sheet)) or (z_scores and not has_centres):
        raise UserError("--centres and --sheet go with --assign, and --z-scores with --centres.")
    if assign is not None:
        from analytics.apply.kmeans import assign_table, read_centres

        if with_ward or (has_centres and k is not None):
            raise UserError("--ward cannot go with --assign, nor --k with --centres.")
        own = None if centres is None else read_centres(study, as_table(centres), z_scores)
        assigned = assign_table(study, as_table(assign, sheet), k, own)
        return Answer(assigned, spec.marked(assigned.frame(), "study_data"), notes=assigned.notes)
    found = read_kmeans(study).required()
    record = {"simulated": spec.simulated} | kmeans_record(found, found.solution(k))
    measures = measures_frame(found)
    ward = (read_ward(study) or add_ward(study, progress)) if with_ward else None
    if ward:
        measures["ward_adjusted_rand"] = [each.adjusted_rand for each in ward.agreements]
        measures["ward_same_cluster"] = [each.same_cluster for each in ward.agreements]
        measures["ward_patients"] = ward.patients
        record["measures"] = records(measures)
    measures["distinct_clusters"] = found.verdict.distinct_clusters
    return Answer(ward, spec.marked(measures, "study_data"), record)


def _pairs(given: Any, table: Table) -> dict[str, str]:
    """In "A=B" either name may hold "=" itself, so the part after it must be a file's column."""
    if isinstance(given, Mapping):
        return dict(given)
    pairs = {}
    for text in as_list(given or []):
        if "=" not in text:
            raise UserError("--match takes the study's column and the file's, such as FPG=glucose.")
        cuts = [at for at, sign in enumerate(text) if sign == "="]
        at = next((at for at in cuts if text[at + 1 :] in table.columns), cuts[-1])
        pairs[text[:at]] = text[at + 1 :]
    return pairs


def _second_spec(values: dict[str, Any], outcome: dict[str, Any], unit: Any, men: Any) -> Spec:
    known = values.get("outcomes", [{}])[0]
    given = {key: value for key, value in outcome.items() if value not in (None, [])}
    if "time" in given and given["time"] != known.get("time"):
        values.pop("time_unit", None)
    if "event" in given and given["event"] != known.get("event"):
        known = {key: known[key] for key in ("time", *OF_THE_SCALE) if key in known}
    if given.keys() & OF_THE_SCALE:
        known = {key: value for key, value in known.items() if key not in OF_THE_SCALE}
    values["outcomes"] = [known | given]
    if not (known | given).keys() & {"event", "event_date", "codes"}:
        raise UserError(
            "This file does not have the study's outcome columns. Name its own with --time and "
            "--event, or give a --spec."
        )
    if unit:
        values["time_unit"] = unit
    for column, value in by_column("men", men or {}):
        set_value(values, ("columns", column, "men"), value)
        set_value(values, ("columns", column, "role"), "sex")
    return make_spec(values)


def _matched(second: "External") -> list[str]:
    """So that a wrong guess is seen."""
    notes = [
        f'{match.label}: column "{match.found}"{f", {match.how}" * bool(match.how)}.'
        for match in second.matches
        if match.found and (match.found != match.column or match.how)
    ]
    if absent := [match.label for match in second.matches if not match.found]:
        notes.append(f"Not in this file: {', '.join(absent)}. Pair a column with --match.")
    return notes


def validate(
    cut: StudyView,
    data: Data,
    *,
    spec: SpecSource | None = None,
    time_unit: str | None = None,
    men: Any = None,
    bands: Any = None,
    match: Any = None,
    codes: Data | None = None,
    keep: bool = False,
    update: str | None = None,
    **outcome: Any,
) -> Answer["Validation"]:
    """`outcome` has keys of the second file's outcome. The frame has each group's calibration.

    `update` names a view to save with updated risks. The answer is still for `cut`.
    """
    from analytics.apply import second_cohort as external
    from analytics.apply.updating import update_risks
    from analytics.comparison import records

    study, (given, folder) = cut.study, as_spec(spec)
    table = as_table(data, given.sheet)
    values = external.starting_values(study, table) if spec is None else spec_values(given)
    for column, starts in by_column("bands", bands or {}):
        set_value(values, ("columns", column, "bands"), starts)
    own = _second_spec(values, outcome, time_unit, men)
    first = own.model_copy(update={"outcomes": own.outcomes[: spec is not None]})
    second = external.read_second_cohort(
        cut, table, own, _pairs(match, table), code_table(codes, first, folder)
    )
    name = external.cohort_name("" if isinstance(data, pd.DataFrame) else str(data))
    name += " (simulated)" * (own.simulated and "simulated" not in name.lower())
    found = external.validate_on(cut, second, name)
    simulated = study.spec.simulated or own.simulated
    notes = [*_matched(second), *found.notes]
    if update is not None:
        update_risks(cut, external.Kept(name, second), update)
        notes.append(f'Saved the risks updated to {name}. Use them with --view "{update}".')
    elif keep:
        external.keep_cohort(study, name, second)
    notes += [f"Kept {name} with the study, for its pages and its report."] * bool(keep or update)
    frame = records.flat(records.calibration_records(found.calibration), found.standing)
    about = {"simulated": simulated, "updated_to": cut.update and cut.update.cohort}
    record = about | records.validation_record(found)
    frame = study.spec.model_copy(update={"simulated": simulated}).marked(frame)
    return Answer(found, frame, record, tuple(notes))
