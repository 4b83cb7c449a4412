"""`cutline fit`: from a file to a study."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from analytics.errors import UserError
from components.commands import output
from components.commands.clusters import class_lines

if TYPE_CHECKING:
    from analytics.intake.assembly import Assembly
    from analytics.studies.spec import Spec

Text = str | None
Texts = list[str] | None

_OUTCOME_KEYS = ("time", "event", "event_value", "competing_value", "competing_event", "start")
_MORE_OUTCOME_KEYS = ("end", "event_date", "death_date", "study_end", "entry", "time_as_age")
_ANSWER_KEYS = ("censored_value", "missing_outcome", "late_event")
_TOP_KEYS = ("id", "time_unit", "day_first", "decimal", "stray", "holdout", "validation_column")


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def _outcome(metavar: str | None, text: str, *names: str) -> Any:
    return _option("Outcome", metavar, text, *names)


def _columns(metavar: str | None, text: str, *names: str) -> Any:
    return _option("Columns", metavar, text, *names)


def _model(metavar: str | None, text: str) -> Any:
    return _option("Fitting", metavar, text)


def split_names(given: Sequence[str], known: Collection[str]) -> list[str]:
    """Names with commas between. A column's name may hold commas itself: the longest one wins."""
    names = []
    for parts in (text.split(",") for text in given):
        while parts:
            lengths = range(len(parts), 1, -1)
            length = next((n for n in lengths if ",".join(parts[:n]).strip() in known), 1)
            names.append(",".join(parts[:length]).strip())
            parts = parts[length:]
    return [name for name in names if name]


def _changes(flags: dict[str, Any], columns: Sequence[str]) -> dict[tuple[str | int, ...], Any]:
    """Each flag that was given, at its place in the spec."""
    from analytics.intake.settings import parse_condition

    changes: dict[tuple[str | int, ...], Any] = {
        ("outcomes", 0, key): flags[key]
        for key in _OUTCOME_KEYS + _MORE_OUTCOME_KEYS + _ANSWER_KEYS
    }
    changes |= {(key,): flags[key] for key in (*_TOP_KEYS, "sheet", "horizon", "origin", "seed")}
    changes |= {("hierarchy", key): flags[key] for key in ("criterion", "min_size")}
    lists = {(key,): flags[key] for key in ("features", "include", "exclude", "scores")}
    for key, given in (lists | {("kmeans", "variables"): flags["kmeans_variables"]}).items():
        changes[key] = split_names(given, columns) if given else None
    changes["where",] = [parse_condition(text, columns) for text in flags["where"] or ()]
    for column in split_names(flags["categories"] or (), columns):
        changes["columns", column, "kind"] = "category"
    if flags["exclude_negative_times"]:
        changes["outcomes", 0, "negative_time"] = "exclude"
    if flags["men"]:
        column, _, value = flags["men"].rpartition("=")
        if not column:
            raise UserError("--men takes a column and its value for men, such as Gender=1.")
        changes["columns", column, "men"] = value
    for text in flags["missing"] or ():
        column, _, codes = text.rpartition("=")
        if not column:
            raise UserError("--missing takes a column and its codes, such as nodes=98,99.")
        changes["columns", column, "missing"] = tuple(split_names([codes], ()))
    return {key: value for key, value in changes.items() if value is not None and value != []}


def _with_flags(flags: dict[str, Any], spec: "Spec", columns: Sequence[str]) -> "Spec":
    from analytics.studies.spec import make_spec, set_value, spec_values

    values = spec_values(spec)
    values.setdefault("outcomes", [{}])
    if flags["table1"]:
        values.setdefault("table1", {})
    if flags["holdout"] is not None:
        values.pop("validation_column", None)
    for key, value in _changes(flags, columns).items():
        set_value(values, key, value)
    return make_spec(values)


def _check_flags(flags: dict[str, Any]) -> None:
    if flags["holdout"] is not None and flags["validation_column"]:
        raise UserError("Give --holdout or --validation-column, not both.")
    timed = flags["time"] and flags["event"]
    dated = flags["start"] and (flags["event_date"] or (flags["end"] and flags["event"]))
    if not (flags["spec"] or timed or dated):
        raise UserError(
            "Say which columns hold the outcome: --time and --event; or --start, --end and "
            "--event; or --start, --event-date and --study-end. Or give a --spec."
        )


def _tell(assembly: "Assembly") -> None:
    """What was decided, so that a wrong guess is seen."""
    from analytics.cohort.follow_up import judged_by_folds
    from analytics.cohort.model import AGE
    from analytics.hierarchy.settings import ONLY_GUIDED
    from analytics.intake.decisions import CROSS_VALIDATED, Reason, flow_sentences
    from analytics.wording import counted, listed

    cohort = assembly.cohort
    unit = "years of age" if cohort.time_unit == AGE else cohort.time_unit
    for text in flow_sentences(assembly.flow):
        output.note(text)
    output.note(
        f"{counted(len(cohort), 'patient')}, {counted(int(cohort.outcome.event.sum()), 'event')} "
        f"({cohort.outcome.name}), {int(cohort.held_out.sum()):,} held out. "
        f"Time is in {unit or 'an unknown unit: give it with --time-unit'}."
    )
    if cohort.outcome.entry is not None:
        output.note(ONLY_GUIDED)
    if judged_by_folds(cohort):
        output.note(CROSS_VALIDATED)
    output.note(f"Risk factors: {listed((factor.title for factor in cohort.factors), 50)}.")
    for each in assembly.left_out:
        if each.reason not in (Reason.OUTCOME, Reason.CHOICE):
            undo = " Use it anyway with --include." if each.reason is Reason.LEAK else ""
            output.note(f'Not a risk factor: "{each.column}" {each.why}.{undo}')
    if assembly.not_available:
        absent = "; ".join(each.label for each in assembly.not_available)
        output.note(f"Not available from this file's columns: {absent}.")
    for text in (*assembly.notes, *map(str, assembly.open_questions)):
        output.note(text)


def fit(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="CSV, Excel, SPSS, Stata, SAS or Parquet.")
    ],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The folder to make or replace.")],
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML spec. Flags overrule it.")
    ] = None,
    name: Annotated[Text, typer.Option(help="The study's title; else its folder's name.")] = None,
    time: Annotated[
        Texts, _outcome("COL", "Length of follow-up. If repeated, the first filled.")
    ] = None,
    event: Annotated[Text, _outcome("COL", "Whether the event happened.")] = None,
    event_value: Annotated[Texts, _outcome("V", "The value that is the event. Repeatable.")] = None,
    censored_value: Annotated[Texts, _outcome("V", 'A value for no event; "" for empty.')] = None,
    competing_value: Annotated[Texts, _outcome("V", "The value of a competing event.")] = None,
    competing_event: Annotated[Text, _outcome("COL", "Marks competing events, as death.")] = None,
    time_unit: Annotated[Text, _outcome("UNIT", "days, weeks, months or years.")] = None,
    entry: Annotated[Text, _outcome("COL", "Delayed entry, on the scale of --time.")] = None,
    time_as_age: Annotated[Text, _outcome("COL", "Count time as age, from this age.")] = None,
    start: Annotated[Text, _outcome("COL", "Date of baseline, in place of --time.")] = None,
    end: Annotated[Text, _outcome("COL", "Date of the event or the last contact.")] = None,
    event_date: Annotated[Text, _outcome("COL", "Date of the event; empty if none.")] = None,
    death_date: Annotated[Text, _outcome("COL", "Date of death, a competing event.")] = None,
    study_end: Annotated[Text, _outcome("DATE", "The study's last day, as 2020-12-31.")] = None,
    day_first: Annotated[
        bool | None, _outcome(None, "How to read 01/02/2020.", "--day-first/--month-first")
    ] = None,
    codes: Annotated[Path | None, _outcome("FILE", "Dated ICD-10 codes, for the spec.")] = None,
    exclude_negative_times: Annotated[
        bool, _outcome(None, "Leave such patients out.", "--exclude-negative-times")
    ] = False,
    missing_outcome: Annotated[
        Literal["exclude"] | None, _outcome(None, "Leave such patients out, whoever they are.")
    ] = None,
    late_event: Annotated[
        Literal["censor", "count"] | None, _outcome(None, "An event after the last contact.")
    ] = None,
    where: Annotated[
        Texts, _columns("COL=V", "Keep only these rows. Also != < <= > >=. Repeatable.")
    ] = None,
    features: Annotated[Texts, _columns("A,B", "The only risk factors.")] = None,
    include: Annotated[Texts, _columns("A,B", "Use these besides the default ones.")] = None,
    exclude: Annotated[Texts, _columns("A,B", "Do not use these.")] = None,
    categories: Annotated[Texts, _columns("A,B", "Read these as categories.")] = None,
    table1: Annotated[bool, _columns(None, "Use the Table 1 factors.", "--table1")] = False,
    kmeans_variables: Annotated[Texts, _columns("A,B", "What k-means clusters on.")] = None,
    scores: Annotated[Texts, _columns("A,B", "Risk scores of your own to compare with.")] = None,
    id: Annotated[Text, _columns("COL", "The patient id, to keep with the study.")] = None,
    men: Annotated[Text, _columns("COL=V", "The value that means men.")] = None,
    missing: Annotated[Texts, _columns("COL=V,V", "Its codes for missing. Repeatable.")] = None,
    stray: Annotated[
        Literal["missing", "limit"] | None, _columns(None, 'What "<5" among numbers becomes.')
    ] = None,
    decimal: Annotated[Text, _columns("MARK", 'The decimal mark, "." or ",".')] = None,
    sheet: Annotated[Text, _columns("NAME", "The sheet of a workbook.")] = None,
    criterion: Annotated[
        Literal["auto", "guided", "martingale", "logrank"] | None,
        _model(None, "Split rule (auto)."),
    ] = None,
    min_size: Annotated[int | None, _model("N", "Fewest in a cluster (15 to 50).")] = None,
    horizon: Annotated[float | None, _model("T", "Time of the risks, in the time's unit.")] = None,
    origin: Annotated[
        float | None, _option("Fitting", "T", "With delayed entry, where risks start.", "--from")
    ] = None,
    holdout: Annotated[
        float | None, _model("SHARE", "Share held out (0.3, or cross-validation).")
    ] = None,
    validation_column: Annotated[Text, _model("COL", "1 marks a held-out patient.")] = None,
    seed: Annotated[int | None, _model("N", "Seed of everything random (1).")] = None,
    only: Annotated[Literal["hierarchy", "kmeans"] | None, _model(None, "Run one stage.")] = None,
    scheduler: Annotated[Text, _model("ADDRESS", "A Dask scheduler for repeated fits.")] = None,
) -> None:
    """Check a file of patients, and fit a study to it."""
    flags = dict(locals())
    _check_flags(flags)
    from analytics.hierarchy.view import View
    from analytics.studies.fitting import fit_study
    from analytics.studies.spec import Spec, read_spec
    from analytics.studies.views import settle

    base = read_spec(spec) if spec else Spec()
    with output.progress_bar() as progress:
        study = fit_study(
            data,
            out,
            base.model_copy(update={"sheet": sheet or base.sheet}),
            name=name,
            only=only,
            codes=codes,
            spec_folder=spec.parent if spec else Path(),
            scheduler=scheduler,
            complete_spec=partial(_with_flags, flags),
            on_cohort=_tell,
            note=output.note,
            progress=progress,
        )
    if only != "kmeans":
        output.note("\n".join(class_lines(settle(study, View(classes="auto")))))
    output.note(f'Saved the study. Open it with: cutline serve "{out}"')


def register(cli: typer.Typer) -> None:
    cli.command()(fit)
