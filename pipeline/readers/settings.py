"""How files are read and labels are joined."""

from pydantic import BaseModel


class IngestSettings(BaseModel, frozen=True, extra="forbid"):
    """The `ingest` section."""


class LabelSettings(BaseModel, frozen=True, extra="forbid"):
    """The `labelling` section."""
