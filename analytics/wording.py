"""Counts and lists as they read in a sentence."""

from collections.abc import Iterable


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
