"""The part of a spec that turns a table into a cohort. Conditions are data, never code."""

import re
from collections.abc import Collection
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from analytics.cohort.model import Kind, Threshold
from analytics.cohort.roles import ROLES
from analytics.errors import UserError, unknown_name


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else () if value is None else (value,)


Value = bool | int | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(_as_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
TimeUnit = Literal["days", "weeks", "months", "years"]


class _Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True):
    pass


class CodeSettings(_Settings, frozen=True):
    """An outcome read from a second table, with a row for each dated ICD-10 code."""

    file: str = ""
    id: str
    code: str
    date: str
    preset: Literal["cvd"] | None = None
    icd10: Names = ()

    @model_validator(mode="after")
    def _has_codes(self) -> Self:
        if not (self.preset or self.icd10):
            raise ValueError('give preset = "cvd" or a list such as icd10 = ["I20-I25", "I63"]')
        return self


OF_THE_SCALE = {"entry", "time_as_age"}
OF_THE_WHOLE = {"first_of", "name", "is_death", "negative_time", "missing_outcome", "late_event"}
OF_THE_WHOLE |= OF_THE_SCALE


class OutcomeSettings(_Settings, frozen=True):
    """`time_as_age` is the column of ages at baseline, and "" says to count time in the study."""

    name: str | None = None
    time: str | tuple[str, ...] | None = None
    event: str | None = None
    event_value: Values = ()
    censored_value: Values = ()
    start: str | None = None
    end: str | None = None
    event_date: str | None = None
    study_end: date | None = None
    codes: CodeSettings | None = None
    competing_value: Values = ()
    competing_event: str | None = None
    death_date: str | None = None
    is_death: bool | None = None
    negative_time: Literal["refuse", "exclude"] = "refuse"
    missing_outcome: Literal["exclude"] | None = None
    late_event: Literal["censor", "count"] | None = None
    first_of: tuple["OutcomeSettings", ...] = ()
    entry: str | None = None
    time_as_age: str | None = None

    @field_validator("time", mode="before")
    @classmethod
    def _one_time_plainly(cls, time: Any) -> Any:
        return time[0] if isinstance(time, list | tuple) and len(time) == 1 else time

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.entry and self.time_as_age:
            raise ValueError("give entry or time_as_age, not both")
        if any(part.entry_column for part in self.first_of):
            raise ValueError("entry and time_as_age belong beside first_of, not in its parts")
        if self.first_of:
            if self.model_dump(exclude_defaults=True).keys() - OF_THE_WHOLE:
                raise ValueError("with first_of, the columns belong in its parts")
            if len(self.first_of) < 2 or any(part.first_of for part in self.first_of):
                raise ValueError("first_of takes two plain outcomes or more")
            return self
        if bool(self.time) == bool(self.start):
            raise ValueError("give either time (a column of follow-up times) or start (of dates)")
        if self.time and (self.end or self.event_date or self.study_end or self.codes):
            raise ValueError("end, event_date, study_end and codes go with start, not with time")
        if self.time and self.death_date:
            raise ValueError("death_date goes with start; with time, use competing_event")
        if not (self.event or self.event_date or self.codes):
            raise ValueError("give event, or with dates event_date or codes")
        if self.codes and (self.event or self.event_date):
            raise ValueError("give codes, or event and event_date, not both")
        if self.start and self.event and not (self.end or self.event_date):
            raise ValueError("give end: the column with the date of the event or last contact")
        if self.competing_value and not (self.event or self.competing_event):
            raise ValueError("competing_value needs event or competing_event")
        return self

    @property
    def times(self) -> tuple[str, ...]:
        return tuple(_as_list(self.time))

    @property
    def entry_column(self) -> str | None:
        """Not among `columns`: an age is still read, for what is calculated from it."""
        return self.entry or self.time_as_age or None

    @property
    def code_tables(self) -> tuple[CodeSettings, ...]:
        return tuple(each.codes for each in (self, *self.first_of) if each.codes)

    @property
    def dates(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.start, self.end, self.event_date, self.death_date)))

    @property
    def columns(self) -> tuple[str, ...]:
        own = (*self.times, *filter(None, (self.event, self.competing_event)), *self.dates)
        return tuple(dict.fromkeys(own + tuple(c for part in self.first_of for c in part.columns)))


def _edge(band: Value) -> Threshold:
    return Threshold(float(str(band).removeprefix(">")), strict=str(band).startswith(">"))


class ColumnSettings(_Settings, frozen=True):
    """What is not given is guessed. `role = ""` says that the column has none."""

    kind: Kind | None = None
    label: str | None = None
    role: str | None = None
    unit: str | None = None
    levels: dict[str, str] = {}
    ordered: bool | None = None
    yes: Values = ()
    men: Values = ()
    missing: Values | None = None
    stray: Literal["missing", "limit"] | None = None
    replace: dict[str, float] = {}
    cutoffs: tuple[float, ...] = ()
    bands: Values = ()

    @field_validator("bands", mode="before")
    @classmethod
    def _split(cls, bands: Any) -> Any:
        """As typed into the form: "20 50", "20, 50" or "> 20; > 50"."""
        return re.findall(r"(?:>\s*)?[^\s;]*[^\s;,]", bands) if isinstance(bands, str) else bands

    @field_validator("bands")
    @classmethod
    def _ascending(cls, bands: tuple[Value, ...]) -> tuple[Value, ...]:
        if not all(re.fullmatch(r">?\s*-?\d*\.?\d+", str(band)) for band in bands):
            raise ValueError("give the numbers at which bands begin, such as 20 50, or >20 >50")
        if any(a.value >= b.value for a, b in pairwise(map(_edge, bands))):
            raise ValueError("the numbers must ascend")
        return bands

    @property
    def edges(self) -> tuple[Threshold, ...]:
        return tuple(map(_edge, self.bands))

    @field_validator("role")
    @classmethod
    def _known_role(cls, role: str | None) -> str | None:
        if role and role not in ROLES:
            raise ValueError(str(unknown_name("role", role, ROLES)))
        return role


_GUESSED = ColumnSettings.model_construct()


def parse_condition(text: str, columns: Collection[str] = ()) -> dict[str, str]:
    """ "age>=18" as a condition's keys. A name may hold such signs itself, if among `columns`."""
    signs = list(re.finditer("[<>!]=|==?|[<>]", text))
    named = [sign for sign in signs if text[: sign.start()].strip() in columns]
    for sign in named[-1:] or signs[:1]:
        column, value = text[: sign.start()].strip(), text[sign.end() :].strip()
        if column and value:
            return {"column": column, "operator": sign[0].replace("==", "="), "value": value}
    raise UserError(f'"{text}" is no condition. Write one such as "PARAMCD=OS" or "age>=18".')


class Condition(_Settings, frozen=True):
    """One comparison of a column, or `all` or `any` of further conditions."""

    column: str | None = None
    operator: Literal["<", "<=", ">", ">=", "=", "!=", "missing", "present"] | None = None
    value: Values = ()
    all: tuple["Condition", ...] = ()
    any: tuple["Condition", ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        return parse_condition(data) if isinstance(data, str) else data

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.column) + bool(self.all) + bool(self.any) != 1:
            raise ValueError("give one of column, all and any")
        if self.column and not self.operator:
            raise ValueError('give an operator, such as ">=" or "missing"')
        if self.column and bool(self.value) == (self.operator in ("missing", "present")):
            raise ValueError(f'"{self.operator}" takes {"no" if self.value else "a"} value')
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        nested = (name for part in self.all + self.any for name in part.columns)
        return (self.column,) if self.column else tuple(nested)

    @property
    def text(self) -> str:
        if not self.column:
            parts = (p.text if p.column else f"({p.text})" for p in self.all + self.any)
            return (" and " if self.all else " or ").join(parts)
        signs = {"<=": "≤", ">=": "≥", "!=": "≠", "missing": "is missing", "present": "is present"}
        sign = signs.get(self.operator or "", self.operator)
        return f"{self.column} {sign} {', '.join(map(str, self.value))}".strip()


class NamedCondition(Condition, frozen=True):
    """A named condition: a yes/no risk factor, or a reason to leave patients out."""

    name: str = Field(min_length=1)


class Table1Settings(_Settings, frozen=True):
    """Paper A's factors. The limits are in mmHg, mg/dL and kg/m², whatever the file's units."""

    exclusions: bool = False
    sbp: float = Field(default=140, gt=0)
    dbp: float = Field(default=90, gt=0)
    ldl: float = Field(default=130, gt=0)
    triglycerides: float = Field(default=150, gt=0)
    hdl_men: float = Field(default=40, gt=0)
    hdl_women: float = Field(default=50, gt=0)
    bmi: float = Field(default=30, gt=0)
    fpg_normal: float = Field(default=100, gt=0)
    fpg_high: float = Field(default=110, gt=0)
    fpg_diabetes: float = Field(default=126, gt=0)

    @model_validator(mode="after")
    def _bands_ascend(self) -> Self:
        if self.fpg_normal >= self.fpg_high:
            raise ValueError("the limit of normal FPG must be below that of high FPG")
        return self


class CohortSettings(_Settings, frozen=True):
    """`id` is guessed when None, and "" says that there is none."""

    outcomes: tuple[OutcomeSettings, ...] = ()
    id: str | None = None
    store_id: bool = True
    time_unit: TimeUnit | None = None
    origin: float | None = Field(default=None, ge=0)
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    stray: Literal["missing", "limit"] | None = None
    sheet: str | None = None
    features: Names = ()
    include: Names = ()
    exclude: Names = ()
    scores: Names = ()
    holdout: float | None = Field(default=None, ge=0, lt=1)
    validation_column: str | None = None
    columns: dict[str, ColumnSettings] = {}
    table1: Table1Settings | None = None
    factors: tuple[NamedCondition, ...] = ()
    exclusions: tuple[NamedCondition, ...] = ()
    where: Annotated[tuple[Condition, ...], BeforeValidator(_as_list)] = ()

    @field_validator("time_unit", mode="before")
    @classmethod
    def _plural(cls, unit: Any) -> Any:
        return f"{unit.lower().removesuffix('s')}s" if isinstance(unit, str) else unit

    @model_validator(mode="before")
    @classmethod
    def _gather_outcome(cls, data: Any) -> Any:
        """The keys of a single outcome may stand at the top, as `time` and `event` do."""
        if not isinstance(data, dict) or data.get("outcomes"):
            return data
        outcome = {k: v for k, v in data.items() if k in OutcomeSettings.model_fields}
        rest = {k: v for k, v in data.items() if k not in outcome}
        return {**rest, "outcomes": [outcome]} if outcome else data

    @property
    def used(self) -> tuple[str, ...]:
        """Every column that is asked for by name."""
        rules = (*self.factors, *self.exclusions, *self.where)
        names = (self.id, self.validation_column, *self.features, *self.include, *self.scores)
        names += tuple(name for own in self.outcomes for name in (own.entry_column, *own.columns))
        return (*filter(None, names), *(name for rule in rules for name in rule.columns))

    def column(self, name: str) -> ColumnSettings:
        own = self.columns.get(name) or _GUESSED
        return own.model_copy(update={"stray": own.stray or self.stray}) if self.stray else own
