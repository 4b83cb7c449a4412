"""Serving other people under gunicorn: several processes, each replaced if it dies."""

import os
import signal
import socket
from collections.abc import Callable

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter


class _Supervisor(Arbiter):
    """Stops at once, as on Ctrl+C, and not after the requests that a browser keeps open."""

    handle_term = Arbiter.handle_int
    # gunicorn would reload, and so outlive a closed terminal. nohup still keeps it running.
    is_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN

    def handle_hup(self) -> None:
        if not self.is_nohup:
            self.handle_int()


def serve(server: Flask, listener: socket.socket, threads: int, close: Callable[[], None]) -> None:
    """Ends the process. Only the supervisor calls `close`, after its workers have ended."""
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": os.environ.get("WEB_CONCURRENCY", 2),
        "threads": threads,
        "timeout": 120,
        "graceful_timeout": 2,
        "loglevel": "error",
        "control_socket_disable": True,
        "on_exit": lambda supervisor: close(),
    }

    class Application(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return server

    _Supervisor(Application()).run()
