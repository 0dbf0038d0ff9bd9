"""Put simulated sources on the cadence, bands, brightness and noise of real light curves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import MICROJANSKY, Curves, Floats, Indices
from lightsift.simulation.photometry import (
    CALIBRATION_FLOOR,
    LIMIT_SIGMAS,
    MAG_PER_RELATIVE_FLUX,
    Noise,
    imperfect_deviates,
    report_magnitudes,
    to_flux,
    to_mag,
)
from lightsift.simulation.population import band_wavelengths_nm, draw_population

_DIFFERENCE_FLUX_SIGMAS = 10.0  # the brightness given to a source whose host has none
_MICROJANSKY_ZERO_POINT = 23.9


def inject(
    hosts: Curves,
    kinds: Sequence[str],
    seed: int | Sequence[int],
    *,
    noise: Literal["errors", "imperfect", "measured"] = "errors",
) -> tuple[Curves, pa.Table]:
    """Replace each host with a source of the named kind, about as bright, in the host's unit.

    Parameters
    ----------
    hosts
        Clean curves. Use ``hosts.take`` to repeat them; ids are left as they are.
    kinds
        For each host, a name from `sources.SOURCES`.
    noise
        ``errors``: Gaussian, from the host's error bars, rescaled to the source's brightness.
        ``imperfect``: the same, with bars that are a little off and rare wild points.
        ``measured``: the host's own departures from its median, so hosts should be quiet.

    Returns
    -------
    curves
        An epoch too faint to detect is an upper limit if the host has any, and otherwise gone.
    truth
        ``object_id``, ``label``, ``kind``, ``period``, ``amplitude``, ``magnitude`` (null for an
        uncalibrated flux) and ``signal_to_noise`` (of the variation, over the whole curve).
    """
    rng = np.random.default_rng(seed)
    owner = hosts.owner
    population = draw_population(hosts, kinds, rng)
    in_magnitudes = hosts.is_magnitude[owner]
    host_flux, host_error = _fluxes(hosts, in_magnitudes)
    host_noise = _noise_of(hosts, host_flux, host_error)
    host_level = _series_median(hosts, host_flux)
    faintest = np.where(in_magnitudes, 0, _DIFFERENCE_FLUX_SIGMAS * host_noise.sky)
    level = np.where(
        host_level > _series_median(hosts, faintest) / 3,
        host_level,
        _series_median(hosts, faintest),
    )

    if noise == "measured":
        deviates = np.where(hosts.is_limit, 0, (host_flux - host_level) / host_error)
    elif noise == "imperfect":
        deviates = imperfect_deviates(rng, owner, len(hosts))
    else:
        deviates = rng.standard_normal(len(owner))
    level = _recoloured(hosts, level, population.colour_term)
    true_flux = level * to_flux(population.variation)
    error = host_noise.error(true_flux)
    flux = true_flux + error * deviates

    has_limits = (hosts.count(hosts.is_limit) > 0)[owner]
    threshold = _detection_sigmas(hosts, host_flux / host_noise.sky)[owner] * host_noise.sky
    is_limit = (flux <= threshold) & (in_magnitudes | has_limits)
    value = np.where(is_limit, LIMIT_SIGMAS * host_noise.sky, flux)
    reported_error = np.where(is_limit, np.nan, error)
    mag, mag_err = report_magnitudes(np.where(in_magnitudes, flux, 1), host_noise, is_limit)
    value[in_magnitudes], reported_error[in_magnitudes] = mag[in_magnitudes], mag_err[in_magnitudes]

    surveys = [
        f"simulated on {name or 'a real cadence'}" for name in hosts.objects["survey"].to_pylist()
    ]
    curves = replace(hosts, value=value, error=reported_error, is_limit=is_limit)
    truth = population.truth.append_column("magnitude", _magnitude(hosts, level)).append_column(
        "signal_to_noise", pa.array(_signal_to_noise(hosts, true_flux, error))
    )
    return curves.keep(~is_limit | has_limits).with_objects(survey=surveys), truth


def _fluxes(hosts: Curves, in_magnitudes: np.ndarray) -> tuple[Floats, Floats]:
    """Values and errors as fluxes. A limit is taken to lie five errors above nothing."""
    flux = np.where(in_magnitudes, to_flux(np.where(in_magnitudes, hosts.value, 0)), hosts.value)
    error = np.where(in_magnitudes, flux * hosts.error / MAG_PER_RELATIVE_FLUX, hosts.error)
    error = np.where(hosts.is_limit, np.abs(flux) / LIMIT_SIGMAS, error)
    return flux, np.maximum(error, np.finfo(np.float32).tiny)


def _noise_of(hosts: Curves, flux: Floats, error: Floats) -> Noise:
    """Split error bars in two, so that they can follow a source that brightens or fades."""
    with np.errstate(divide="ignore"):
        floor = np.minimum(CALIBRATION_FLOOR, error / np.abs(flux) / np.sqrt(2))
    return Noise(np.sqrt(error**2 - np.where(hosts.is_limit, 0, floor * flux) ** 2), floor)


def _series_median(hosts: Curves, values: Floats) -> Floats:
    """For each epoch, the median over its band's detections, or over its limits if it has none."""
    offsets = hosts.series_offsets()
    lengths = np.diff(offsets)
    series = np.repeat(np.arange(len(lengths)), lengths)
    detections = np.bincount(series[~hosts.is_limit], minlength=len(lengths))
    middle = offsets[:-1] + np.where(detections > 0, detections, lengths) // 2
    return values[np.lexsort((values, hosts.is_limit, series))[middle]][series]


def _recoloured(hosts: Curves, level: Floats, colour_term: Floats) -> Floats:
    """Give calibrated bands of known wavelength the source's colours, keeping their mean."""
    owner = hosts.owner
    known = _is_calibrated(hosts)[owner] & np.isfinite(band_wavelengths_nm(hosts.bands))[hosts.band]
    reference = _mean(owner[known], (to_mag(level) - colour_term)[known], len(hosts))
    return np.where(known, to_flux(reference[owner] + colour_term), level)


def _detection_sigmas(hosts: Curves, significance: Floats) -> Floats:
    """Five, unless the host shows that its survey reports weaker detections."""
    weakest = np.full(len(hosts), LIMIT_SIGMAS)
    detected = ~hosts.is_limit
    np.minimum.at(weakest, hosts.owner[detected], significance[detected])
    # Error bars that are too large make a survey's cut look lower than its faintest point.
    return np.where(hosts.count(hosts.is_limit) > 0, weakest, weakest / 2).clip(0.1)


def _magnitude(hosts: Curves, level: Floats) -> pa.Array:
    mean = _mean(hosts.owner, to_mag(level), len(hosts))
    mean += np.where(hosts.is_magnitude, 0, _MICROJANSKY_ZERO_POINT)
    return pa.array(mean, mask=~_is_calibrated(hosts) | (hosts.lengths == 0))


def _signal_to_noise(hosts: Curves, flux: Floats, error: Floats) -> Floats:
    """The square root of the chi-squared that the signal adds to a constant in each band."""
    lengths = np.diff(hosts.series_offsets())
    series = np.repeat(np.arange(len(lengths)), lengths)
    mean = np.bincount(series, flux / error**2) / np.bincount(series, 1 / error**2)
    return np.sqrt(np.bincount(hosts.owner, ((flux - mean[series]) / error) ** 2, len(hosts)))


def _is_calibrated(hosts: Curves) -> np.ndarray:
    return hosts.is_magnitude | pc.equal(hosts.objects["unit"], MICROJANSKY).to_numpy()


def _mean(owner: Indices, values: Floats, objects: int) -> Floats:
    return np.bincount(owner, values, objects) / np.bincount(owner, minlength=objects).clip(1)
