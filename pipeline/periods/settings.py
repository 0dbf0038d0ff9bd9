"""How periods are searched for."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, model_validator


class PeriodSettings(BaseModel, frozen=True, extra="forbid"):
    """The `periods` section."""

    search: bool = Field(True, description="Search for periods. If false, they are null.")
    known: Path | None = Field(
        None, description="A table of object_id and period (days), used instead of searching."
    )
    min_period_days: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="Shortest cycle tried. By default it follows each curve's cadence: the Nyquist "
        "limit for even sampling, and 0.04 days or less otherwise.",
    )
    max_period_days: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="Longest cycle tried; by default each curve's baseline.",
    )
    oversampling: float = Field(
        3.0, ge=2, le=20, description="Trial frequencies per 1 / baseline, before interpolation."
    )
    max_fap: float = Field(
        0.01, gt=0, le=1, description="A period whose false-alarm probability is higher is null."
    )
    trust_class: bool = Field(
        True,
        description="When classifying, also give the period of a clearly variable object that "
        "misses max_fap, if its class is one whose members are nearly all periodic.",
    )
    eclipses: bool = Field(True, description="Also search for narrow eclipses and transits.")

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        shortest, longest = self.min_period_days, self.max_period_days
        if shortest and longest and shortest >= longest:
            raise ValueError("min_period_days must be below max_period_days")
        return self
