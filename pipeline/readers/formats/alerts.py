"""Alerts of ZTF and Rubin: the packets, and the replies of the brokers ALeRCE and Fink."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lightsift.curves import MAGNITUDE, MICROJANSKY, Floats, Indices, Mask
from lightsift.readers.assemble import name_of, object_ids
from lightsift.readers.bands import ZTF_FILTERS
from lightsift.readers.formats.general import fluxes
from lightsift.readers.formats.reference import looks_stellar, wants_reference
from lightsift.readers.frame import Format, Frame, having
from lightsift.readers.photometry import (
    DIFFERENCE,
    REFERENCE_ADDED,
    Photometry,
    as_fluxes,
    as_magnitudes,
    microjansky,
    real_magnitudes,
)
from lightsift.readers.surveys import ZTF_ALERTS
from lightsift.readers.words import Coded

_SAME_SOURCE_ARCSEC = 1.4
_LONGER_THAN_A_TRANSIENT_DAYS = 1000


def _ztf_ids(frame: Frame) -> Coded:
    if frame.columns.object_id:
        ids = object_ids(frame)
        # ALeRCE can name the object in its detections and not in its upper limits.
        named = [name for name in ids.names.to_pylist() if name]
        return Coded.constant(named[0], len(frame)) if len(named) == 1 else ids
    name = name_of(frame.source)
    found = re.search(r"ZTF\d\d[a-z]{7}", name)
    return Coded.constant(found[0] if found else name, len(frame))


def _ztf_photometry(frame: Frame) -> Photometry:
    """Total magnitudes for stars; else difference magnitudes, or fluxes if any is negative."""
    owner = _ztf_ids(frame).codes
    mag = real_magnitudes(frame.numbers(frame.columns.mag))
    is_limit = np.isnan(mag)
    mag = np.where(is_limit, real_magnitudes(frame.numbers(frame.columns.limit_mag)), mag)
    mag = np.where(mag > 0, mag, np.nan)
    mag_err = frame.numbers(frame.columns.mag_err)
    is_negative = frame.text("isdiffpos").renamed(str.lower).among("f", "0", "-1", "false", "-1.0")
    is_negative &= ~is_limit
    flux, flux_err = as_fluxes(mag, mag_err)
    flux[is_negative] *= -1

    reference = _reference_flux(frame, owner, flux, is_limit)
    is_star = wants_reference(frame, _is_star(frame, owner, is_limit, is_negative))
    is_total = (is_star & (np.bincount(owner, np.isfinite(reference)) > 0))[owner]
    is_signed = ~is_total & (np.bincount(owner, is_negative) > 0)[owner]
    total, total_err = as_magnitudes(flux + reference, flux_err)
    return Photometry(
        np.select([is_total, is_signed], [total, flux], mag),
        np.select([is_total, is_signed], [total_err, flux_err], mag_err),
        Coded.choose(is_signed, [MAGNITUDE, MICROJANSKY]),
        is_limit,
        Coded.choose(is_total, [DIFFERENCE, REFERENCE_ADDED]),
    )


def _reference_flux(frame: Frame, owner: Indices, flux: Floats, is_limit: Mask) -> Floats:
    """Each row's own reference flux, or else that of the object's other rows in the band."""
    if frame.has("magnr"):
        magnitude = frame.numbers("magnr")
        is_near = ~(frame.numbers("distnr") > _SAME_SOURCE_ARCSEC) & (magnitude > 0)
        reference = np.where(is_near, microjansky(magnitude), np.nan)
    else:
        reference = microjansky(_corrected(frame)) - flux
    reference[is_limit] = np.nan
    band = frame.text(frame.columns.band)
    series = owner * len(band.names) + band.codes
    return np.where(np.isnan(reference), _largest(reference, series)[series], reference)


def _corrected(frame: Frame) -> Floats:
    """ALeRCE's magnitudes with the reference added."""
    return frame.numbers("magpsf_corr" if frame.has("magpsf_corr") else "mag_corr")


def _is_star(frame: Frame, owner: Indices, is_limit: Mask, is_negative: Mask) -> Mask:
    """For each object, whether a star lies under it in the reference image."""
    n_detections = np.bincount(owner, ~is_limit)

    def mostly(rows: Mask, share: float = 0.5) -> Mask:
        return np.bincount(owner, rows & ~is_limit) > share * n_detections

    if not frame.has("magnr"):
        # ALeRCE corrects whatever lies near a source, also a supernova near its host's nucleus.
        time = np.where(is_limit, np.nan, frame.numbers(frame.columns.time))
        is_lasting = _largest(time, owner) + _largest(-time, owner) > _LONGER_THAN_A_TRANSIENT_DAYS
        has_faded = np.bincount(owner, is_negative) > 0
        is_corrected = np.isfinite(real_magnitudes(_corrected(frame)))
        return mostly(is_corrected, 0.75) & (
            has_faded | is_lasting | mostly(frame.truths("stellar"))
        )
    distance = frame.numbers("distpsnr1")
    in_panstarrs = (distance >= 0) & (distance < _SAME_SOURCE_ARCSEC)
    star_score = _largest(np.where(in_panstarrs, frame.numbers("sgscore1"), np.nan), owner)
    is_point = mostly(looks_stellar(frame.numbers("chinr"), frame.numbers("sharpnr")))
    # A score of 0.5 means that Pan-STARRS could not tell.
    is_decided = (star_score >= 0) & (star_score != 0.5)
    is_near = mostly(np.abs(frame.numbers("distnr")) < _SAME_SOURCE_ARCSEC)
    return is_near & np.where(is_decided, star_score > 0.5, is_point)


def _largest(values: Floats, group: Indices) -> Floats:
    largest = np.full(group.max() + 1, np.nan)
    np.fmax.at(largest, group, values)
    return largest


# Avro packets, Parquet copies of them, and Fink's replies.
ZTF_PACKET = Format(
    matches=having("jd fid magpsf isdiffpos"),
    survey=ZTF_ALERTS,
    columns={
        "object_id": "objectId oid",
        "time": "jd",
        "band": "fid",
        "mag": "magpsf",
        "mag_err": "sigmapsf",
        "limit_mag": "diffmaglim",
        "ra": "ra",
        "dec": "dec",
    },
    uses="isdiffpos magnr distnr chinr sharpnr distpsnr1 sgscore1 magpsf_corr mag_corr stellar tag",
    exposure_seconds=30,
    bands=ZTF_FILTERS,
    object_ids=_ztf_ids,
    photometry=_ztf_photometry,
    is_good=lambda frame: ~frame.text("tag").among("badquality"),
)

ALERCE = replace(
    ZTF_PACKET,
    matches=lambda source: (
        source.has("mjd", "fid")
        and (
            source.has("magpsf", "isdiffpos")
            or (source.has("diffmaglim") and not source.has("mag"))
        )
    ),
    survey="ZTF from ALeRCE",
    columns={**ZTF_PACKET.columns, "time": "mjd"},
)


# ALeRCE's newer interface, and the CSV files of its web pages.
ALERCE_PLAIN = replace(
    ALERCE,
    matches=having("mjd fid mag isdiffpos"),
    columns={**ALERCE.columns, "mag": "mag", "mag_err": "e_mag"},
)


def _rubin_ids(frame: Frame) -> Coded:
    """Solar-system objects all have the id 0, and their own in another column."""
    ids = object_ids(frame)
    for name in ("ssObjectId", "diaSourceId"):
        other = frame.text(name)
        codes = np.where(ids.among("0", ""), len(ids.names) + other.codes, ids.codes)
        ids = Coded.choose(codes, pa.concat_arrays([ids.names, other.names]))
    return ids


def _rubin_fluxes(frame: Frame) -> Photometry:
    light = fluxes(frame, "nJy")
    # Nothing in these alerts tells a star from a host galaxy.
    if frame.settings.reference_flux == "always" and frame.has("templateFlux"):
        total = light.value + frame.numbers("templateFlux") / 1000
        return light._replace(value=total, flags=REFERENCE_ADDED)
    return light._replace(flags=DIFFERENCE)


RUBIN = Format(
    matches=lambda source: (
        source.has("psfFlux") and (source.has("midpointMjdTai") or source.has("diaObjectId", "mjd"))
    ),
    survey="Rubin",
    columns={
        "object_id": "diaObjectId objectId oid",
        "time": "midpointMjdTai mjd",
        "band": "band",
        "flux": "psfFlux",
        "flux_err": "psfFluxErr",
        "ra": "ra coord_ra",
        "dec": "dec coord_dec",
    },
    uses="ssObjectId diaSourceId psfFlux_flag templateFlux",
    time_system="MJD_TAI",
    bands={"6": "u", "1": "g", "2": "r", "3": "i", "4": "z", "5": "y"},  # ALeRCE's codes
    object_ids=_rubin_ids,
    photometry=_rubin_fluxes,
    is_good=lambda frame: ~frame.truths("psfFlux_flag"),
)

# The forced sources of Rubin's data releases have the total flux under the same name.
RUBIN_FORCED = replace(
    RUBIN,
    matches=having("psfFlux psfDiffFlux midpointMjdTai"),
    photometry=lambda frame: fluxes(frame, "nJy"),
)
