"""Known curves cut short, to learn what an ordinary object looks like in a few epochs."""

import numpy as np

from lightsift.curves import Curves, Indices
from lightsift.screening.runs import Runs


def cut_short(curves: Curves, lengths: Indices, generator: np.random.Generator) -> Curves:
    """Keep this many of each object's detections, of which it must have some.

    Half of the curves are thinned at random, and the others keep one stretch of time.
    """
    owner = curves.owner
    middle = curves.time[curves.offsets[:-1] + generator.integers(curves.lengths)]
    is_thinned = generator.random(len(curves)) < 0.5
    lot = generator.random(len(owner))
    lot = np.where(is_thinned[owner], lot, np.abs(curves.time - middle[owner]) + 1e-6 * lot)

    drawn = lot[~curves.is_limit]
    detections = Runs.of_equal(owner[~curves.is_limit])
    last = detections.firsts + np.minimum(lengths, detections.lengths) - 1
    return curves.keep(lot <= drawn[detections.order(drawn)[last]][owner])
