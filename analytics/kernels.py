"""Decorators for compiled loops. numba is imported only when one is first compiled or loaded.

A user waits while a kernel compiles, and most of that goes on array expressions, slices that are
assigned to, and numpy's functions. So kernels are plain loops, on arrays that numpy has made.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from analytics.work import setting

_only: ContextVar[Callable[[str], bool] | None] = ContextVar("only", default=None)


@cache
def _folder() -> Path:
    """numba checks only a kernel's own file, so after an upgrade a cached kernel could go on
    running the old code of one that it calls. Each revision therefore has a folder of its own.
    """
    from platformdirs import user_cache_dir

    sources = (file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    revision = hashlib.sha256(b"".join(s for s in sources if b"@kernel" in s)).hexdigest()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("cutline"), revision[:12])


def is_first_use() -> bool:
    """True once for each cache, and never where it cannot be written."""
    try:
        (_folder() / "used").mkdir(parents=True)
    except OSError:
        return False
    return True


def compiling_only(chosen: Callable[[str], bool]) -> AbstractContextManager[None]:
    """In this thread, the kernels with a `chosen` name are compiled and the others are plain."""
    return setting(_only, chosen)


def start_numba() -> None:
    """What the first compiled kernel would otherwise wait for."""
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    # Not within numba's compiler lock: a thread that is making the context takes that second.
    rtsys.initialize(cpu_target.target_context)


def _load(cache: Any, signature: Any, context: Any) -> Any:
    """numba's own would first import all that it can compile, which takes a fifth of a second."""
    start_numba()
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def _lightly(compile: Callable[[Any], Any], signature: Any) -> Any:
    """For a part, which each caller optimises again. The caller holds numba's compiler lock."""
    from numba import config

    earlier, config.OPT = config.OPT, min(config.OPT, 1)
    try:
        return compile(signature)
    finally:
        config.OPT = earlier


class Kernel:
    """Plain Python until its largest arguments add up to `plain` cells, and then compiled.

    That spares small inputs the wait for numba. Such a kernel must give the same bits both ways.
    """

    def __init__(self, py_func: Callable[..., Any], plain: int = 0, **options: Any) -> None:
        self.py_func, self.plain = py_func, plain
        self.targetoptions = options  # numba reads `inline` under this name.

    @cached_property
    def compiled(self) -> Any:
        import numba

        numba.config.CACHE_DIR = str(_folder())
        compiled = numba.njit(self.py_func, nogil=True, no_cfunc_wrapper=True, **self.targetoptions)
        if self.targetoptions.get("cache"):
            compiled._cache.load_overload = partial(_load, compiled._cache)
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """What numba sees where one kernel calls another."""
        return self.compiled._numba_type_

    @cached_property
    def _is_cached(self) -> bool:
        files = f"{self.py_func.__module__.rpartition('.')[2]}.{self.py_func.__name__}-*.nbi"
        return any(Path(self.compiled.stats.cache_path).glob(files))

    def _runs_plain(self, arguments: tuple[Any, ...]) -> bool:
        if chosen := _only.get():
            return not chosen(self.py_func.__name__)
        # Once numba has started, loading a kernel from its cache takes a few milliseconds.
        if self.plain <= 0 or ("numba" in sys.modules and self._is_cached):
            return False
        self.plain -= max(getattr(each, "size", 0) for each in arguments)
        return self.plain > 0

    def __call__(self, *arguments: Any) -> Any:
        if not self._runs_plain(arguments):
            return self.compiled(*arguments)
        from numpy import errstate  # Not before compiling has been set going.

        with errstate(all="ignore"):
            return self.py_func(*arguments)


class InnerKernel(Kernel):
    """Compiled within the kernels that call it, and plain Python to anything else."""

    @cached_property
    def compiled(self) -> Any:
        compiled = super().compiled
        compiled.compile = partial(_lightly, compiled.compile)
        return compiled

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _decorate(kind: type[Kernel], py_func: Any = None, /, **options: Any) -> Any:
    return kind(py_func, **options) if py_func else partial(_decorate, kind, **options)


kernel = partial(_decorate, Kernel, cache=True)
"""Cached on disk, and free of the GIL."""
kernel_in_place = partial(kernel, _nrt=False, error_model="numpy")
"""A kernel that only fills arrays that it is given. It is the quicker to compile, and to run."""
kernel_part = partial(
    _decorate, InnerKernel, _nrt=False, error_model="numpy", no_cpython_wrapper=True
)
"""A piece of a kernel, which makes no array either."""
