"""The classifier's architecture, training and use."""

from pydantic import BaseModel


class NetworkSettings(BaseModel, frozen=True, extra="forbid"):
    """The `network` section."""


class TrainSettings(BaseModel, frozen=True, extra="forbid"):
    """The `train` section."""


class ClassifySettings(BaseModel, frozen=True, extra="forbid"):
    """The `classify` section."""
