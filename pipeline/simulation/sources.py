"""Every kind of source that can be simulated, by name."""

from collections.abc import Callable
from dataclasses import dataclass

from lightsift.simulation import aperiodic, binaries, oddities, pulsators
from lightsift.simulation.sampling import Sampling, Signal


@dataclass(frozen=True)
class Source:
    """A model, with what a survey needs to know of its population.

    Attributes
    ----------
    colour, colour_sigma
        The spread of g - r.
    share
        Relative numbers in the simulated survey; far more even than in the sky.
    headroom_mag
        How far above the survey's limit the faintest are, as in a catalog of known variables.
    """

    model: Callable[[Sampling], Signal]
    colour: float
    colour_sigma: float
    share: float = 1
    headroom_mag: float = 2


CLASSES = {
    "rr_lyrae_ab": Source(pulsators.rr_lyrae_ab, 0.35, 0.15, 2, 1.2),
    "rr_lyrae_c": Source(pulsators.rr_lyrae_c, 0.2, 0.15, 1.5, 1.5),
    "rr_lyrae_d": Source(pulsators.rr_lyrae_d, 0.25, 0.15),
    "cepheid": Source(pulsators.cepheid, 0.9, 0.35),
    "delta_scuti": Source(pulsators.delta_scuti, 0.3, 0.2, 1, 2.5),
    "eclipsing_detached": Source(binaries.eclipsing_detached, 0.6, 0.3, 1.5),
    "eclipsing_contact": Source(binaries.eclipsing_contact, 0.7, 0.25, 2.5, 1.5),
    "rotational": Source(binaries.rotational, 1.0, 0.3, 1.5, 3),
    "long_period": Source(pulsators.long_period, 1.9, 0.45, 1, 3.5),
    "stochastic": Source(aperiodic.stochastic, 0.3, 0.3, 1.5, 1.5),
    "transient": Source(aperiodic.transient, 0.1, 0.2, 1.5, 2.2),
    "constant": Source(aperiodic.constant, 0.8, 0.4, 3, 0.8),
}
ODDITIES = {
    "microlensing": Source(oddities.microlensing, 0.9, 0.3),
    "dust_fading": Source(oddities.dust_fading, 0.9, 0.3, 1, 4),
    "heartbeat": Source(oddities.heartbeat, 0.3, 0.2),
    "dying_pulsator": Source(oddities.dying_pulsator, 0.35, 0.15),
    "eclipsing_cepheid": Source(oddities.eclipsing_cepheid, 0.9, 0.3, 1, 3),
}
SOURCES = CLASSES | ODDITIES
