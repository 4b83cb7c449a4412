"""Errors that a person can put right, and results that the data cannot give."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in the input. The message is shown as it is, and says what to do.

    It may quote a value from the file, so it is never logged.
    """


@dataclass(frozen=True)
class NotEstimable:
    """A model that could not be fitted. `reason` is a sentence for the reader."""

    reason: str


def unknown_name(what: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that does not exist, offering the nearest ones that do."""
    by_lower = {k.lower(): k for k in known}
    nearest = get_close_matches(name.lower(), by_lower, n=3, cutoff=0.5)
    nearest += [k for k in by_lower if name.lower() in k and k not in nearest]
    offer = " or ".join(f'"{by_lower[k]}"' for k in nearest[:3])
    return UserError(f'There is no {what} "{name}".' + (f" Did you mean {offer}?" if offer else ""))
