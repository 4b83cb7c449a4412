"""`cutline validate`: a study's clusters on a second cohort."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analytics.errors import UserError
from components.commands import output
from components.commands.compare import print_models
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    from analytics.apply.new_files import External
    from analytics.comparison.external import Validation
    from analytics.intake.reading.table import Table
    from analytics.studies.spec import Spec

Text = str | None
Texts = list[str] | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The second file")


def _pairs(given: Texts, table: "Table") -> dict[str, str]:
    """Either name may hold "=" itself, so the part after it must be a column of the file."""
    pairs = {}
    for text in given or ():
        if "=" not in text:
            raise UserError("--match takes the study's column and the file's, such as FPG=glucose.")
        cuts = [at for at, sign in enumerate(text) if sign == "="]
        at = next((at for at in cuts if text[at + 1 :] in table.columns), cuts[-1])
        pairs[text[:at]] = text[at + 1 :]
    return pairs


def _spec(values: dict[str, Any], outcome: dict[str, Any], unit: Text, men: Text) -> "Spec":
    from analytics.studies.spec import make_spec, set_value

    known = values.get("outcomes", [{}])[0]
    given = {key: value for key, value in outcome.items() if value}
    if "time" in given and given["time"] != known.get("time"):
        values.pop("time_unit", None)
    if "event" in given and given["event"] != known.get("event"):
        known = {"time": known["time"]} if "time" in known else {}
    values["outcomes"] = [known | given]
    if not (known | given).keys() & {"event", "event_date", "codes"}:
        raise UserError(
            "This file does not have the study's outcome columns. Name its own with --time and "
            "--event, or give a --spec."
        )
    if unit:
        values["time_unit"] = unit
    if men:
        column, _, value = men.rpartition("=")
        set_value(values, ("columns", column, "men"), value)
        set_value(values, ("columns", column, "role"), "sex")
    return make_spec(values)


def _tell(second: "External", validation: "Validation") -> None:
    """What was matched, so that a wrong guess is seen."""
    for match in second.matches:
        if match.found and (match.found != match.column or match.how):
            output.note(
                f'{match.label}: column "{match.found}"{f", {match.how}" * bool(match.how)}.'
            )
    if absent := [match.label for match in second.matches if not match.found]:
        output.note(f"Not in this file: {', '.join(absent)}. Pair a column with --match.")
    for note in validation.notes:
        output.note(note)


def _print(validation: "Validation", format: Format, title: str, simulated: bool) -> None:
    from components.tables import evidence_records as records
    from components.tables.evidence import calibration_table
    from components.text.evidence import second_cohort_sentence

    if format is Format.JSON:
        output.print_json({"simulated": simulated} | records.validation_record(validation))
    elif format is Format.CSV:
        frame = records.flat(
            records.calibration_records(validation.calibration), validation.standing
        )
        output.print_csv(frame.assign(data="simulated") if simulated else frame)
    else:
        print(f"{title}, {validation.standing} cut. {second_cohort_sentence(validation)}\n")
        print_models(validation)
        table = calibration_table(validation.calibration)
        output.print_table(table, numbers=table.columns[2:].tolist())


@takes_view
def validate(
    study: StudyArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A second cohort, with outcomes.")],
    view: ViewOptions,
    spec: Annotated[Path | None, _option("FILE", "A spec for it; else the study's own.")] = None,
    time: Annotated[Text, _option("COL", "Length of follow-up.")] = None,
    event: Annotated[Text, _option("COL", "Whether the event happened.")] = None,
    event_value: Annotated[Texts, _option("V", "The value that is the event.")] = None,
    competing_value: Annotated[Texts, _option("V", "The value of a competing event.")] = None,
    competing_event: Annotated[Text, _option("COL", "Marks competing events.")] = None,
    time_unit: Annotated[Text, _option("UNIT", "days, weeks, months or years.")] = None,
    men: Annotated[Text, _option("COL=V", "The value that means men.")] = None,
    match: Annotated[Texts, _option("A=B", "The study's column A is its B. Repeatable.")] = None,
    codes: Annotated[Path | None, _option("FILE", "Its dated ICD-10 codes.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Apply the clusters at a cut to a second cohort: concordance, calibration and curves there."""
    from analytics.apply.second_cohort import read_second_cohort, starting_values, validate_on
    from analytics.intake.formats import read_table
    from analytics.studies.spec import read_spec, spec_values

    cut = view.open(study)
    opened = cut.study
    given = read_spec(spec) if spec else None
    table = read_table(data, sheet=given.sheet if given else None)
    outcome = {"time": time, "event": event, "event_value": event_value}
    outcome |= {"competing_value": competing_value, "competing_event": competing_event}
    own = _spec(
        spec_values(given) if given else starting_values(opened, table), outcome, time_unit, men
    )
    if spec and not codes and (files := [t.file for t in own.outcomes[0].code_tables if t.file]):
        codes = spec.parent / files[0]
    pairs = _pairs(match, table)
    second = read_second_cohort(cut, table, own, pairs, read_table(codes) if codes else None)
    validation = validate_on(cut, second)
    _tell(second, validation)
    _print(validation, format, opened.title, opened.spec.simulated or own.simulated)


def register(cli: typer.Typer) -> None:
    cli.command()(validate)
