"""Decorators for compiled loops. numba is imported only when one is first compiled or loaded.

A user waits while a kernel compiles, and most of that goes on array expressions, slices that are
assigned to, and numpy's functions. So kernels are plain loops, on arrays that numpy has made.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np


@cache
def _numba() -> Any:
    """numba checks only a kernel's own file, so after an upgrade a cached kernel could go on
    running the old code of one that it calls. Each revision therefore has a folder of its own.
    """
    import numba
    from platformdirs import user_cache_dir

    sources = (file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    revision = hashlib.sha256(b"".join(s for s in sources if b"@kernel" in s)).hexdigest()
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("cutline")
    numba.config.CACHE_DIR = str(Path(root, revision[:12]))
    return numba


class Kernel:
    """Plain Python until its largest arguments add up to `plain` cells, and then compiled.

    That spares small inputs the wait for numba. Such a kernel must give the same bits both ways.
    """

    def __init__(self, py_func: Callable[..., Any], plain: int = 0, **options: Any) -> None:
        self.py_func, self.plain = py_func, plain
        self.targetoptions = options  # numba reads `inline` under this name.

    @cached_property
    def compiled(self) -> Any:
        return _numba().njit(self.py_func, nogil=True, no_cfunc_wrapper=True, **self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        """What numba sees where one kernel calls another."""
        return self.compiled._numba_type_

    @cached_property
    def _is_at_hand(self) -> bool:
        """Once numba has started, loading a kernel from its cache takes a few milliseconds."""
        files = f"*.{self.py_func.__name__}-*.nbi"
        return "numba" in sys.modules and any(Path(self.compiled.stats.cache_path).glob(files))

    def __call__(self, *arguments: Any) -> Any:
        if self.plain > 0 and not self._is_at_hand:
            self.plain -= max(getattr(each, "size", 0) for each in arguments)
            if self.plain > 0:
                with np.errstate(all="ignore"):
                    return self.py_func(*arguments)
        return self.compiled(*arguments)


class Part(Kernel):
    """Compiled within the kernels that call it, and plain Python to anything else."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _decorate(kind: type[Kernel], py_func: Any = None, /, **options: Any) -> Any:
    return kind(py_func, **options) if py_func else partial(_decorate, kind, **options)


kernel = partial(_decorate, Kernel, cache=True)
"""Cached on disk, and free of the GIL."""
kernel_in_place = partial(kernel, _nrt=False, error_model="numpy")
"""A kernel that only fills arrays that it is given. It is the quicker to compile, and to run."""
kernel_part = partial(_decorate, Part, _nrt=False, error_model="numpy", no_cpython_wrapper=True)
"""A piece of a kernel, which makes no array either."""
