"""Matching and grouping positions on the sky. Angles are in degrees; NaN means no position."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ARCSEC = np.pi / 180 / 3600


def unit_vectors(ra: ArrayLike, dec: ArrayLike) -> NDArray[np.float64]:
    """Directions as an (N, 3) array, in which RA 0 and the poles are nothing special."""
    longitude = np.radians(np.asarray(ra, np.float64))
    latitude = np.radians(np.asarray(dec, np.float64))
    across = np.cos(latitude)
    return np.stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)], -1)


def nearest(
    ra: ArrayLike, dec: ArrayLike, other_ra: ArrayLike, other_dec: ArrayLike, radius_arcsec: float
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each position, the nearest other within the radius and its distance in arcseconds.

    Where there is none, the index is -1 and the distance NaN.

    >>> nearest([359.9999, 10], [0, 0], [5, 0.0001], [0, 0], 1)[0]
    array([ 1, -1])
    """
    points, placed = _placed(ra, dec)
    others, other_placed = _placed(other_ra, other_dec)
    index = np.full(np.size(ra), -1, np.int64)
    separation = np.full(np.size(ra), np.nan)
    if len(points) and len(others):
        chord, found = _tree(others).query(points, distance_upper_bound=_chord(radius_arcsec))
        near = np.isfinite(chord)
        index[placed[near]] = other_placed[found[near]]
        separation[placed[near]] = 2 * np.arcsin(chord[near] / 2) / _ARCSEC
    return index, separation


def link_positions(ra: ArrayLike, dec: ArrayLike, radius_arcsec: float) -> NDArray[np.int64]:
    """Friends of friends: for each position, the first one that a chain of neighbours reaches.

    No two positions within the radius end up apart, which is what a data split needs.
    """
    points, placed = _placed(ra, dec)
    leader = np.arange(np.size(ra))
    leader[placed] = placed[_first_of(_components(len(points), _pairs(points, radius_arcsec)))]
    return leader


def group_positions(
    ra: ArrayLike, dec: ArrayLike, radius_arcsec: float, distinct: NDArray[np.bool_] | None = None
) -> NDArray[np.int64]:
    """For each position, the first one of its group, whose members all lie within the radius.

    So no chain forms through a crowded field. Those marked ``distinct`` never share a group.

    >>> group_positions([0, 0, 0], [0, 0.6 / 3600, 1.4 / 3600], 1)
    array([0, 0, 2])
    """
    points, placed = _placed(ra, dec)
    apart = np.zeros(len(points), bool) if distinct is None else distinct[placed]
    pairs = _pairs(points, radius_arcsec)
    pairs = pairs[~apart[pairs].all(axis=1)]
    group = _components(len(points), pairs)

    sizes = np.bincount(group)
    links = np.bincount(group[pairs[:, 0]], minlength=len(sizes))
    by_group, ends = np.argsort(group, kind="stable"), np.cumsum(sizes)
    for chain in np.flatnonzero(links < sizes * (sizes - 1) // 2):
        members = by_group[ends[chain] - sizes[chain] : ends[chain]]
        parts = _split_chain(points[members], apart[members], radius_arcsec)
        group[members] = len(sizes) + members[_first_of(parts)]

    leader = np.arange(np.size(ra))
    leader[placed] = placed[_first_of(group)]
    return leader


def _split_chain(
    points: NDArray[np.float64], apart: NDArray[np.bool_], radius_arcsec: float
) -> NDArray[np.int64]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    chords = pdist(points)
    first, second = np.triu_indices(len(points), 1)
    chords[apart[first] & apart[second]] = 2
    return fcluster(linkage(chords, "complete"), _chord(radius_arcsec), "distance")


def _placed(ra: ArrayLike, dec: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    points = unit_vectors(ra, dec)
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    return points[placed], placed


def _chord(radius_arcsec: float) -> float:
    return float(2 * np.sin(radius_arcsec * _ARCSEC / 2))


def _tree(points: NDArray[np.float64]) -> Any:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False)


def _pairs(points: NDArray[np.float64], radius_arcsec: float) -> NDArray[np.int64]:
    if len(points) < 2:
        return np.empty((0, 2), np.int64)
    return _tree(points).query_pairs(_chord(radius_arcsec), output_type="ndarray")


def _components(n_points: int, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    if not len(pairs):
        return np.arange(n_points)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(n_points, n_points))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _first_of(group: NDArray[np.int64]) -> NDArray[np.int64]:
    _, first, inverse = np.unique(group, return_index=True, return_inverse=True)
    return first[inverse]
