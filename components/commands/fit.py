"""`cutline fit`, from a file to a study; and `cutline refit`, without some of its columns."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analytics.errors import UserError
from analytics.processes import HELPER, expect
from components.commands import output
from components.commands.clusters import class_lines
from components.commands.options import Text, Texts, option

if TYPE_CHECKING:
    from analytics.hierarchy.model import Hierarchies
    from analytics.studies.store import Study

Out = Annotated[Path, option("STUDY", "The folder to make or replace.")]
_outcome = partial(option, panel="Outcome")
_columns = partial(option, panel="Columns")
_model = partial(option, panel="Fitting")
_SAVED = 'Saved the study. Open it with: cutline serve "{}"'


def fit(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="CSV, Excel, SPSS, Stata, SAS or Parquet.")
    ],
    out: Out,
    spec: Annotated[Path | None, option("FILE", "A TOML spec. Flags overrule it.")] = None,
    name: Annotated[Text, option(None, "The study's title; else its folder's name.")] = None,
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
        float | None, _model("T", "With delayed entry, where risks start.", "--from")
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
    if not (only or scheduler):
        expect(HELPER)  # It starts on another core, while this process imports.
    from analytics.studies.fitting import fit_study

    lines: list[str] = []

    def grown(study: "Study", stage: "Hierarchies") -> None:
        from analytics.hierarchy.view import View
        from analytics.studies.views import settle

        lines.extend(class_lines(settle(study, View(classes="auto"), stage)))

    with output.progress_bar("Reading and checking the file") as progress:
        fit_study(**flags, tell=output.note, note=output.note, progress=progress, grown=grown)
    output.note("\n".join([*lines, _SAVED.format(out)]))


def refit(
    earlier: Annotated[Path, typer.Argument(metavar="STUDY", help="It is left as it is.")],
    without: Annotated[list[str], option("A,B", "The columns to leave out.")],
    out: Out,
) -> None:
    """Fit a study's patients again without some columns, such as those a second cohort lacks."""
    from analytics.studies.narrowing import write_narrowed
    from analytics.studies.options import split_names
    from analytics.studies.replacing import drafting
    from analytics.studies.stages import STAGES, run_stages
    from analytics.studies.store import Study

    study = Study.open(earlier)
    if out.resolve() == study.path:
        raise UserError("Give --out another folder: the columns would be lost from this study.")
    columns = split_names(without, study.intake().recipe.sources)
    stages = [stage for stage in STAGES if study.has(stage)] or STAGES
    with output.progress_bar() as progress, drafting(out, output.note) as draft:
        run_stages(write_narrowed(study, columns, draft, out.resolve().name), stages, progress)
    output.note(_SAVED.format(out))
