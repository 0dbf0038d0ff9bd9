"""One object's light curve, as the report draws it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from lightsift.catalogs.metrics import Floats, Mask

MAX_EPOCHS = 3000
PERIODOGRAM_POINTS = 400
_SHARE_OF_EXTREMES = 0.1


@dataclass(frozen=True)
class Exhibit:
    """``band`` indexes ``bands``; ``n_epochs`` counts those of the whole curve."""

    object_id: str
    unit: str
    bands: tuple[str, ...]
    n_epochs: int
    time: Floats
    value: Floats
    error: Floats
    band: NDArray[np.uint8]
    is_limit: Mask
    frequency: Floats = field(default_factory=lambda: np.empty(0))
    power: Floats = field(default_factory=lambda: np.empty(0))

    def thinned(self, max_epochs: int = MAX_EPOCHS) -> Exhibit:
        """Keep few enough points, but among them each flare, dip and peak of power."""
        epochs = self._epochs_to_keep(max_epochs)
        peaks = strongest_in_bins(self.frequency, self.power)
        return replace(
            self,
            time=self.time[epochs],
            value=self.value[epochs],
            error=self.error[epochs],
            band=self.band[epochs],
            is_limit=self.is_limit[epochs],
            frequency=self.frequency[peaks],
            power=self.power[peaks],
        )

    def _epochs_to_keep(self, max_epochs: int) -> NDArray[np.intp]:
        if len(self.time) <= max_epochs:
            return np.arange(len(self.time))
        deviation = np.zeros(len(self.time))
        for band in np.unique(self.band[~self.is_limit]):
            chosen = (self.band == band) & ~self.is_limit
            deviation[chosen] = np.abs(self.value[chosen] - np.median(self.value[chosen]))
        n_extremes = max(1, int(max_epochs * _SHARE_OF_EXTREMES))
        extremes = np.argpartition(deviation, -n_extremes)[-n_extremes:]
        # Every n-th epoch of an evenly sampled curve could alias with its period.
        others = np.random.default_rng(0).choice(len(self.time), max_epochs - n_extremes, False)
        return np.union1d(extremes, others)


def strongest_in_bins(frequency: Floats, power: Floats) -> NDArray[np.intp]:
    """The highest point in each bin of log frequency, which must be rising."""
    if len(power) <= PERIODOGRAM_POINTS:
        return np.arange(len(power))
    edges = np.geomspace(frequency[0], frequency[-1], PERIODOGRAM_POINTS + 1)
    starts = np.unique(np.searchsorted(frequency, edges[:-1]))
    stops = [*starts[1:], len(power)]
    return np.array([a + power[a:b].argmax() for a, b in zip(starts, stops, strict=True)])
