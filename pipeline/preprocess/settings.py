"""How curves are resampled, detrended and stabilised."""

from typing import Literal

from pydantic import BaseModel, Field


class ResampleSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The `resample` section."""

    method: Literal["none", "bin", "linear", "spline", "gp"] = Field(
        "none",
        description="Inverse-variance bins, or linear, cubic or Gaussian-process interpolation.",
    )
    step_days: float | None = Field(
        None, gt=0, description="Grid spacing or bin width; by default from each curve's cadence."
    )
    gap_days: float | None = Field(
        None,
        gt=0,
        description="Longer gaps are never interpolated; by default five typical spacings.",
    )
    keep_empty: bool = Field(True, description="Write a row, with a null value, for empty cells.")


class DetrendSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The `detrend` section."""

    method: Literal["auto", "none", "difference", "polynomial", "spline", "median", "biweight"] = (
        Field("auto", description="`auto` takes the mildest that leaves a curve stationary.")
    )
    window_days: float | None = Field(
        None,
        gt=0,
        description="Running window, or the spline's knot spacing; by default a day, or 24 "
        "epochs if that is longer.",
    )
    gap_days: float | None = Field(
        None, gt=0, description="A longer gap starts a new segment; by default half the window."
    )
    degree: int = Field(2, ge=0, le=10, description="Degree of the polynomial.")


class StabiliseSettings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The `stabilise` section."""

    method: Literal["none", "auto", "sqrt", "log", "asinh", "box-cox", "yeo-johnson"] = Field(
        "none", description="`auto` takes the mildest that makes the scatter equal at all levels."
    )
    offset: float = Field(
        0.0,
        description="The A added before sqrt, log and Box-Cox; raised for a curve that it would "
        "leave within an error bar of zero.",
    )
    power: float | None = Field(
        None, ge=-2, le=2, description="Box-Cox or Yeo-Johnson exponent; by default fitted."
    )
