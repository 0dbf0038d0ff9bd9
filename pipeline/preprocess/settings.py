"""How curves are resampled, detrended and stabilised."""

from pydantic import BaseModel


class ResampleSettings(BaseModel, frozen=True, extra="forbid"):
    """The `resample` section."""


class DetrendSettings(BaseModel, frozen=True, extra="forbid"):
    """The `detrend` section."""


class StabiliseSettings(BaseModel, frozen=True, extra="forbid"):
    """The `stabilise` section."""
