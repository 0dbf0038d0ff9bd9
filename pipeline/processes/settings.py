"""Which process models are fitted, and how forecasts are made."""

from pydantic import BaseModel


class ProcessSettings(BaseModel, frozen=True, extra="forbid"):
    """The `process` section."""


class ForecastSettings(BaseModel, frozen=True, extra="forbid"):
    """The `forecast` section."""
