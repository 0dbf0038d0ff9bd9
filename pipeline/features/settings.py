"""What a network is fed."""

from typing import Literal

from pydantic import BaseModel, Field

View = Literal["fold", "grid", "peak", "increments"]


class FeatureSettings(BaseModel, frozen=True, extra="forbid"):
    """The `features` section."""

    views: tuple[View, ...] | None = Field(
        None, description="What the network reads; by default chosen from the training set."
    )
    any_band: bool = Field(
        False, description="Ignore band names, colours and mean magnitudes, to suit any survey."
    )
    extra: tuple[str, ...] = Field(
        (), description="Columns of the labels or metadata table to feed too, such as redshift."
    )
    omit: tuple[str, ...] = Field((), description="Summary numbers to leave out.")
    process: bool = Field(False, description="Feed the parameters of the `process` section's fits.")
    grid_steps: int = Field(64, ge=4, le=4096, description="Cells of the gridded view.")
    increment_steps: int = Field(
        256, ge=4, le=65_536, description="Steps of the view of an evenly sampled series."
    )
