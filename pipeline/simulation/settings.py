"""What is simulated."""

from pydantic import BaseModel


class SimulationSettings(BaseModel, frozen=True, extra="forbid"):
    """The `simulate` section."""


class CompletenessSettings(BaseModel, frozen=True, extra="forbid"):
    """The `completeness` section."""
