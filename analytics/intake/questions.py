"""Errors that are really questions, as data: the form asks them, and the terminal prints them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analytics.errors import UserError

Key = tuple[str | int, ...]


def flag(key: Key, value: str | None = None) -> str:
    """How an outcome's key is given in the terminal, where only the first outcome has flags."""
    if key[:-1] == ("outcomes", 0):
        shown = "" if value is None else " " + (value or '""')
        return f"--{str(key[-1]).replace('_', '-')}{shown}"
    shown = "" if value is None else f' = "{value}"'
    return f"{key[-1]}{shown} in the spec"


@dataclass(frozen=True)
class Choice:
    """`value` goes into the spec at the question's key, or at `key` where the choice has one."""

    label: str
    value: Any
    key: Key = ()


class Question(UserError):
    """The file cannot be read until the user decides something.

    `problem` and `ask` name no flag and no spec key, so a form can show them; `remedy` is the
    terminal's wording. `key` is the path in the spec that takes the answer. Without `choices` the
    answer is typed in, and with `several` it is a list of the chosen values.
    """

    def __init__(
        self,
        problem: str,
        ask: str = "",
        remedy: str = "",
        *,
        key: Key = (),
        choices: Sequence[Choice] = (),
        several: bool = False,
    ) -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem, self.ask, self.key = problem, ask, key
        self.choices, self.several = tuple(choices), several
