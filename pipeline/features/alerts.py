"""Curves as an alert stream gives them: detections and limits in magnitudes, in time order."""

from dataclasses import replace

import numpy as np

from lightsift.curves import Curves
from lightsift.readers.photometry import as_magnitudes

_DETECTION_SIGMAS = 3.0


def as_alerts(curves: Curves) -> Curves:
    """Each epoch is converted on its own. A flux below three errors becomes a limit at that level.

    Objects whose status is not ok are left with no epochs.
    """
    curves = curves.keep(np.repeat(curves.is_ok, curves.lengths))
    is_flux = np.repeat(~curves.is_magnitude, curves.lengths)
    if is_flux.any():
        threshold = _DETECTION_SIGMAS * curves.error
        is_faint = is_flux & (curves.value < threshold)
        magnitude, error = as_magnitudes(np.where(is_faint, threshold, curves.value), curves.error)
        curves = replace(
            curves,
            value=np.where(is_flux, magnitude, curves.value),
            error=np.where(is_flux, error, curves.error),
            is_limit=curves.is_limit | is_faint,
        )
        curves = curves.keep(np.isfinite(curves.value))
    return curves.with_epochs(np.lexsort((curves.time, curves.owner)), curves.offsets)
