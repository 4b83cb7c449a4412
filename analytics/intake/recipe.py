"""The frozen rules by which a study's variables come from the columns of a file."""

from collections.abc import Iterable
from dataclasses import dataclass

from analytics.errors import unknown_name
from analytics.intake.expressions import Expression
from analytics.intake.settings import OutcomeSettings
from analytics.intake.source import Source


@dataclass(frozen=True)
class Recipe:
    """`sources` is by column, and `variables` by the name that the variable has in the cohort.

    `outcomes` are the spec's, with every guess written out. `id` is the column that names
    patients, whether chosen or guessed.
    """

    sources: dict[str, Source]
    variables: dict[str, Expression]
    outcomes: tuple[OutcomeSettings, ...] = ()
    time_unit: str = ""
    id: str | None = None
    follow_up_unit: str = ""

    @property
    def file_unit(self) -> str:
        """Of the file's follow-up. It differs from `time_unit` where time is counted as age."""
        return self.follow_up_unit or self.time_unit

    @property
    def headings(self) -> dict[str, str]:
        """Each column as the file itself spelt it."""
        return {name: source.heading or name for name, source in self.sources.items()}

    def expression(self, variable: str) -> Expression:
        if variable not in self.variables:
            raise unknown_name("variable", variable, self.variables)
        return self.variables[variable]

    def sources_of(self, variables: str | Iterable[str]) -> tuple[Source, ...]:
        """The columns of the file that one variable or several need, in the file's order."""
        names = [variables] if isinstance(variables, str) else variables
        needed = {column for name in names for column in self.expression(name).columns}
        return tuple(source for name, source in self.sources.items() if name in needed)
