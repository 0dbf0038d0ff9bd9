"""What is simulated."""

from typing import Literal

from pydantic import BaseModel, Field


class SimulationSettings(BaseModel, frozen=True, extra="forbid"):
    """The `simulate` section."""

    objects: int = Field(3000, ge=1, le=10**9, description="Light curves in the survey.")
    epochs: int = Field(
        200, ge=5, le=100_000, description="Mean epochs per curve, both bands and limits included."
    )
    baseline_days: float = Field(900, ge=365, le=20_000, description="Length of the survey.")
    limit_mag: float = Field(
        20.6, ge=10, le=30, description="Five-sigma depth on a clear, moonless night."
    )
    oddity_fraction: float = Field(
        0.01, ge=0, le=1, description="Share of the objects that are unlabelled oddities."
    )


class CompletenessSettings(BaseModel, frozen=True, extra="forbid"):
    """The `completeness` section."""

    per_class: int = Field(500, ge=1, le=10**6, description="Sources injected of each class.")
    classes: dict[str, str | list[str]] = Field(
        default_factory=dict,
        description="Simulated classes to inject, each with the model's class or classes that "
        "count as recovering it. By default, those that the model knows by the same name.",
    )
    oddities: bool = Field(
        False, description="Also inject the oddities, recovered if `outlier_p` is at most 0.01."
    )
    noise: Literal["errors", "measured"] = Field(
        "errors",
        description="`errors` draws noise from the input's error bars. `measured` lays sources "
        "over the input's own values, real noise and all, so the input should be quiet stars.",
    )
    bins: int = Field(6, ge=1, le=100, description="Bins of period, amplitude and the others.")
    period_tolerance: float = Field(
        0.01, gt=0, lt=1, description="Relative error within which a period counts as recovered."
    )
