"""Times at the telescope or the Sun, moved to the barycentre of the solar system, offline."""

from functools import cache

import numpy as np

from lightsift.catalogs.sky import unit_vectors
from lightsift.curves import JD_OF_MJD_ZERO, Floats, Indices

BARYCENTRIC = "BJD_TDB"
CORRECTABLE = ("MJD_UTC", "MJD_TAI", "HJD_UTC")

_DAY = 86400
_TT_MINUS_TAI = 32.184 / _DAY
_LIGHT_DAYS_PER_AU = 499.00478384 / _DAY
_BLOCK_DAYS = 256
_KNOT_DAYS = 4  # between calls of the ephemeris, which is slow
_NODES_PER_DAY = 8  # close enough for straight lines to be within a millisecond


def to_barycentre(time: Floats, system: str, ra: Floats, dec: Floats, owner: Indices) -> Floats:
    """BJD (TDB), as an MJD. Epoch ``i`` is of the star at ``ra[owner[i]]``, ``dec[owner[i]]``.

    The telescope is taken to be at the Earth's centre, which is good to 0.025 s.
    """
    import erfa

    if system == "BJD_TCB":
        return erfa.tcbtdb(JD_OF_MJD_ZERO, time)[1]
    terrestrial = time + _TT_MINUS_TAI + (0 if system == "MJD_TAI" else _leap_days(time))
    node = np.floor(terrestrial * _NODES_PER_DAY)
    fraction = terrestrial * _NODES_PER_DAY - node
    nodes_per_block = _BLOCK_DAYS * _NODES_PER_DAY
    first, last = int(node.min() // nodes_per_block), int((node.max() + 1) // nodes_per_block)
    body = int(system == "HJD_UTC")
    path = np.concatenate([_light_days(block)[body] for block in range(first, last + 1)], axis=1)
    index = node.astype(np.int64) - first * nodes_per_block
    for axis, direction in zip(path, unit_vectors(ra, dec).T, strict=True):
        terrestrial += (axis[index] + np.diff(axis)[index] * fraction) * direction[owner]
    return terrestrial


def _leap_days(utc: Floats) -> Floats:
    """TAI - UTC. Before 1972 it is taken as 10 s."""
    import erfa

    steps = erfa.leap_seconds.get()
    steps = steps[steps["year"] >= 1972]
    starts = erfa.cal2jd(steps["year"], steps["month"], 1)[1]
    return (steps["tai_utc"] / _DAY)[np.searchsorted(starts[1:], utc, side="right")]


@cache
def _light_days(block: int) -> Floats:
    """Where the Earth and the Sun are, from the barycentre: (body, axis, node)."""
    import erfa

    knots = block * _BLOCK_DAYS + np.arange(0, _BLOCK_DAYS + 1, _KNOT_DAYS)
    # The bare function does not warn before 1900, where it is still good to a millisecond.
    from_sun, earth, _ = erfa.ufunc.epv00(JD_OF_MJD_ZERO, knots)
    position = np.stack([earth["p"].T, (earth["p"] - from_sun["p"]).T])[..., None]
    velocity = np.stack([earth["v"].T, (earth["v"] - from_sun["v"]).T])[..., None] * _KNOT_DAYS
    ahead = np.linspace(0, 1, _KNOT_DAYS * _NODES_PER_DAY, endpoint=False)
    behind = 1 - ahead
    hermite = behind**2 * (position[:, :, :-1] * (1 + 2 * ahead) + velocity[:, :, :-1] * ahead)
    hermite += ahead**2 * (position[:, :, 1:] * (1 + 2 * behind) - velocity[:, :, 1:] * behind)
    return hermite.reshape(2, 3, -1) * _LIGHT_DAYS_PER_AU
