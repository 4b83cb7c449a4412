"""The `[kmeans]` table of a spec."""

from pydantic import BaseModel


class KMeansSettings(BaseModel, frozen=True, extra="forbid"):
    variables: tuple[str, ...] = ()
