"""Put simulated sources on the cadence, bands, brightness and noise of real light curves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import MICROJANSKY, MICROJANSKY_ZERO_POINT, Curves, Floats, Indices, Mask
from lightsift.readers.photometry import MAG_PER_LOG_FLUX
from lightsift.readers.surveys import SIMULATED
from lightsift.simulation.photometry import (
    CALIBRATION_FLOOR,
    LIMIT_SIGMAS,
    Noise,
    imperfect_deviates,
    report_magnitudes,
    to_flux,
    to_mag,
)
from lightsift.simulation.population import band_wavelengths_nm, draw_population

_SEEN_SIGMAS = 3.0
_DIFFERENCE_FLUX_SIGMAS = 20.0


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
    host_flux, host_error = _fluxes(hosts)
    host_noise = _noise_of(hosts, host_flux, host_error)
    host_level = _series_median(hosts, host_flux)
    level = _recoloured(hosts, _usable(hosts, host_level, host_error), population.colour_term)
    true_flux = level * to_flux(population.variation)
    error = host_noise.error(true_flux)

    deviates = rng.standard_normal(len(owner))
    if noise == "measured":
        deviates = np.where(hosts.is_limit, deviates, (host_flux - host_level) / host_error)
    elif noise == "imperfect":
        deviates = imperfect_deviates(rng, owner, len(hosts))
    threshold = _detection_sigmas(hosts, host_flux / host_noise.sky)[owner] * host_noise.sky
    curves = _report(hosts, true_flux + error * deviates, error, host_noise, threshold)

    truth = population.truth.append_column("magnitude", _magnitude(hosts, level))
    strength = pa.array(_signal_to_noise(hosts, true_flux, error))
    return curves, truth.append_column("signal_to_noise", strength)


def _report(hosts: Curves, flux: Floats, error: Floats, noise: Noise, threshold: Floats) -> Curves:
    """Measured fluxes as the hosts' survey would have listed them."""
    in_magnitudes = hosts.is_magnitude[hosts.owner]
    has_limits = (hosts.count(hosts.is_limit) > 0)[hosts.owner]
    is_limit = (flux <= threshold) & (in_magnitudes | has_limits)
    mag, mag_err = report_magnitudes(np.where(in_magnitudes, flux, 1), noise, is_limit)
    curves = replace(
        hosts,
        value=np.select([in_magnitudes, is_limit], [mag, LIMIT_SIGMAS * noise.sky], flux),
        error=np.select([in_magnitudes, is_limit], [mag_err, np.nan], error),
        is_limit=is_limit,
    )
    # The host's survey stays in the list, since it decides what a band's name means.
    surveys = hosts.objects["survey"].to_pylist()
    marked = [";".join(filter(None, [SIMULATED, survey])) for survey in surveys]
    return curves.keep(~is_limit | has_limits).with_objects(survey=marked)


def _usable(hosts: Curves, level: Floats, error: Floats) -> Floats:
    """A difference flux lies about zero, which is no brightness for a source to have."""
    typical_error = _series_median(hosts, error)
    is_seen = hosts.is_magnitude[hosts.owner] | (level > _SEEN_SIGMAS * typical_error)
    return np.where(is_seen, level, _DIFFERENCE_FLUX_SIGMAS * typical_error)


def _fluxes(hosts: Curves) -> tuple[Floats, Floats]:
    """Values and errors as fluxes. A limit is taken to lie five errors above nothing."""
    in_magnitudes = hosts.is_magnitude[hosts.owner]
    flux = np.where(in_magnitudes, to_flux(np.where(in_magnitudes, hosts.value, 0)), hosts.value)
    error = np.where(in_magnitudes, flux * hosts.error / MAG_PER_LOG_FLUX, hosts.error)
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
    # Without limits to show where a survey's cut lies, it is somewhere below the weakest point.
    return np.where(hosts.count(hosts.is_limit) > 0, weakest, weakest / 2).clip(0.1)


def _magnitude(hosts: Curves, level: Floats) -> pa.Array:
    mean = _mean(hosts.owner, to_mag(level), len(hosts))
    mean += np.where(hosts.is_magnitude, 0, MICROJANSKY_ZERO_POINT)
    return pa.array(mean, mask=~_is_calibrated(hosts) | (hosts.lengths == 0))


def _signal_to_noise(hosts: Curves, flux: Floats, error: Floats) -> Floats:
    """The square root of the chi-squared that the signal adds to a constant in each band."""
    lengths = np.diff(hosts.series_offsets())
    series = np.repeat(np.arange(len(lengths)), lengths)
    mean = np.bincount(series, flux / error**2) / np.bincount(series, 1 / error**2)
    return np.sqrt(np.bincount(hosts.owner, ((flux - mean[series]) / error) ** 2, len(hosts)))


def _is_calibrated(hosts: Curves) -> Mask:
    return hosts.is_magnitude | pc.equal(hosts.objects["unit"], MICROJANSKY).to_numpy()


def _mean(owner: Indices, values: Floats, objects: int) -> Floats:
    return np.bincount(owner, values, objects) / np.bincount(owner, minlength=objects).clip(1)
