"""What to download, and from where."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

Ra = Annotated[float, Field(ge=0, le=360)]
Dec = Annotated[float, Field(ge=-90, le=90)]
Radius = Annotated[float, Field(gt=0, le=180)]
Url = Annotated[str, Field(pattern=r"^https?://[^\s/?#]+(/[^\s?#]*)?$")]
TessPipeline = Literal["SPOC", "TESS-SPOC", "QLP"]


class FetchSettings(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """The `fetch` section."""

    service: Literal["irsa", "hats", "kepler", "k2", "tess", "alerce", "fink"] | None = Field(
        None, description="Where light curves come from. `irsa` and `hats` serve ZTF's releases."
    )
    ids: tuple[str, ...] = Field((), description="The service's own ids of the objects wanted.")
    positions: tuple[tuple[Ra, Dec], ...] = Field(
        (), description="Objects wanted, as `[ra, dec]` in degrees."
    )
    targets: Path | None = Field(
        None, description="A table of objects wanted: by `ra` and `dec`, or else by `object_id`."
    )
    cone: tuple[Ra, Dec, Radius] | None = Field(
        None, description="A field wanted, as `[ra, dec, radius]` in degrees."
    )
    radius_arcsec: float = Field(
        1.5, gt=0, le=600, description="How far from a position its object may lie."
    )
    labels: Literal["chen2020", "vsx", "gaia-dr3"] | None = Field(
        None, description="A catalog at VizieR from which to label the cone and the positions."
    )
    only_labelled: bool = Field(
        False, description="Within the cone, fetch only the stars that `labels` lists."
    )

    min_epochs: int = Field(
        1, ge=1, description="For `irsa` and `hats` by position: the fewest epochs of a ZTF id."
    )
    irsa_collection: str | None = Field(
        None, pattern=r"^\w+$", description="A ZTF release such as `ztf_dr24`; else the newest."
    )
    kepler_cadence: Literal["long", "short"] = Field("long", description="For Kepler and K2.")
    tess_pipelines: tuple[TessPipeline, ...] = Field(
        ("SPOC", "TESS-SPOC", "QLP"),
        min_length=1,
        description="In order of preference: each sector comes from the first that has it.",
    )
    tess_sectors: tuple[int, ...] = Field((), description="The sectors wanted; else all.")

    max_age_hours: float = Field(
        12, ge=0, description="Older replies are asked for again, and used only if that fails."
    )
    offline: bool = Field(False, description="Use the cache at any age and contact nobody.")
    connections: int = Field(4, ge=1, le=16, description="Requests in flight at once.")
    timeout_seconds: float = Field(300, gt=0, description="The longest silence within a reply.")
    retries: int = Field(4, ge=0, le=20, description="Further attempts after a passing failure.")
    backoff_seconds: float = Field(
        1, ge=0, description="The first pause before a retry. Each is twice the last."
    )
    max_wait_seconds: float = Field(
        600, ge=0, description="The longest pause. A longer `Retry-After` is a failure."
    )
    max_reply_mb: float = Field(8000, gt=0, description="A larger reply is a failure.")
    page_size: int = Field(2000, ge=1, le=50_000, description="Rows per page of a search.")

    irsa_url: Url = Field(
        "https://irsa.ipac.caltech.edu/cgi-bin/ZTF/nph_light_curves",
        description="IRSA's ZTF light-curve service.",
    )
    hats_url: Url = Field(
        "https://ipac-irsa-ztf.s3.us-east-1.amazonaws.com", description="The HATS bucket."
    )
    hats_catalog: str = Field(
        "ztf/enhanced/dr24/lc/hats/ztf_dr24_lc-hats",
        description="The catalog's folder in that bucket, which sets the release.",
    )
    mast_url: Url = Field("https://mast.stsci.edu", description="MAST's API host.")
    alerce_url: Url = Field("https://api.alerce.online/ztf/v1", description="ALeRCE, for ZTF.")
    alerce_rubin_url: Url = Field(
        "https://api-lsst.alerce.online", description="ALeRCE, for Rubin."
    )
    fink_url: Url = Field("https://api.ztf.fink-portal.org", description="Fink, for ZTF.")
    fink_rubin_url: Url = Field("https://api.lsst.fink-portal.org", description="Fink, for Rubin.")
    vizier_url: Url = Field(
        "https://tapvizier.cds.unistra.fr/TAPVizieR/tap", description="VizieR's TAP service."
    )

    @property
    def is_requested(self) -> bool:
        return any([self.service, self.ids, self.positions, self.targets, self.cone, self.labels])
