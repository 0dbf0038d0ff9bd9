"""How well each of several kinds of walk, seen through white noise, explains a run of steps.

The steps have a mean square of one. Each kind has two free parameters, which a shrinking grid
searches for all runs at once.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import vector_kernel

_PARAMETERS = {
    "plain": ("signal",),
    "ageing": ("signal", "exponent"),
    "fractional": ("signal", "exponent"),
    "jumping": ("noise", "size"),
    "switching": ("noise", "size"),
}
WALK_NAMES = (
    *(f"{kind}_walk_{name}" for kind, names in _PARAMETERS.items() for name in names),
    *(f"{kind}_over_{rival}_walk" for rival, kind in combinations(_PARAMETERS, 2)),
)

_GRID = np.array(np.meshgrid(np.linspace(-7, 7, 8) / 16, np.linspace(-3, 3, 4) / 8)).reshape(2, -1)
_SHRINK = np.array([[0.2], [0.4]])
_ROUNDS = 3
_SIGNAL = (-10.0, 6.0)  # ln of the steps' variance over the noise's
_NOISE = (-6.5, -0.3)  # ln of the noise's variance
_BANDS = 24
_ONE, _TINY = np.float32(1), np.float32(1e-12)

# A walk keeps to a regime until it is renewed. For each regime: the variance of its steps, the
# variance of the jump into it, its chance to last a step, and its chance to be drawn.
_JUMPING = np.array(
    [[0, 1, 0.4, 0.4], [0, 1, 0.88, 0.25], [0, 1, 0.985, 0.15], [0, 1, 0.9995, 0.2]], np.float32
)
_SWITCHING = np.array(
    [
        [1, 0, 0.75, 0.3],
        [0.4, 0, 0.96, 0.2],
        [0.15, 0, 0.995, 0.15],
        [0.04, 0, 0.997, 0.1],
        [0.008, 0, 0.998, 0.08],
        [0, 0, 0.999, 0.17],
    ],
    np.float32,
)

# From two parameters shaped (runs, trials) to the log likelihood of each trial.
_Likelihood = Callable[[np.ndarray, np.ndarray], np.ndarray]


def compare_walks(offsets: Indices, steps: Floats) -> np.ndarray:
    """Shaped (runs, `WALK_NAMES`): the fits, and the asinh of their log likelihood ratios."""
    count = len(offsets) - 1
    ageing = partial(_ageing, offsets, steps)
    fractional = partial(_fractional, *_band_powers(offsets, steps))
    renewed = partial(_renewed, offsets, steps.astype(np.float32))
    fits = {
        "plain": _likeliest(ageing, count, _SIGNAL, (1, 1), rounds=2),
        "ageing": _likeliest(ageing, count, _SIGNAL, (0, 2)),
        "fractional": _likeliest(fractional, count, _SIGNAL, (0.1, 1.9)),
        "jumping": _likeliest(partial(renewed, _JUMPING), count, _NOISE, (-1, 7)),
        "switching": _likeliest(partial(renewed, _SWITCHING), count, _NOISE, (-2, 6)),
    }
    # Whittle's likelihood is approximate, so it is measured from its own plain walk.
    whittle = _likeliest(fractional, count, _SIGNAL, (1, 1), rounds=2)
    fits["fractional"][0] += fits["plain"][0] - whittle[0]
    columns = [row for kind, names in _PARAMETERS.items() for row in fits[kind][1 : 1 + len(names)]]
    columns += [np.arcsinh(fits[kind][0] - fits[rival][0]) for rival, kind in combinations(fits, 2)]
    return np.column_stack(columns)


def _likeliest(
    likelihood: _Likelihood, count: int, *ranges: tuple[float, float], rounds: int = _ROUNDS
) -> np.ndarray:
    """Three rows: the highest log likelihood of each run, and its two parameters."""
    low, high = np.array(ranges, float).T[..., None]
    grid = _GRID if high[1] > low[1] else np.linspace(-0.5, 0.5, _GRID.shape[1])
    centre, width = np.tile((low + high) / 2, count), high - low
    for _ in range(rounds):
        trials = np.clip(centre[..., None] + (width * grid)[:, None], low[:, None], high[:, None])
        found = np.nan_to_num(likelihood(*trials), nan=-np.inf)
        centre, width = trials[:, np.arange(count), found.argmax(axis=1)], width * _SHRINK
    return np.vstack([found.max(axis=1), centre])


@vector_kernel
def _ageing(
    offsets: Indices, steps: Floats, signal: np.ndarray, exponent: np.ndarray
) -> np.ndarray:
    """By a Kalman filter, for a walk whose mean square grows as time to the ``exponent``."""
    result = np.empty(signal.shape)
    for s in range(len(result)):
        n, trials, power = offsets[s + 1] - offsets[s], signal.shape[1], exponent[s]
        rate, variance, product = np.empty(trials), np.ones(trials), np.ones(trials)
        miss, squares, logarithm = np.zeros(trials), np.zeros(trials), np.zeros(trials)
        for k in range(trials):
            rate[k] = np.exp(signal[s, k]) * (n / 2) ** (1 - power[k])
        for i in range(n):
            step, per_age = steps[offsets[s] + i], 1 / (i + 2.4)
            for k in range(trials):
                weight, surprise = 1 / (variance[k] + rate[k] + 1), step + miss[k]
                squares[k] += weight * surprise**2
                product[k] *= weight
                miss[k], variance[k] = weight * surprise, 1 - weight
                rate[k] *= 1 + (power[k] - 1) * per_age
            if i % 32 == 31 or i == n - 1:  # one logarithm serves many steps
                for k in range(trials):
                    logarithm[k], product[k] = logarithm[k] + np.log(product[k]), 1.0
        for k in range(trials):
            result[s, k] = (logarithm[k] - n * np.log(squares[k] / n) - n) / 2
    return result


def _band_powers(offsets: Indices, steps: Floats) -> np.ndarray:
    """Per run and band of frequency: how many sines it has, their power, and their frequency."""
    from scipy.fft import dst

    bands = np.zeros((3, len(offsets) - 1, _BANDS))
    for s, n in enumerate(np.diff(offsets)):
        frequency = np.arange(1, n + 1) / (n + 1)
        band = (_BANDS * frequency ** (1 / 3)).astype(np.int64)
        power = dst(steps[offsets[s] : offsets[s + 1]], 1, norm="ortho") ** 2
        bands[:, s] = [np.bincount(band, weights, _BANDS) for weights in (None, power, frequency)]
    bands[2] = np.divide(bands[2], bands[0], out=np.ones(bands[0].shape), where=bands[0] > 0)
    return bands.astype(np.float32)


def _fractional(
    count: np.ndarray,
    power: np.ndarray,
    frequency: np.ndarray,
    signal: np.ndarray,
    exponent: np.ndarray,
) -> np.ndarray:
    """Whittle's, for steps whose spectrum is a power law."""
    noise = 4 * np.sin(np.pi / 2 * frequency[:, None]) ** 2
    signal, exponent = signal[..., None].astype(np.float32), exponent[..., None].astype(np.float32)
    spectrum = noise + np.exp(signal + (1 - exponent) / 2 * np.log(noise))
    n = count.sum(axis=1, keepdims=True)
    scale = np.einsum("sb,stb->st", power, 1 / spectrum) / n
    return -(np.einsum("sb,stb->st", count, np.log(spectrum)) + n * np.log(scale) + n) / 2


@vector_kernel
def _renewed(
    offsets: Indices, steps: np.ndarray, regimes: np.ndarray, noise: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """By a filter that keeps one normal guess at the position for each regime."""
    result, trials = np.zeros(noise.shape), noise.shape[1]
    scales, pooled = np.empty((2, trials), np.float32), np.empty((5, trials), np.float32)
    guesses = np.empty((len(regimes), 3, trials), np.float32)
    for s in range(len(result)):
        product = np.ones(trials)
        for k in range(trials):
            scales[0, k], scales[1, k] = np.exp(noise[s, k]), np.exp(size[s, k])
            for r in range(len(regimes)):
                guesses[r, 0, k], guesses[r, 1, k] = regimes[r, 3], 0
                guesses[r, 2, k] = scales[0, k]
        _pool(guesses, pooled, regimes)
        for i in range(offsets[s], offsets[s + 1]):
            for r in range(len(regimes)):
                _update(guesses[r], pooled, scales, regimes[r], steps[i])
            _pool(guesses, pooled, regimes)
            for k in range(trials):
                product[k] *= pooled[4, k]
            if i % 8 == 7 or i == offsets[s + 1] - 1:
                for k in range(trials):
                    result[s, k], product[k] = result[s, k] + np.log(product[k]), 1.0
    return result


@vector_kernel
def _update(
    guess: np.ndarray, pooled: np.ndarray, scales: np.ndarray, regime: np.ndarray, step: np.float32
) -> None:
    """Merge "it lasted" and "it was just drawn". A guess is a chance, a miss and a variance."""
    diffusion, jump, lasts, drawn = regime[0], regime[1], regime[2], regime[3]
    for k in range(guess.shape[1]):
        noise, size = scales[0, k], scales[1, k]
        old, old_miss, old_variance = _observe(
            step + guess[1, k], guess[2, k] + diffusion * size, noise
        )
        new, new_miss, new_variance = _observe(
            step + pooled[1, k], pooled[2, k] + (diffusion + jump) * size, noise
        )
        new *= drawn * pooled[0, k]
        chance = old * lasts * guess[0, k] * pooled[3, k] + new + _TINY
        share, apart = new / chance, new_miss - old_miss
        guess[0, k], guess[1, k] = chance, old_miss + share * apart
        guess[2, k] = old_variance + share * (
            new_variance - old_variance + (_ONE - share) * apart * apart
        )


@vector_kernel
def _observe(
    surprise: np.float32, variance: np.float32, noise: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """The density of a step, and the miss and variance that it leaves."""
    weight = _ONE / (variance + noise)
    # The 256th power stands in for an exponential, which would not vectorise.
    density = max(_ONE - weight * surprise * surprise * np.float32(1 / 512), np.float32(0.85))
    for _ in range(8):
        density *= density
    return density * np.sqrt(weight), noise * weight * surprise, noise * weight * variance


@vector_kernel
def _pool(guesses: np.ndarray, pooled: np.ndarray, regimes: np.ndarray) -> None:
    """Rows 0 to 2 become the guess of the walks that are renewed; 4 the total, 3 its inverse."""
    trials = pooled.shape[1]
    for row in range(5):
        for k in range(trials):
            pooled[row, k] = 0
    for r in range(len(regimes)):
        guess, ends = guesses[r], _ONE - regimes[r, 2]
        for k in range(trials):
            chance, miss = ends * guess[0, k], guess[1, k]
            pooled[0, k] += chance
            pooled[1, k] += chance * miss
            pooled[2, k] += chance * (guess[2, k] + miss * miss)
            pooled[4, k] += guess[0, k]
    for k in range(trials):
        inverse = _ONE / pooled[0, k]
        pooled[1, k] *= inverse
        pooled[2, k] = max(pooled[2, k] * inverse - pooled[1, k] * pooled[1, k], _TINY)
        pooled[3, k] = _ONE / pooled[4, k]
        pooled[0, k] *= pooled[3, k]
