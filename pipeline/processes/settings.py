"""Which process models are fitted, and how forecasts are made."""

from typing import Literal

from pydantic import BaseModel, Field


class ProcessSettings(BaseModel, frozen=True, extra="forbid"):
    """The `process` section."""

    fit: bool = Field(False, description="Add the process models' parameters to the catalog.")
    max_order: int = Field(8, ge=1, le=64, description="The highest order of AR(p) that is tried.")
    criterion: Literal["bic", "aic"] = Field(
        "bic", description="The information criterion that picks the order and the model."
    )


class ForecastSettings(BaseModel, frozen=True, extra="forbid"):
    """The `forecast` section."""

    method: Literal[
        "auto",
        "white_noise",
        "random_walk",
        "ar",
        "drw",
        "periodic",
        "trend",
        "transient",
        "recurrent",
    ] = Field("auto", description="`auto` picks for each object by back-testing.")
    coverage: float = Field(
        0.9, gt=0, lt=1, description="How often `lower` and `upper` are to hold a new measurement."
    )
    passes: int = Field(30, ge=1, description="Most passes in training the recurrent forecaster.")

    @property
    def needs_periods(self) -> bool:
        return self.method in ("auto", "periodic", "trend")
