"""The exact weighted fit of a constant plus harmonics to one series, callable from kernels.

Coefficients are ordered constant, cos 1, sin 1, cos 2, sin 2, ..., with phase zero at time zero.
"""

import math

import numpy as np

from lightsift.curves import Floats
from lightsift.kernels import vector_kernel

# Harmonic h is pulled to zero by RIDGE * h**2 points of mean weight, which tames gaps in phase.
RIDGE = 0.02


@vector_kernel
def phasor(turns: float) -> tuple[float, float]:
    """Cosine and sine of ``2 * pi * turns`` to 1e-10, in a form that vectorises."""
    angle = (turns - np.floor(turns + 0.5)) * (math.pi / 2)
    x = angle * angle
    sine = angle * (
        1 + x * (-1 / 6 + x * (1 / 120 + x * (-1 / 5040 + x * (1 / 362880 - x / 39916800))))
    )
    cosine = 1 + x * (
        -1 / 2 + x * (1 / 24 + x * (-1 / 720 + x * (1 / 40320 + x * (x / 479001600 - 1 / 3628800))))
    )
    cosine, sine = cosine * cosine - sine * sine, 2 * cosine * sine
    return cosine * cosine - sine * sine, 2 * cosine * sine


@vector_kernel
def factorise(
    time: Floats, value: Floats, weight: Floats, frequency: float, order: int, ridge: float
) -> Floats:
    """The upper Cholesky factor of the normal equations, with the data as its last column.

    Row ``k`` of that column, squared, is what term ``k`` takes off chi-squared after the terms
    before it, so one factor scores every order up to ``order``.
    """
    matrix = normal_equations(time, value, weight, frequency, order)
    for term in range(1, len(matrix)):
        matrix[term, term] += matrix[0, 0] * ridge * ((term + 1) // 2) ** 2 / len(time)
    cholesky(matrix)
    return matrix


@vector_kernel
def normal_equations(
    time: Floats, value: Floats, weight: Floats, frequency: float, order: int
) -> Floats:
    """The upper triangle of the normal matrix, followed by one column for the data."""
    cos_step, sin_step = np.empty(len(time)), np.empty(len(time))
    cos_term, sin_term = np.empty(len(time)), np.empty(len(time))
    n_terms = 2 * order + 1
    cos_sum, sin_sum = np.empty(n_terms), np.empty(n_terms)
    matrix = np.empty((n_terms, n_terms + 1))
    for i in range(len(time)):
        cos_step[i], sin_step[i] = phasor(frequency * time[i])
        cos_term[i], sin_term[i] = weight[i], 0.0
    for h in range(n_terms):
        cosines = sines = value_cosines = value_sines = 0.0
        for i in range(len(time)):
            cosine, sine = cos_term[i], sin_term[i]
            cosines += cosine
            sines += sine
            value_cosines += cosine * value[i]
            value_sines += sine * value[i]
            cos_term[i] = cosine * cos_step[i] - sine * sin_step[i]
            sin_term[i] = sine * cos_step[i] + cosine * sin_step[i]
        cos_sum[h], sin_sum[h] = cosines, sines
        if h == 0:
            matrix[0, 0], matrix[0, n_terms] = cosines, value_cosines
        elif h <= order:
            matrix[0, 2 * h - 1], matrix[2 * h - 1, n_terms] = cosines, value_cosines
            matrix[0, 2 * h], matrix[2 * h, n_terms] = sines, value_sines

    # A product of two harmonics is a sum of those at their sum and their difference.
    for h in range(1, order + 1):
        for k in range(h, order + 1):
            matrix[2 * h - 1, 2 * k - 1] = (cos_sum[k - h] + cos_sum[k + h]) / 2
            matrix[2 * h - 1, 2 * k] = (sin_sum[k + h] + sin_sum[k - h]) / 2
            matrix[2 * h, 2 * k - 1] = (sin_sum[k + h] - sin_sum[k - h]) / 2
            matrix[2 * h, 2 * k] = (cos_sum[k - h] - cos_sum[k + h]) / 2
    return matrix


@vector_kernel
def cholesky(matrix: Floats) -> None:
    """Factorise `normal_equations` in place. A term that the data leave open is held near zero."""
    n_terms, floor = len(matrix), 1e-9 * matrix[0, 0]
    for row in range(n_terms):
        pivot_row = matrix[row, row:]
        pivot_row[0] = max(pivot_row[0], 0.0) + floor
        scale = 1 / math.sqrt(pivot_row[0])
        for column in range(len(pivot_row)):
            pivot_row[column] *= scale
        for below in range(1, n_terms - row):
            target, source = matrix[row + below, row + below :], pivot_row[below:]
            factor = source[0]
            for column in range(len(target)):
                target[column] -= factor * source[column]


@vector_kernel
def solve(factor: Floats, order: int) -> Floats:
    """The coefficients of the first ``order`` harmonics, from `factorise`."""
    coefficients = np.empty(2 * order + 1)
    for row in range(2 * order, -1, -1):
        remainder = factor[row, len(factor)]
        for column in range(row + 1, 2 * order + 1):
            remainder -= factor[row, column] * coefficients[column]
        coefficients[row] = remainder / factor[row, row]
    return coefficients


@vector_kernel
def evaluate(coefficients: Floats, time: Floats, frequency: float) -> Floats:
    """The fitted curve at these times."""
    cos_step, sin_step = np.empty(len(time)), np.empty(len(time))
    cos_term, sin_term = np.empty(len(time)), np.empty(len(time))
    model = np.empty(len(time))
    for i in range(len(time)):
        cos_step[i], sin_step[i] = phasor(frequency * time[i])
        cos_term[i], sin_term[i], model[i] = cos_step[i], sin_step[i], coefficients[0]
    for h in range(1, len(coefficients) // 2 + 1):
        cos_amplitude, sin_amplitude = coefficients[2 * h - 1], coefficients[2 * h]
        for i in range(len(time)):
            cosine, sine = cos_term[i], sin_term[i]
            model[i] += cos_amplitude * cosine + sin_amplitude * sine
            cos_term[i] = cosine * cos_step[i] - sine * sin_step[i]
            sin_term[i] = sine * cos_step[i] + cosine * sin_step[i]
    return model
