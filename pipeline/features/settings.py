"""What a network is fed."""

from pydantic import BaseModel


class FeatureSettings(BaseModel, frozen=True, extra="forbid"):
    """The `features` section."""
