"""Whose difference photometry gets the flux of the reference image back."""

import numpy as np

from lightsift.curves import Floats, Mask
from lightsift.readers.frame import Frame


def looks_stellar(chi: Floats, sharpness: Floats) -> Mask:
    """Whether the source in ZTF's reference image is a point, by the bounds that ALeRCE uses."""
    return (chi < 2) & (sharpness > -0.13) & (sharpness < 0.1)


def wants_reference(frame: Frame, is_star: Mask) -> Mask:
    """By default stars alone do: under a supernova, the reference is its host galaxy."""
    choice = frame.settings.reference_flux
    return is_star if choice == "auto" else np.full(len(is_star), choice == "always")
