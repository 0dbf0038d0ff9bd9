"""Draw a mixed population of sources at given epochs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, offsets_of
from lightsift.errors import InputError
from lightsift.simulation.sampling import REFERENCE_NM, Sampling
from lightsift.simulation.sources import CLASSES, SOURCES

# Rough effective wavelengths: they only steer colours and the ratios of amplitudes.
_WAVELENGTH_NM = {
    "u": 360, "g": 480, "r": 620, "i": 760, "z": 890, "y": 990,
    "U": 365, "B": 440, "V": 550, "R": 650, "I": 800,
    "G": 620, "BP": 510, "RP": 780, "c": 530, "o": 680,
}  # fmt: skip


@dataclass(frozen=True)
class Population:
    """Noiseless sources.

    Attributes
    ----------
    variation, colour_term
        Per epoch, in magnitudes: the change with time, and the band's offset from the r band.
    truth
        Per object: ``object_id``, ``label`` (empty for an oddity), ``kind``, ``period`` (days, null
        if aperiodic) and ``amplitude`` (magnitudes from peak to peak in r).
    """

    variation: Floats
    colour_term: Floats
    truth: pa.Table


def band_wavelengths_nm(bands: Sequence[str]) -> Floats:
    """NaN for a band that is not known."""
    return np.array([_WAVELENGTH_NM.get(band, np.nan) for band in bands])


def draw_population(cadences: Curves, kinds: Sequence[str], rng: np.random.Generator) -> Population:
    """One source of the named kind for each object, at that object's times and bands."""
    if unknown := sorted(set(kinds) - set(SOURCES)):
        raise InputError(f"cannot simulate {unknown[0]!r}: choose from {', '.join(SOURCES)}")
    wavelength_nm = np.nan_to_num(band_wavelengths_nm(cadences.bands), nan=REFERENCE_NM)
    names = np.array(kinds, dtype=str)
    variation = np.zeros(len(cadences.time))
    period, amplitude, colour = np.full((3, len(cadences)), np.nan)
    lengths = cadences.lengths
    for name, source in SOURCES.items():
        chosen = (names == name) & (lengths > 0)
        if not chosen.any():
            continue
        epochs = np.repeat(chosen, lengths)
        sampling = Sampling(
            rng,
            offsets=offsets_of(lengths[chosen]),
            owner=np.repeat(np.arange(chosen.sum()), lengths[chosen]),
            time=cadences.time[epochs],
            wavelength_nm=wavelength_nm[cadences.band[epochs]],
        )
        signal = source.model(sampling)
        variation[epochs] = signal.mag
        period[chosen], amplitude[chosen] = signal.period, signal.amplitude
        colour[chosen] = sampling.normal(source.colour, source.colour_sigma)

    # A black body's colours are close to linear in frequency.
    slope = (1 / wavelength_nm - 1 / REFERENCE_NM) / (1 / _WAVELENGTH_NM["g"] - 1 / REFERENCE_NM)
    truth = {
        "object_id": cadences.object_ids,
        "label": pa.array(np.where(np.isin(names, list(CLASSES)), names, ""), pa.string()),
        "kind": pa.array(names, pa.string()),
        "period": pa.array(period, from_pandas=True),
        "amplitude": pa.array(amplitude, from_pandas=True),
    }
    return Population(variation, np.repeat(colour, lengths) * slope[cadences.band], pa.table(truth))
