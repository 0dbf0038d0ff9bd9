"""How outliers are scored and short-listed."""

from pydantic import BaseModel


class OutlierSettings(BaseModel, frozen=True, extra="forbid"):
    """The `outliers` section."""
