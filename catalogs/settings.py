"""What is added to a catalog, and how it is reported."""

from pydantic import BaseModel


class CrossmatchSettings(BaseModel, frozen=True, extra="forbid"):
    """The `crossmatch` section."""


class ReportSettings(BaseModel, frozen=True, extra="forbid"):
    """The `report` section."""


class EvaluateSettings(BaseModel, frozen=True, extra="forbid"):
    """The `evaluate` section."""
