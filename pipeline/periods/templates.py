"""Fits of the few shapes that most periodic stars have, with only amplitude and phase free.

A sawtooth costs a harmonic fit eight parameters and a template two, which decides faint stars.
"""

from typing import NamedTuple

import numpy as np

from lightsift.curves import Floats, Indices
from lightsift.kernels import vector_kernel
from lightsift.periods.fits import Fit
from lightsift.periods.harmonics import factorise
from lightsift.periods.series import Series


class _Template(NamedTuple):
    """In magnitudes, the sum over h of ``amplitudes[h - 1] * cos(h * phase + (h - 1) * lag)``."""

    amplitudes: tuple[float, ...]
    lag: float
    share: float  # of the false-alarm budget; they add up to over one, as the shapes overlap


_TEMPLATES = (
    _Template((1,), 0, 0.8),  # a sinusoid
    _Template((1, 0.2, 0.07), 4.6, 0.15),  # overtone pulsators
    _Template((1, 0.42, 0.23, 0.1, 0.04), 4.35, 0.25),  # fundamental pulsators, weak and strong
    _Template((1, 0.5, 0.34, 0.22, 0.14, 0.09, 0.05, 0.03), 4.05, 0.25),
    _Template((1, 0.28, 0.1, 0.04), 0, 0.15),  # eclipses, from contact to detached
    _Template((1, 0.68, 0.4, 0.2, 0.08), 0, 0.1),
    _Template((1, 0.9, 0.76, 0.6, 0.45, 0.31, 0.2, 0.12), 0, 0.1),
)
IS_SAWTOOTH = np.array(
    [template.lag > 0 and template.amplitudes[1] > 0.3 for template in _TEMPLATES]
)
_ORDER, _N_PHASES = 8, 64
_HARMONIC = np.arange(1, _ORDER + 1)
_AMPLITUDES = np.array([np.pad(a, (0, _ORDER - len(a))) for a, _, _ in _TEMPLATES], np.float64)
# Sharper shapes have narrower peaks in both frequency and phase, so noise has more tries.
_SHARPNESS = ((_AMPLITUDES * _HARMONIC) ** 2).sum(axis=1) / (_AMPLITUDES**2).sum(axis=1)
_LOG_TRIALS = np.log(_SHARPNESS / [template.share for template in _TEMPLATES])


def _make_bank() -> Floats:
    """The coefficients of each template at each phase, shape (terms, templates * phases)."""
    phase = 2 * np.pi * np.arange(_N_PHASES)[:, None] / _N_PHASES
    lag = np.array([template.lag for template in _TEMPLATES])[:, None, None]
    terms = _AMPLITUDES[:, None] * np.exp(-1j * (_HARMONIC * phase + (_HARMONIC - 1) * lag))
    return np.ascontiguousarray(terms.view(np.float64).reshape(-1, 2 * _ORDER).T)


_BANK = _make_bank()


class Matches(NamedTuple):
    """Each template at its best phase, shape (objects, candidates, templates)."""

    merit: Floats  # twice the log odds against a constant
    amplitude: Floats
    column: Floats  # of the bank


def match_templates(series: Series, frequencies: Floats, n_independent: Floats) -> Matches:
    gain, amplitude, column = _match_batch(*series.arrays, np.nan_to_num(frequencies), _BANK)
    left = np.maximum(1 - gain / (series.total[:, None, None] + 1e-30), 1e-9)
    return Matches(
        -n_independent[:, None, None] * np.log(left) - 2 * _LOG_TRIALS, amplitude, column
    )


def fit_template(series: Series, frequency: Floats, n_independent: Floats) -> tuple[Fit, Floats]:
    """The likeliest template about a mean of zero, and the log of the tries that it stands for."""
    matches = match_templates(series, frequency[:, None], n_independent)
    best = matches.merit[:, 0].argmax(axis=1)
    _, amplitude, column = (table[np.arange(len(series)), 0, best] for table in matches)
    coefficients = np.zeros((len(series), 2 * _ORDER + 1))
    coefficients[:, 1:] = (amplitude * _BANK[:, column.astype(np.int64)]).T
    shape = Fit(frequency, np.full(len(series), _ORDER), coefficients, np.empty(0))
    model = shape.at(series.runs.offsets, series.time)
    return shape._replace(model=model), _LOG_TRIALS[best]


@vector_kernel
def _match_batch(
    offsets: Indices, time: Floats, value: Floats, weight: Floats, frequencies: Floats, bank: Floats
) -> Floats:
    n_terms, n_columns = bank.shape
    best = np.zeros((3, len(frequencies), frequencies.shape[1], n_columns // _N_PHASES))
    for index in range(len(frequencies)):
        epochs = slice(offsets[index], offsets[index + 1])
        for candidate in range(frequencies.shape[1]):
            frequency = frequencies[index, candidate]
            factor = factorise(
                time[epochs], value[epochs], weight[epochs], frequency, n_terms // 2, 1e-3
            )
            # The factor turns coefficients into an orthonormal basis; row 0 is the mean.
            overlap, norm = np.zeros(n_columns), np.zeros(n_columns)
            for row in range(1, n_terms + 1):
                part, measured = np.zeros(n_columns), factor[row, n_terms + 1]
                for term in range(row, n_terms + 1):
                    scale = factor[row, term]
                    for column in range(n_columns):
                        part[column] += scale * bank[term - 1, column]
                for column in range(n_columns):
                    overlap[column] += part[column] * measured
                    norm[column] += part[column] * part[column]
            for column in range(n_columns):
                template, amplitude = column // _N_PHASES, max(overlap[column], 0.0) / norm[column]
                if amplitude * overlap[column] > best[0, index, candidate, template]:
                    best[0, index, candidate, template] = amplitude * overlap[column]
                    best[1, index, candidate, template] = amplitude
                    best[2, index, candidate, template] = column
    return best
