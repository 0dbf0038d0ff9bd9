"""ZTF: the data releases in their several layouts, and forced photometry."""

import re
from dataclasses import replace

import numpy as np

from lightsift.curves import MICROJANSKY, Mask
from lightsift.readers.assemble import object_ids
from lightsift.readers.bands import ZTF_FILTERS
from lightsift.readers.files.source import Source
from lightsift.readers.formats.general import ZTF_BAD_BITS, magnitudes
from lightsift.readers.formats.reference import looks_stellar, wants_reference
from lightsift.readers.frame import Format, Frame, having
from lightsift.readers.names import ANY_ID
from lightsift.readers.photometry import DIFFERENCE, REFERENCE_ADDED, Photometry, microjansky
from lightsift.readers.surveys import ZTF
from lightsift.readers.words import Coded

_SAME_SOURCE_ARCSEC = 1

IRSA = Format(
    matches=having("oid filtercode mag"),
    survey=ZTF,
    columns={
        "object_id": "oid",
        "time": "mjd hjd hmjd",  # hjd can be NaN beside a valid mjd
        "band": "filtercode",
        "mag": "mag",
        "mag_err": "magerr",
        "quality": "catflags",
        "ra": "ra",
        "dec": "dec",
    },
    exposure_seconds="exptime",
    photometry=magnitudes,
    is_good=lambda frame: frame.lacks_bits(ZTF_BAD_BITS),
)

# Parquet by field, with lists, and HATS, with nested columns.
RELEASE = replace(
    IRSA,
    matches=having("objectid filterid hmjd mag"),
    columns={
        **IRSA.columns,
        "object_id": "objectid",
        "time": "hmjd",
        "band": "filterid",
        "ra": "objra ra",
        "dec": "objdec dec",
    },
    bands=ZTF_FILTERS,
)


def _forced_fluxes(frame: Frame) -> Photometry:
    scale = microjansky(frame.numbers("zpdiff"))
    flux = frame.numbers(frame.columns.flux) * scale
    error = frame.numbers(frame.columns.flux_err) * scale
    is_near = frame.numbers("dnearestrefsrc") < _SAME_SOURCE_ARCSEC
    is_star = is_near & looks_stellar(
        frame.numbers("nearestrefchi"), frame.numbers("nearestrefsharp")
    )
    owner = object_ids(frame).codes
    is_total = wants_reference(frame, 2 * np.bincount(owner, is_star) > np.bincount(owner))
    is_total = (is_total & (np.bincount(owner, is_near) > 0))[owner]
    reference = np.where(is_near, microjansky(frame.numbers("nearestrefmag")), np.nan)
    flags = Coded.choose(is_total, [DIFFERENCE, REFERENCE_ADDED])
    return Photometry(np.where(is_total, flux + reference, flux), error, MICROJANSKY, flags=flags)


def _is_good_image(frame: Frame) -> Mask:
    return (
        np.isfinite(frame.numbers(frame.columns.flux_err))
        & (frame.numbers("infobitssci", 0) < 2**25)
        & (frame.numbers("scisigpix", 0) <= 25)
        & (frame.numbers("sciinpseeing", 0) <= 4)
    )


def _requested_position(source: Source) -> tuple[float, float]:
    comments = source.header.get("COMMENTS", "")
    ra, dec = (
        re.search(rf"input {axis} = *([-+]?\d+\.?\d*)", comments) for axis in ("R.A.", "Dec.")
    )
    return (float(ra[1]), float(dec[1])) if ra and dec else (np.nan, np.nan)


FORCED = Format(
    matches=having("forcediffimflux zpdiff"),
    survey="ZTF forced photometry",
    columns={
        "object_id": ANY_ID,
        "time": "jd",
        "band": "filter",
        "flux": "forcediffimflux",
        "flux_err": "forcediffimfluxunc",
    },
    uses="zpdiff infobitssci scisigpix sciinpseeing dnearestrefsrc nearestrefmag nearestrefchi "
    "nearestrefsharp",
    exposure_seconds="exptime",
    photometry=_forced_fluxes,
    is_good=_is_good_image,
    position=_requested_position,
)
