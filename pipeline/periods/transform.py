"""The power of unevenly sampled data on an even frequency grid: a non-uniform FFT, in cache.

The grid is cut into tiles. For each, the data are rotated to the tile's centre, spread on a short
even mesh and transformed. Eight interleaved sub-grids share mesh positions, spreading weights and
twiddle factors, so each step is one vector operation and the powers come out in order.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightsift.curves import Floats, Indices
from lightsift.kernels import vector_kernel
from lightsift.periods.harmonics import phasor
from lightsift.periods.lanes import WIDTH, load, store, store_power, times_i

Singles = NDArray[np.float32]

# The "exponential of semicircle" spreading kernel of Barnett, Magland and af Klinteberg (2019).
_TAPS = 6
_STEEPNESS = 1.9 * _TAPS
_MESH_SIZES = np.array([4**5, 4**6, 4**7])
_LONGEST_SERIES = np.array([400, 5000])  # for each size but the last


class Mesh(NamedTuple):
    """The tables for a transform whose size is a power of four."""

    twiddles: NDArray[np.complex64]
    reversed_digits: Indices  # the frequency that each butterfly of the last pass yields
    correction: Singles  # undoes the spreading kernel, for each frequency that is kept


def mesh_sizes(lengths: Indices) -> Indices:
    """The fastest mesh for series of these lengths: longer series repay fewer, larger tiles."""
    return _MESH_SIZES[np.searchsorted(_LONGEST_SERIES, lengths)]


@cache
def make_mesh(size: int) -> Mesh:
    n_digits = round(math.log(size // 4, 4))
    nodes, weights = np.polynomial.legendre.leggauss(32)
    distance = nodes * _TAPS / 2
    kernel = weights * np.exp(_STEEPNESS * (np.sqrt(1 - nodes**2) - 1)) * _TAPS / 2
    kept = np.arange(-3 * size // 8, 3 * size // 8) / size
    response = (kernel * np.cos(2 * np.pi * kept[:, None] * distance)).sum(axis=1)
    return Mesh(
        twiddles=np.exp(2j * np.pi * np.arange(size) / size).astype(np.complex64),
        reversed_digits=np.arange(size // 4).reshape((4,) * n_digits).T.ravel(),
        correction=(1 / response).astype(np.float32),
    )


@vector_kernel
def fourier_power(
    time: Floats, amplitude: Floats, first: float, step: float, count: int, mesh: Mesh
) -> Singles:
    """``abs(sum(amplitude * exp(2j * pi * f * time))) ** 2`` for ``f = first + step * k``."""
    size = len(mesh.twiddles)
    per_tile = WIDTH * size * 3 // 4
    terms = np.empty((len(time), 2, WIDTH), np.float32)
    tile_turn = np.empty(len(time), np.complex64)
    taps = np.empty((len(time), _TAPS), np.float32)
    first_node = np.empty(len(time), np.int64)
    for i in range(len(time)):
        term = amplitude[i] * complex(*phasor(time[i] * (first + step * (per_tile // 2))))
        lane_turn = complex(*phasor(time[i] * step))
        for lane in range(WIDTH):
            terms[i, 0, lane], terms[i, 1, lane] = term.real, term.imag
            term *= lane_turn
        tile_turn[i] = complex(*phasor(time[i] * step * per_tile))
        position = time[i] * step * WIDTH * size
        first_node[i] = math.ceil(position - _TAPS / 2)
        for tap in range(_TAPS):
            distance = np.float32((first_node[i] + tap - position) / (_TAPS / 2))
            height = math.sqrt(max(np.float32(1) - distance * distance, np.float32(0)))
            taps[i, tap] = math.exp(np.float32(_STEEPNESS) * (height - np.float32(1)))

    n_tiles = (count + per_tile - 1) // per_tile
    power = np.empty(n_tiles * per_tile, np.float32)
    for tile in range(n_tiles):
        nodes = np.zeros((size, 2, WIDTH), np.float32)
        for i in range(len(time)):
            lanes = load(terms, i)
            store(terms, i, lanes * tile_turn[i])
            for tap in range(_TAPS):
                node = (first_node[i] + tap) & (size - 1)
                store(nodes, node, load(nodes, node) + lanes * taps[i, tap])
        _transform(nodes, mesh, power[tile * per_tile :])
    return power[:count]


@vector_kernel
def _transform(nodes: Singles, mesh: Mesh, power: Singles) -> None:
    """A radix-4 FFT in place, which keeps the power of the central three quarters of its range."""
    twiddles, reversed_digits, correction = mesh
    size = len(twiddles)
    quarter, stride = size // 4, 1
    while quarter > 1:
        for start in range(0, size, 4 * quarter):
            for j in range(quarter):
                row, once = start + j, np.uint64(j * stride)
                turns = twiddles[once], twiddles[once + once], twiddles[once + once + once]
                a, b = load(nodes, row), load(nodes, row + quarter)
                c, d = load(nodes, row + 2 * quarter), load(nodes, row + 3 * quarter)
                store(nodes, row, (a + c) + (b + d))
                store(nodes, row + quarter, ((a - c) + times_i(b - d)) * turns[0])
                store(nodes, row + 2 * quarter, ((a + c) - (b + d)) * turns[1])
                store(nodes, row + 3 * quarter, ((a - c) - times_i(b - d)) * turns[2])
        quarter, stride = quarter // 4, stride * 4
    for group in range(size // 4):
        a, b = load(nodes, 4 * group), load(nodes, 4 * group + 1)
        c, d = load(nodes, 4 * group + 2), load(nodes, 4 * group + 3)
        low = reversed_digits[group] + size // 8
        high = low + size // 4
        store_power(power, low, ((a - c) - times_i(b - d)) * correction[low])
        store_power(power, high, ((a + c) + (b + d)) * correction[high])
        if low < size // 4:
            outer, lanes = high + size // 4, (a - c) + times_i(b - d)
        else:
            outer, lanes = low - size // 4, (a + c) - (b + d)
        store_power(power, outer, lanes * correction[outer])
