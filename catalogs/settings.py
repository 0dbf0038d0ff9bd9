"""What is added to a catalog, and how it is reported."""

from pathlib import Path

from pydantic import BaseModel, Field

EXPORT_FORMATS = ("fits", "votable", "ecsv", "csv", "hats", "cds")


class CrossmatchSettings(BaseModel, frozen=True, extra="forbid"):
    """The `crossmatch` section."""

    table: Path | None = Field(None, description="A table of known objects to match against.")
    radius_arcsec: float = Field(2.0, gt=0, le=3600, description="Farthest accepted match.")
    id_column: str | None = Field(None, description="Its column of names, if not a usual one.")
    type_column: str | None = Field(None, description="Its column of types, if not a usual one.")
    ra_column: str | None = Field(None, description="Its right ascension, if not a usual name.")
    dec_column: str | None = Field(None, description="Its declination, if not a usual name.")
    types: dict[str, str] = Field(
        {}, description="The model's class for each of its types, with * as a wildcard."
    )


class ReportSettings(BaseModel, frozen=True, extra="forbid"):
    """The `report` section."""

    title: str = Field("Light-curve catalog", max_length=200, description="The page's heading.")
    outliers: int = Field(100, ge=0, le=500, description="Most outliers of the short list shown.")
    examples_per_class: int = Field(4, ge=0, le=100, description="Objects drawn for each class.")


class EvaluateSettings(BaseModel, frozen=True, extra="forbid"):
    """The `evaluate` section."""

    purity: float = Field(0.9, gt=0, le=1, description="Purity for which thresholds are found.")
    confidence: float = Field(0.95, gt=0, lt=1, description="Level of every interval.")
    resamples: int = Field(1000, ge=100, le=100_000, description="Bootstrap draws.")
