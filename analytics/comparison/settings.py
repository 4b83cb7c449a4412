"""The `[comparison]` table of a spec."""

from pydantic import BaseModel, Field


class ComparisonSettings(BaseModel, frozen=True, extra="forbid"):
    bootstraps: int = Field(default=50, ge=0)
