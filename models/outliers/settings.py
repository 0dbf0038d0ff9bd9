"""How outliers are scored and short-listed."""

from pathlib import Path

from pydantic import BaseModel, Field


class OutlierSettings(BaseModel, frozen=True, extra="forbid"):
    """The `outliers` section."""

    reference_size: int = Field(
        10_000, ge=1, description="Most objects that fix the ranks and p-values of the scores."
    )
    autoencoder_epochs: int = Field(
        20, ge=0, le=1000, description="Passes that train the autoencoder; 0 leaves it out."
    )
    top: int = Field(100, ge=1, description="Length of the short list.")
    false_discovery_rate: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="List every outlier under this false-discovery rate instead of the top ones.",
    )
    max_artefact_score: float = Field(
        0.5, ge=0, le=1, description="Objects with a higher artefact_score stay off the short list."
    )
    feedback: Path | None = Field(
        None,
        description="Verdicts exported by the report; they re-rank outliers and correct labels.",
    )
