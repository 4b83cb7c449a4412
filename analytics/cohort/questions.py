"""Errors that are really questions, as data: the form asks them, and the terminal prints them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from analytics.errors import UserError


@dataclass(frozen=True)
class Choice:
    """`value` goes into the spec at the question's key, or at `key` where the choice has one."""

    label: str
    value: Any
    key: tuple[str | int, ...] = ()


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
        column: str = "",
        key: tuple[str | int, ...] = (),
        choices: Sequence[Choice] = (),
        several: bool = False,
    ) -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem, self.ask, self.remedy = problem, ask, remedy
        self.column, self.key, self.choices, self.several = column, key, tuple(choices), several


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], limit: int = 6) -> str:
    """ "a, b and c", ending in "and 4 more" past the limit."""
    texts = [str(item) for item in items]
    if len(texts) > limit:
        texts = [*texts[:limit], f"{len(texts) - limit:,} more"]
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def quoted(items: Iterable[object], limit: int = 6) -> str:
    return listed((f'"{str(item)[:80]}"' for item in items), limit)
