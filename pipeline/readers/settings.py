"""How files are read and labels are joined."""

import codecs
import re
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

TimeSystem = Literal["MJD_UTC", "MJD_TAI", "HJD_UTC", "BJD_TDB", "BJD_TCB", "BJD", "unknown"]
_MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ValueError(str(error)) from None


def _moment(value: object) -> object:
    """Tell a number, a day and a moment apart by their spelling."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?[\d.]+", value):
        return float(value)
    return (date if len(value) <= len("2024-01-31") else datetime).fromisoformat(value)


class TextSettings(BaseModel, frozen=True, extra="forbid"):
    """How any table file is decoded."""

    encoding: Annotated[str, AfterValidator(_known_encoding)] = Field(
        "utf-8-sig", description="Of text files: cp1252 or utf-16, say."
    )
    decimal: Literal["auto", ".", ","] = Field("auto", description="The decimal mark in text.")
    max_decompressed_mb: float = Field(
        2000, gt=0, description="A compressed file that holds more is refused."
    )


class ColumnSettings(BaseModel, frozen=True, extra="forbid"):
    """The `ingest.columns` section: the names of columns that are not recognised by themselves."""

    object_id: str | None = Field(None, description="Names the object; '' for the file's name.")
    time: str | None = Field(None, description="Times, as numbers or dates.")
    band: str | None = Field(None, description="The filter.")
    mag: str | None = Field(None, description="Magnitudes.")
    mag_err: str | None = Field(None, description="Their errors.")
    flux: str | None = Field(None, description="Fluxes, or any other linear quantity.")
    flux_err: str | None = Field(None, description="Their errors.")
    limit_mag: str | None = Field(None, description="The limit, for rows without a magnitude.")
    is_limit: str | None = Field(None, description="True where the value is an upper limit.")
    quality: str | None = Field(None, description="Bit flags; see `ingest.quality_mask`.")
    ra: str | None = Field(None, description="Right ascension, in degrees or as hh:mm:ss.")
    dec: str | None = Field(None, description="Declination, in degrees or as dd:mm:ss.")


class IngestSettings(TextSettings, frozen=True, extra="forbid"):
    """The `ingest` section."""

    columns: ColumnSettings = ColumnSettings()
    bands: dict[str, str] = Field({}, description='Renames bands: {R = "r", "" = "I"}.')
    survey: str | None = Field(None, description="The survey of tables that do not name theirs.")
    metadata: Path | None = Field(
        None, description="A table of object_id, ra and dec, for curves that have no position."
    )

    time_system: TimeSystem | None = Field(
        None, description="Overrides what the name of the time column says."
    )
    time_offset: float = Field(
        0, allow_inf_nan=False, description="Days to add to times to make them a JD or an MJD."
    )
    time_unit: Literal["d", "h", "min", "s", "ms"] | None = Field(
        None, description="Converts times to days; by default the column's own unit does."
    )
    date_order: Literal["auto", "dmy", "mdy"] = Field("auto", description="Of dates like 1/2/2024.")
    barycentric: bool = Field(True, description="Convert to BJD (TDB) where the position is known.")
    as_of: Annotated[float | datetime | date | None, BeforeValidator(_moment)] = Field(
        None, description="Ignore epochs after this MJD, JD, moment (UTC) or day."
    )

    flux_unit: str | None = Field(None, description="Of a flux column: mJy, say.")
    zero_point: float | None = Field(
        None, allow_inf_nan=False, description="The AB magnitude of a flux of one."
    )
    reference_flux: Literal["auto", "always", "never"] = Field(
        "auto", description="Add the reference to difference photometry; auto: for stars."
    )
    quality_mask: int | None = Field(
        None, ge=0, lt=2**63, description="Quality bits that drop an epoch; 0 keeps all."
    )

    merge: Literal["ztf", "all", "none"] = Field(
        "ztf", description="Whose ids become one object when their positions agree."
    )
    merge_radius_arcsec: float = Field(1, gt=0, le=60, description="The widest merged object.")
    min_points: int = Field(
        3, ge=1, description="Fewer epochs, upper limits included, get a status and no result."
    )
    max_points: int = Field(5_000_000, ge=1, description="An object with more is refused.")

    @property
    def as_of_mjd(self) -> float | None:
        """The last time that counts. A day counts to its end."""
        moment = self.as_of
        if not isinstance(moment, date):
            return moment
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time.max)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _MJD_ZERO) / timedelta(days=1)


class LabelSettings(TextSettings, frozen=True, extra="forbid"):
    """The `labelling` section."""

    column: str | None = Field(None, description="Holds the labels; by default label, class, type.")
    id_column: str | None = Field(None, description="Holds the object ids.")
    radius_arcsec: float = Field(1.5, gt=0, le=3600, description="For joining by position.")
    classes: dict[str, str] = Field(
        {}, description='Maps types to classes, with * as a wildcard; "" leaves them unlabelled.'
    )
