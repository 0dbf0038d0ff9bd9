"""How periods are searched for."""

from pydantic import BaseModel


class PeriodSettings(BaseModel, frozen=True, extra="forbid"):
    """The `periods` section."""
