"""Ground surveys besides ZTF: ATLAS, ASAS-SN, OGLE, AAVSO, Catalina, PTF and SDSS Stripe 82."""

import re
from dataclasses import replace

import numpy as np

from lightsift.curves import MAGNITUDE, Mask
from lightsift.readers import surveys
from lightsift.readers.assemble import name_of, object_ids
from lightsift.readers.files.source import Source
from lightsift.readers.formats.general import fluxes, magnitudes
from lightsift.readers.frame import Format, Frame, having
from lightsift.readers.names import ANY_ID
from lightsift.readers.photometry import DIFFERENCE, NOT_GIVEN, Photometry
from lightsift.readers.words import Coded

_ATLAS_BOUNDS = {
    "duJy": (-np.inf, 10000),
    "err": (-0.5, 0.5),
    "x": (100, 10460),
    "y": (100, 10460),
    "maj": (1.6, 5),
    "min": (1.6, 5),
    "apfit": (-1, -0.1),
    "mag5sig": (17, np.inf),
    "Sky": (17, np.inf),
}


def _is_within_atlas_bounds(frame: Frame) -> Mask:
    is_good = np.ones(len(frame), bool)
    for name, (low, high) in _ATLAS_BOUNDS.items():
        if frame.has(name):
            is_good &= (low < (values := frame.numbers(name))) & (values < high)
    return is_good


ATLAS = Format(
    matches=having("MJD uJy duJy F"),
    survey="ATLAS",
    columns={
        "object_id": ANY_ID,
        "time": "MJD",
        "band": "F",
        "flux": "uJy",
        "flux_err": "duJy",
        "ra": "RA",
        "dec": "Dec",
    },
    uses=" ".join(_ATLAS_BOUNDS),
    exposure_seconds=30,
    photometry=lambda frame: fluxes(frame)._replace(flags=DIFFERENCE),
    is_good=_is_within_atlas_bounds,
)


def _asassn_magnitudes(frame: Frame) -> Photometry:
    light = magnitudes(frame)
    # Sky Patrol's second version marks a limit by its error alone.
    return light._replace(is_limit=light.error > 99)


ASASSN = Format(
    matches=lambda source: (
        source.has("mag", "fwhm", "limit") or source.has("hjd", "camera", "mag", "mag_err", "flux")
    ),
    survey="ASAS-SN",
    columns={
        "object_id": ANY_ID,
        "time": "hjd jd",
        "band": "filter phot_filter",
        "mag": "mag",
        "mag_err": "mag_err mag_error",
    },
    uses="quality",
    band=lambda _: "V",  # files from before the g cameras have no filter
    photometry=_asassn_magnitudes,
    is_good=lambda frame: ~frame.text("quality").among("B"),
)


def _aavso_magnitudes(frame: Frame) -> Photometry:
    light = magnitudes(frame)
    return light._replace(error=np.nan_to_num(light.error, nan=NOT_GIVEN))


def _star_names(frame: Frame) -> Coded:
    """Observers type a star's name in any case. The commonest spelling stands for all."""
    ids = object_ids(frame)
    by_use = ids.names.take(np.argsort(np.bincount(ids.codes), kind="stable")).to_pylist()
    spelling = {name.upper(): name for name in by_use}
    return ids.renamed(lambda name: spelling[name.upper()])


AAVSO = Format(
    matches=having("JD Magnitude Observer_Code"),
    survey=surveys.AAVSO,
    columns={
        "object_id": "Star_Name col18",
        "time": "JD col1",
        "band": "Band col5",
        "mag": "Magnitude col2",
        "mag_err": "Uncertainty col3",
        "quality": "Validation_Flag col14",
    },
    time_system="MJD_UTC",
    object_ids=_star_names,
    photometry=_aavso_magnitudes,
    is_good=lambda frame: ~frame.text(frame.columns.quality).among("T", "D"),
)
# What the VSX service returns.
AAVSO_API = replace(
    AAVSO,
    matches=having("JD mag uncert starName fainterThan"),
    columns={"object_id": "starName", "time": "JD", "band": "band", "mag": "mag"}
    | {"mag_err": "uncert", "is_limit": "fainterThan", "quality": "val"},
)
# The extended format, in which observers report. Its #DATE line names the time system.
AAVSO_REPORT = replace(
    AAVSO,
    matches=having("NAME DATE MAG MERR FILT MTYPE"),
    columns={"object_id": "NAME", "time": "DATE", "band": "FILT", "mag": "MAG", "mag_err": "MERR"},
    time_system=None,
)
AAVSO_BARE = replace(AAVSO, matches=lambda source: bool(re.match(r"nn..tt.{7}t...t", source.shape)))

CATALINA = Format(
    matches=having("Mag Magerr MJD Blend"),
    survey="Catalina",
    columns={
        "object_id": "MasterID ID InputID",
        "time": "MJD",
        "mag": "Mag",
        "mag_err": "Magerr",
        "ra": "RA",
        "dec": "Dec Decl",
    },
    band=lambda _: "V_CSS",
    photometry=magnitudes,
)

PTF = Format(
    matches=having("obsmjd mag_autocorr"),
    survey="PTF",
    columns={
        "object_id": "oid",
        "time": "obsmjd",
        "band": "fid",
        "mag": "mag_autocorr",
        "mag_err": "magerr_auto",
        "ra": "ra",
        "dec": "dec",
    },
    uses="goodflag",
    bands={"1": "g", "2": "R"},
    photometry=magnitudes,
    is_good=lambda frame: frame.numbers("goodflag", 1) != 0,
)


def _stripe_82(first_time: int, ra: int) -> Format:
    """Seventeen columns: time, magnitude and error in each band, and the position."""
    times = range(first_time, first_time + 15, 3)
    return Format(
        matches=lambda source: (
            source.shape == "n" * 17 and any(source.first_row[time - 1] > 50_000 for time in times)
        ),
        survey="SDSS",
        columns={"time": "mjd", "mag": "mag", "ra": f"col{ra}", "dec": f"col{ra + 1}"},
        per_band={
            band: {"mjd": f"col{time}", "mag": f"col{time + 1}", "magerr": f"col{time + 2}"}
            for band, time in zip("ugriz", times, strict=True)
        },
        photometry=magnitudes,
    )


STRIPE_82_RR_LYRAE = _stripe_82(first_time=3, ra=1)  # Sesar et al. 2010
STRIPE_82_QUASARS = _stripe_82(first_time=1, ra=16)  # MacLeod et al. 2012


def _bare_values(frame: Frame) -> Photometry:
    """Numbers without a name are magnitudes if they all could be, and are flagged as assumed."""
    columns, settings = frame.columns, frame.settings
    if settings.columns.mag:
        return magnitudes(frame)
    if not (settings.columns.flux or settings.flux_unit or settings.zero_point):
        light = magnitudes(frame)
        values = frame.numbers(columns.flux)
        if np.mean((values > 2) & (values < 30)) > 0.9:
            return Photometry(light.value, light.error, MAGNITUDE, flags="magnitudes_assumed")
    return fluxes(frame)


BARE = Format(
    matches=lambda source: source.shape in ("nn", "nnn"),
    columns={"time": "col1", "mag": "col2", "mag_err": "col3", "flux": "col2", "flux_err": "col3"},
    photometry=_bare_values,
)

# Time, band, magnitude and error.
BARE_WITH_BAND = replace(
    BARE,
    matches=lambda source: source.shape == "ntnn",
    columns={"time": "col1", "band": "col2"}
    | {"mag": "col3", "mag_err": "col4", "flux": "col3", "flux_err": "col4"},
)


def _is_ogle(source: Source) -> bool:
    """The Early Warning System adds two columns, seeing and sky."""
    return source.shape in ("nnn", "nnnnn") and _ogle_name(source).upper().startswith("OGLE")


def _ogle_name(source: Source) -> str:
    path = source.path
    return path.parent.name if path and path.name == "phot.dat" else name_of(source)


def _ogle_band(source: Source) -> str:
    folder = source.path.absolute().parent.name if source.path else ""
    return folder if folder in ("I", "V", "B") else ""


OGLE = Format(
    matches=_is_ogle,
    survey=surveys.OGLE,
    columns={"time": "col1", "mag": "col2", "mag_err": "col3"},
    time_system="HJD_UTC",
    time_offset=2450000,
    band=_ogle_band,
    object_ids=lambda frame: Coded.constant(_ogle_name(frame.source), len(frame)),
    photometry=magnitudes,
)
