"""How this server was started. Kept in Flask's config, so that two apps in a process stay apart."""

from pathlib import Path

from flask import current_app
from pydantic import BaseModel


class Settings(BaseModel, frozen=True):
    home: Path
    studies: tuple[Path, ...] = ()
    read_only: bool = False


def current_settings() -> Settings:
    return current_app.config["CUTLINE"]
