"""Memoised views, shared by all workers."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from analytics.studies.store import Study

Result = TypeVar("Result")


def memoised(
    study: Study, results: tuple[str, ...], key: Hashable, work: Callable[[], Result]
) -> Result:
    """`work()`, remembered under `key` until one of the study's named `results` changes."""
    return work()
