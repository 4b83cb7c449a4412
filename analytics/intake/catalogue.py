"""Every column of a table, read or set aside, and which of them holds each clinical role."""

from dataclasses import replace

from analytics.arrays import Bools, Floats
from analytics.cohort.roles import ROLES
from analytics.errors import UserError, unknown_name
from analytics.intake.copies import find_copies
from analytics.intake.decisions import LeftOut, Reason
from analytics.intake.derived import Variable, banded, by_role, from_parts
from analytics.intake.expressions import Expression, evaluate
from analytics.intake.questions import Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import guess_source, unlikely, unusable, without_role
from analytics.intake.reading.ids import id_column, stored_id
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import Column, read_column
from analytics.intake.settings import CohortSettings
from analytics.intake.source import Source
from analytics.intake.table1 import USED_ROLES


class Catalogue:
    """`columns` are those that could be variables, in the file's order, and `left_out` the rest.

    `named` are the columns that the user asked for, which overrules a guess against them. A column
    that cannot be read raises its question if the study needs it, unless `lenient`; otherwise the
    question is kept in `questions`. `guesses` has the source of every column that got as far.
    """

    def __init__(
        self,
        table: Table,
        settings: CohortSettings,
        extras: tuple[str, ...] = (),
        *,
        lenient: bool = False,
    ) -> None:
        self.table, self.settings = table, settings
        self.named = {*settings.features, *settings.include, *settings.scores, *extras}
        self.id = id_column(table, settings.id)
        self.stored_id = stored_id(table, settings)
        self.columns: dict[str, Column] = {}
        self.guesses: dict[str, Source] = {}
        self.left_out: dict[str, LeftOut] = {}
        self.questions: dict[str, Question] = {}
        self._for_rules: dict[str, Column] = {}
        for name in settings.columns:
            table.column(name)
        self.reserved = self._reserved()
        for name in table.columns:
            try:
                self._read(name, extras)
            except Question as question:
                if not lenient and self._is_needed(name):
                    raise
                self.questions[name] = question
                self.leave_out(name, Reason.CHOICE, "was not chosen")
        for name, why in find_copies(self._by_preference()).items():
            self.leave_out(name, Reason.COPY, why)
        self._one_column_a_role()
        for name in filter(None, (each.entry_column for each in settings.outcomes[:1])):
            self.left_out[name] = LeftOut(name, Reason.ENTRY, "is the time of entry")

    def _reserved(self) -> dict[str, LeftOut]:
        settings = self.settings
        uses = {name: "gives the outcome" for each in settings.outcomes for name in each.columns}
        if settings.validation_column:
            uses[settings.validation_column] = "marks the held-out patients"
        reserved = {name: LeftOut(name, Reason.OUTCOME, why) for name, why in uses.items()}
        if self.id and self.id not in reserved:
            stored = "is stored" if self.stored_id else "is not stored"
            reserved[self.id] = LeftOut(self.id, Reason.ID, f"is the patient id, and {stored}")
        return reserved

    def is_chosen(self, name: str) -> bool:
        """Whether the user means a column, or BMI or eGFR from their parts, as a risk factor."""
        settings = self.settings
        by_default = not (settings.features or settings.table1 or name in settings.scores)
        asked = name in settings.features or name in settings.include
        in_bands = bool(settings.column(name).bands)
        return (by_default or asked) and name not in settings.exclude and not in_bands

    def _is_needed(self, name: str) -> bool:
        role = self.guesses[name].factor.role if name in self.guesses else None
        for_table1 = bool(self.settings.table1) and role in USED_ROLES
        in_bands = bool(self.settings.column(name).bands)
        return self.is_chosen(name) or name in self.named or for_table1 or in_bands

    def _read(self, name: str, extras: tuple[str, ...]) -> None:
        if name in self.reserved:
            self.left_out[name] = self.reserved[name]
            return
        cells, given = Cells(self.table, name), self.settings.column(name)
        guess = None if name in self.named else unlikely(cells, given)
        if left_out := guess or unusable(cells, given):
            self.left_out[name] = left_out
        elif name in self.settings.exclude and name not in (*self.settings.scores, *extras):
            self.leave_out(name, Reason.CHOICE, "was excluded")
        else:
            self.guesses[name] = guess_source(cells, given)
            self.columns[name] = read_column(cells, self.guesses[name])

    def leave_out(self, name: str, reason: Reason, why: str) -> None:
        """A column that the user named stays, as a score or a k-means variable."""
        self.left_out[name] = LeftOut(name, reason, why)
        if name not in self.named:
            self.columns.pop(name, None)

    def leave_out_ids_among(self, rows: Bools) -> None:
        """An id may show itself only once each patient has one row."""
        table = replace(self.table, frame=self.table.frame[rows])
        for name in [name for name in self.columns if name not in self.named]:
            if found := unlikely(Cells(table, name), self.settings.column(name)):
                self.leave_out(name, found.reason, found.why)

    def _by_preference(self) -> list[Column]:
        """What the user named first, then what has a role, in its standard unit."""

        def rank(column: Column) -> tuple[bool, ...]:
            name, factor = column.source.name, column.source.factor
            standard = factor.role is not None and factor.unit == ROLES[factor.role].unit
            stated = self.settings.column(name).role
            asked = name in self.named and self.is_chosen(name)
            is_score = name in self.settings.scores
            return (not stated, not asked, not factor.role, not standard, is_score)

        return sorted(self.columns.values(), key=rank)

    def _one_column_a_role(self) -> None:
        holders: dict[str, str] = {}
        for column in self._by_preference():
            name, role = column.source.name, column.source.factor.role
            if role is None or holders.setdefault(role, name) == name:
                continue
            if self.settings.column(name).role:
                raise UserError(
                    f'Columns "{holders[role]}" and "{name}" both have the role "{role}". '
                    "Give it to one of them."
                )
            own = without_role(Cells(self.table, name), self.settings.column(name)).factor
            factor = replace(column.source.factor, label=own.label, role=None, levels=own.levels)
            self.guesses[name] = replace(column.source, factor=factor)
            self.columns[name] = replace(column, source=self.guesses[name])

    def variables(self) -> dict[str, Variable]:
        """The columns, and BMI and eGFR from their parts unless the file has a column so named."""
        found = {name: Variable.of(column.source) for name, column in self.columns.items()}
        taken = {name.lower() for name in self.table.columns}
        derived = from_parts(by_role(found.values()))
        return found | {v.factor.name: v for v in derived if v.factor.name not in taken}

    def roles(self) -> dict[str, Variable]:
        return by_role(self.variables().values())

    def column(self, name: str) -> Column:
        """Any column, for a rule may name one that is no risk factor itself."""
        if name not in self.columns and name not in self._for_rules:
            cells, given = Cells(self.table, name), self.settings.column(name)
            if (left_out := unusable(cells, given)) and left_out.reason is not Reason.CONSTANT:
                raise UserError(f'Column "{name}" {left_out.why}, so no rule can use it.')
            self._for_rules[name] = read_column(cells, without_role(cells, given))
        return self.columns.get(name) or self._for_rules[name]

    def find(self, name: str) -> Variable:
        if name in self.table.columns:
            return Variable.of(self.column(name).source)
        if name not in (variables := self.variables()):
            raise unknown_name("column", name, [*self.table.columns, *variables])
        return variables[name]

    def in_bands(self, name: str) -> Variable:
        return banded(self.find(name), self.settings.column(name).edges)

    def values(self, expression: Expression) -> Floats:
        return evaluate(expression, {name: self.column(name).values for name in expression.columns})
