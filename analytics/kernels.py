"""The decorator for compiled kernels: cached on disk, and free of the GIL."""

import hashlib
from functools import partial
from pathlib import Path

import numba
from platformdirs import user_cache_dir


def _revision() -> str:
    sources = (file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(b"".join(s for s in sources if b"@kernel" in s)).hexdigest()[:12]


# numba checks only a kernel's own file, so after an upgrade a cached kernel could go on running the
# old code of one that it calls. Each revision of the kernels therefore has a folder of its own.
numba.config.CACHE_DIR = str(Path(numba.config.CACHE_DIR or user_cache_dir("cutline"), _revision()))

kernel = partial(numba.njit, cache=True, nogil=True)
