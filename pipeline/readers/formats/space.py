"""Space missions: Kepler, K2 and TESS files from MAST, and Gaia's epoch photometry."""

from dataclasses import replace

import numpy as np

from lightsift.curves import MAGNITUDE, Mask
from lightsift.readers.files.source import Source
from lightsift.readers.formats.general import KEPLER_BAD_BITS, TESS_BAD_BITS, fluxes
from lightsift.readers.frame import Format, Frame, having, position_in
from lightsift.readers.photometry import MAG_PER_LOG_FLUX, Photometry, real_magnitudes
from lightsift.readers.surveys import GAIA

_LEAST_MEDIAN_SIGMAS = 10


def _is_from(telescope: str, source: Source) -> bool:
    has_curve = source.has("time", "pdcsap_flux") or source.has("time", "sap_flux")
    return has_curve and source.header.get("TELESCOP") == telescope


def _is_good_cadence(frame: Frame) -> Mask:
    is_tess = frame.source.header["TELESCOP"] == "TESS"
    return frame.lacks_bits(TESS_BAD_BITS if is_tess else KEPLER_BAD_BITS)


def _normalised(frame: Frame) -> Photometry:
    """Divided by the file's median, since the level jumps between quarters and sectors."""
    light = fluxes(frame)
    is_good = _is_good_cadence(frame) & np.isfinite(light.value)
    if not is_good.any():
        return light._replace(unit="relative")
    median = np.median(light.value[is_good])
    median_error = np.median(np.nan_to_num(light.error[is_good])) / np.sqrt(is_good.sum())
    if median <= _LEAST_MEDIAN_SIGMAS * median_error:
        return light._replace(flags="not_normalised")
    return Photometry(light.value / median, light.error / median, "relative")


KEPLER = Format(
    matches=lambda source: _is_from("Kepler", source),
    survey="Kepler",
    columns={
        "time": "time",
        "flux": "pdcsap_flux sap_flux",
        "quality": "sap_quality quality",
    },
    band=lambda source: source.header["TELESCOP"],
    photometry=_normalised,
    is_good=_is_good_cadence,
    position=position_in("RA_OBJ", "DEC_OBJ"),
)

# QLP has no PDCSAP_FLUX. Its detrended fluxes lack slow variability, so only their errors serve.
TESS = replace(
    KEPLER,
    matches=lambda source: _is_from("TESS", source),
    survey="TESS",
    columns={**KEPLER.columns, "flux_err": "kspsap_flux_err det_flux_err"},
)


def _gaia_magnitudes(frame: Frame) -> Photometry:
    with np.errstate(divide="ignore"):
        error = MAG_PER_LOG_FLUX / frame.numbers("flux_over_error")
    return Photometry(real_magnitudes(frame.numbers(frame.columns.mag)), error, MAGNITUDE)


# One row per transit and band.
GAIA_LONG = Format(
    matches=having("time band mag flux_over_error rejected_by_variability"),
    survey=GAIA,
    columns={
        "object_id": "source_id",
        "time": "time",
        "band": "band",
        "mag": "mag",
        "ra": "ra",
        "dec": "dec",
    },
    uses="flux_over_error rejected_by_variability",
    time_system="BJD_TCB",
    time_offset=2455197.5,
    photometry=_gaia_magnitudes,
    is_good=lambda frame: ~frame.truths("rejected_by_variability"),
)

# Columns per band, in a row per transit or as arrays in a row per source.
GAIA_WIDE = replace(
    GAIA_LONG,
    matches=having("g_transit_time g_transit_mag"),
    per_band={
        band: {
            "time": time,
            "mag": f"{prefix}_mag",
            "flux_over_error": f"{prefix}_flux_over_error",
            "rejected_by_variability": f"variability_flag_{band}_reject",
        }
        for band, prefix, time in [
            ("G", "g_transit", "g_transit_time"),
            ("BP", "bp", "bp_obs_time"),
            ("RP", "rp", "rp_obs_time"),
        ]
    },
)
