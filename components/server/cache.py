"""Memoised views, shared by all workers: in private files, or in Redis."""

import hashlib
import hmac
import logging
import pickle
from base64 import b64decode, b64encode
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from cachelib.serializers import JSONSerializer
from flask import Flask, current_app, has_app_context
from flask_caching import Cache
from flask_caching.backends import FileSystemCache

from analytics.errors import UserError
from analytics.studies.store import Study
from components.server.settings import signed

Result = TypeVar("Result")

_log = logging.getLogger("cutline")


class TextFiles(FileSystemCache):
    """The library would write its count of entries as a pickle, before it reads the settings."""

    serializer = JSONSerializer()  # type: ignore[assignment]


def attach(server: Flask) -> None:
    settings, workspace = server.config["CUTLINE"], server.config["CUTLINE_WORKSPACE"]
    config: dict[str, object] = {
        "CACHE_TYPE": f"{__name__}.TextFiles",
        "CACHE_DIR": str(workspace.folder("cutline-cache")),
    }
    if settings.redis_url:
        if not find_spec("redis"):
            raise UserError('CUTLINE_REDIS_URL needs the "deploy" extra: pip install ".[deploy]"')
        config = {
            "CACHE_TYPE": "RedisCache",
            "CACHE_REDIS_URL": settings.redis_url,
            "CACHE_KEY_PREFIX": "cutline:",
            "CACHE_OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 2},
        }
    # Entries are text, so that one is unpickled only after its signature has been checked.
    config |= {"CACHE_SERIALIZER": JSONSerializer, "CACHE_DEFAULT_TIMEOUT": 24 * 3600}
    server.config["CUTLINE_CACHE"] = Cache(server, config=config, with_jinja2_ext=False)


@cache
def _code_revision() -> int:
    """An upgrade must not be served what the code before it drew."""
    root = Path(__file__).parents[2]
    sources = (file for top in ("analytics", "components") for file in (root / top).rglob("*.py"))
    return max(file.stat().st_mtime_ns for file in sources)


@contextmanager
def _if_reachable() -> Iterator[None]:
    """Without its cache the server is slower, and no less right."""
    try:
        yield
    except Exception as error:
        _log.warning("The cache was passed over: %s", type(error).__name__)


def memoised(
    study: Study, results: tuple[str, ...], key: Hashable, work: Callable[[], Result]
) -> Result:
    """`work()`, remembered under `key` until one of the study's named `results` changes.

    `key` is told apart by its `repr`. Outside a server, `work` is simply called.
    """
    store = current_app.config.get("CUTLINE_CACHE") if has_app_context() else None
    if store is None:
        return work()
    name = hashlib.sha256(
        f"{_code_revision()}{study.revision(*results)}{key!r}".encode()
    ).hexdigest()
    with _if_reachable():
        # Asked first, since the library logs a warning for an entry that Redis lacks.
        signature, _, content = ((store.has(name) and store.get(name)) or "").partition(" ")
        if hmac.compare_digest(signature, signed(f"view {name} {content}")):
            return pickle.loads(b64decode(content))
    result = work()
    with _if_reachable():
        content = b64encode(pickle.dumps(result)).decode()
        store.set(name, signed(f"view {name} {content}") + f" {content}")
    return result


def forget_views() -> None:
    """Empty the cache, so that nothing of a deleted study stays behind."""
    with _if_reachable():
        current_app.config["CUTLINE_CACHE"].clear()
