"""Writing files whole or not at all, and leaving nothing behind when the process is stopped."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_STOPS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


@contextmanager
def cleaning_up(clean: Callable[[], object]) -> Iterator[None]:
    """Run `clean` when the block ends, even by a signal that would end the process at once."""

    def stop(number: int, frame: object) -> None:
        # No exception: it would wait for worker threads, and a callback could swallow it.
        try:
            clean()
        finally:
            os._exit(128 + number)

    main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _STOPS if main and signal.getsignal(each) is signal.SIG_DFL]
    for each in taken:
        signal.signal(each, stop)
    try:
        yield
    finally:
        try:
            clean()
        finally:
            for each in taken:
                signal.signal(each, signal.SIG_DFL)


@contextmanager
def whole_file(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well. `mode` is for a new one."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    with cleaning_up(lambda: draft.unlink(missing_ok=True)):
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(OSError):
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def write_whole(path: Path, content: str | bytes) -> None:
    with whole_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
