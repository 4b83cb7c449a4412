"""How this server was started. Kept in Flask's config, so that two apps in a process stay apart."""

import hmac
import os
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from flask import current_app
from pydantic import (
    BaseModel,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from analytics.errors import UserError
from analytics.intake.limits import MAX_BYTES
from analytics.studies.workspace import Workspace, default_home

MEGABYTE = 1024**2


class Settings(BaseModel, frozen=True, extra="forbid"):
    """Each field is also read from the environment, as CUTLINE_ and its name in capitals."""

    home: Path = Field(default_factory=default_home)
    studies: tuple[Path, ...] = ()
    public: bool = False
    read_only: bool = Field(default=False, validate_default=True)
    secret: str = Field(default="", pattern=r"^(|.{16,})$", repr=False)
    url: str = Field(default="", pattern=r"^(|https?://[^/?#@\s]+(/[\w.~-]+)*/?)$")
    hosts: tuple[str, ...] = ()
    jobs: int = Field(default=3, ge=1)
    upload_mb: int = Field(default=MAX_BYTES // MEGABYTE, ge=1, le=MAX_BYTES // MEGABYTE)
    redis_url: str = Field(default="", pattern=r"^(|(rediss?|unix)://.+)$", repr=False)

    @classmethod
    def from_environment(cls, **given: Any) -> "Settings":
        """Whatever is `given`, and not empty or false, wins over the environment."""
        found = {name: os.environ.get(variable(name)) for name in cls.model_fields}
        try:
            return cls.model_validate({k: v for d in (found, given) for k, v in d.items() if v})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]) if first["loc"] else ""
            reason = _FORMS.get(name) or first["msg"].removeprefix("Value error, ")
            raise UserError(f"{variable(name)}: {reason}." if name else reason) from None

    @field_validator("studies", mode="before")
    @classmethod
    def _split_paths(cls, value: Any) -> Any:
        return list(filter(None, value.split(os.pathsep))) if isinstance(value, str) else value

    @field_validator("hosts", mode="before")
    @classmethod
    def _split_hosts(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("read_only")
    @classmethod
    def _public_is_read_only(cls, value: bool, others: ValidationInfo) -> bool:
        return value or others.data.get("public", False)

    @model_validator(mode="after")
    def _public_has_no_studies(self) -> Self:
        if self.public and self.studies:
            raise ValueError("--public serves the examples alone, since it asks for no secret.")
        return self

    @property
    def prefix(self) -> str:
        """The path that browsers see, with a slash at each end."""
        return urlsplit(self.url).path.rstrip("/") + "/"


_FORMS = {
    "secret": "it needs at least 16 characters",
    "url": "give the address that people type, such as https://example.org/cutline/",
    "redis_url": "give an address such as redis://localhost:6379/0",
}


def variable(setting: str) -> str:
    return f"CUTLINE_{setting.upper()}"


def current_settings() -> Settings:
    return current_app.config["CUTLINE"]


def signed(text: str) -> str:
    """What only a holder of this server's secret can work out from `text`."""
    secret = current_app.config["CUTLINE_SECRET"]
    return hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()


def current_workspace() -> Workspace:
    return current_app.config["CUTLINE_WORKSPACE"]


class ReadOnly(UserError):
    """A route answers this with 403."""


def require_writable() -> None:
    """Call this first in whatever uploads, changes a study or gives out rows of patients."""
    if current_settings().read_only:
        raise ReadOnly(
            "This Cutline is read-only: it takes no uploads or changes, and gives out no lists "
            "of patients."
        )
