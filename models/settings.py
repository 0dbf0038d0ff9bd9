"""The classifier's architecture, training and use."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

# Supernova types differ a little in many numbers, and a rare type drawn often is learned by heart.
_FOR_TRANSIENTS = {"balance": 0.0, "sparsity": 0.0, "learning_rate": 0.003, "tolerance": 0.1}


class NetworkSettings(BaseModel, frozen=True, extra="forbid"):
    """The `network` section."""

    architecture: Literal[
        "recurrent", "convolutional", "time_distributed", "feed_forward", "linear"
    ] = Field("recurrent", description="What reads each view; all but the first are baselines.")
    cell: Literal["gru", "lstm", "rnn"] = Field("gru", description="The recurrent cell.")
    units: int = Field(48, ge=2, le=1024, description="Width of each tower, per direction.")
    embedding_size: int = Field(48, ge=2, le=1024, description="Width of the last hidden layer.")
    members: int | None = Field(
        None,
        ge=1,
        le=32,
        description="Networks to average; by default 3 for 2,000 to 10,000 objects, else 1.",
    )
    tree_rounds: int = Field(
        150,
        ge=0,
        le=10_000,
        description="Rounds of boosted trees. Under 2,000 objects a forest takes their place. "
        "0 leaves the network alone.",
    )
    early: bool | None = Field(
        None, description="Also train the early classifier; by default for a set of transients."
    )
    balance: float = Field(
        0.5,
        ge=0,
        le=1,
        description="An example weighs its class's size to minus this power. 0 for transients.",
    )
    sparsity: float = Field(
        1.5,
        ge=0,
        le=100,
        description="How hard the network is pressed to use few summary numbers. It is divided by "
        "the square root of the number of objects. 0 for transients.",
    )
    dropout: float = Field(0.15, ge=0, lt=1, description="Share of hidden values dropped.")
    passes: int = Field(30, ge=1, description="Most passes over the training objects.")
    patience: int = Field(
        15, ge=1, description="Passes without a better validation loss before stopping."
    )
    tolerance: float = Field(
        0.0,
        ge=0,
        description="A later pass is kept if its validation loss is within this share of the "
        "lowest. 0.1 for transients.",
    )
    batch_size: int | None = Field(
        None, ge=1, description="Examples a step; by default sized for the set and the device."
    )
    learning_rate: float = Field(
        0.01, gt=0, le=1, description="AdamW's highest rate. 0.003 for transients."
    )
    weight_decay: float = Field(0.05, ge=0, le=10, description="AdamW's decay.")
    clip_norm: float = Field(1.0, gt=0, description="The gradient's norm is clipped to this.")

    def for_transients(self) -> Self:
        """With the defaults that suit transients in the place of those that were not set."""
        return self.model_copy(update=_FOR_TRANSIENTS | self.model_dump(exclude_unset=True))


class TrainSettings(BaseModel, frozen=True, extra="forbid"):
    """The `train` section."""

    folds: int = Field(
        0, ge=0, le=20, description="Also cross-validate, for out-of-fold predictions; 0 does not."
    )
    start_from: str | None = Field(
        None, description="A shipped model or a bundle whose features and weights to start from."
    )
    test_fraction: float | None = Field(
        None,
        ge=0,
        le=0.5,
        description="Share kept from everything that is fitted; by default a tenth, up to 1,500 "
        "objects, and none with `folds`.",
    )
    held_fraction: float | None = Field(
        None,
        ge=0,
        le=0.4,
        description="Share for validation and calibration together; by default 0.15, up to 2,500 "
        "objects.",
    )
    copies: int | None = Field(
        None,
        ge=0,
        le=100,
        description="Thinned and noisier copies of each curve; by default more for a small set.",
    )
    max_examples: int = Field(
        100_000, ge=10, description="More labelled objects than this are sampled, to bound memory."
    )


class ClassifySettings(BaseModel, frozen=True, extra="forbid"):
    """The `classify` section."""

    coverage: float = Field(
        0.9, gt=0, lt=1, description="How often `class_set` is to hold the true class."
    )
    prior: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field(
        {}, description="Each class's share of the population; by default as in training."
    )
    decision: Literal["most_probable", "balanced"] = Field(
        "balanced",
        description="How `predicted_class` is chosen: `balanced` maximises the expected macro-F1.",
    )
    early: bool = Field(False, description="Also write a transient's classes after each epoch.")
