"""The period search, from curves to a table."""

from functools import partial

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, Mask
from lightsift.periods.candidates import MAX_ORDER
from lightsift.periods.classes import publish_periods
from lightsift.periods.detection import detect, given
from lightsift.periods.fits import Fit, explained, fit, score
from lightsift.periods.noise import Noise, fit_noise
from lightsift.periods.refine import refine
from lightsift.periods.scan import find_peaks
from lightsift.periods.series import Series, make_series
from lightsift.periods.settings import PeriodSettings
from lightsift.periods.shape import measure_shape
from lightsift.periods.trends import flatten
from lightsift.readers.words import add_flag

# Unit-free and of order one, for use as a model's inputs.
SUMMARY_COLUMNS = (
    "dominant_power",
    "fit_power",
    "significance",
    "doubling",
    "alias_margin",
    "dip_width",
    "asymmetry",
    "red_share",
    "second_power",
    "second_significance",
)
_INTERNAL_COLUMNS = (
    "dominant_period",
    "dominant_period_err",
    "dominant_fap",
    "significant_period",
    "tentative_period",
    "known_period",
    "rival_period",
    "second_period",
    "doubling_power",
    "depth_mag",
    "epoch_minimum",
    "epoch_maximum",
    *SUMMARY_COLUMNS,
)
_NARROW_ORDER = 64
_AMBIGUOUS_MARGIN = 6.0


def search_periods(
    curves: Curves, settings: PeriodSettings, known: Floats | None = None
) -> pa.Table:
    """One row per object: the public period columns, ``period_flags``, and internal columns.

    ``known`` holds each object's period in days, or NaN for one that is to be searched.
    """
    known = np.full(len(curves), np.nan) if known is None else np.asarray(known, np.float64)
    is_known = np.isfinite(known) & (known > 0) & curves.is_ok
    columns = {name: np.full(len(curves), np.nan) for name in _INTERNAL_COLUMNS}
    columns["known_period"][is_known] = known[is_known]
    flags = {"known_period": is_known}

    for is_wanted, periods in ((is_known, known), (~is_known & settings.search, None)):
        if not is_wanted.any():
            continue
        wanted = np.flatnonzero(is_wanted)
        series, usable, reasons = make_series(
            curves if is_wanted.all() else curves.take(wanted), settings
        )
        rows = wanted[usable]
        marks = [(wanted, reasons)]
        if len(series):
            measured, warnings = _measure(
                series, settings, None if periods is None else periods[rows]
            )
            marks.append((rows, warnings))
            for name, values in measured.items():
                columns[name][rows] = values
        for positions, masks in marks:
            for word, mask in masks.items():
                flags.setdefault(word, np.zeros(len(curves), bool))[positions] = mask

    words = pa.repeat("", len(curves))
    for word in sorted(flags):
        words = add_flag(words, word, flags[word])
    internal = {name: pa.array(x, mask=~np.isfinite(x)) for name, x in columns.items()}
    public = publish_periods(pa.table(internal))
    return pa.table(
        dict(zip(public.column_names, public.columns, strict=True))
        | {"period_flags": words}
        | internal
    )


def _measure(
    series: Series, settings: PeriodSettings, known: Floats | None
) -> tuple[dict[str, Floats], dict[str, Mask]]:
    noise = fit_noise(series, series.value)
    if known is None:
        series, found = detect(series, noise, settings)
    else:
        found = given(series, noise, 1 / known)
    is_fixed = np.full(len(series), known is not None)
    n_independent, is_narrow = found.n_independent, found.box_width > 0
    series = series.change_some(is_narrow & series.grid.is_even, flatten)
    # A shallow transit is significant as a box, although none of its many harmonics is.
    box_order = np.minimum(0.5 / found.box_width, np.minimum(n_independent / 4, _NARROW_ORDER))
    fitter = partial(
        fit,
        min_order=np.where(is_narrow, box_order, 1).astype(np.int64),
        max_order=np.where(is_narrow, _NARROW_ORDER, MAX_ORDER),
        n_independent=n_independent,
    )
    series, whole, frequency_error = refine(series, found.frequency, fitter, is_fixed)
    shape = measure_shape(series, whole, fitter, n_independent)
    period = 1 / shape.frequency
    fap = -np.expm1(-np.exp(np.clip(found.log_fap, -690, 5)))
    is_significant = fap <= settings.max_fap
    fit_power = explained(series, whole.model)
    is_tentative = ~is_significant & _is_suggestive(series, noise, period, fap, fit_power)
    columns = {
        "dominant_period": period,
        "dominant_period_err": period * frequency_error / whole.frequency,
        "dominant_fap": fap,
        "significant_period": np.where(is_significant, period, np.nan),
        "tentative_period": np.where(
            is_significant | (is_tentative & settings.trust_class), period, np.nan
        ),
        "rival_period": 1 / found.rival,
        "doubling_power": shape.doubling_power,
        "depth_mag": shape.depth_mag,
        "epoch_minimum": series.origin + shape.minimum_time,
        "epoch_maximum": series.origin + shape.maximum_time,
        "dominant_power": explained(series, fit(series, shape.frequency, 1, n_independent).model),
        "fit_power": fit_power,
        "significance": np.arcsinh(-found.log_fap / 10),
        "doubling": np.arcsinh(shape.doubling / 10),
        "alias_margin": np.arcsinh(np.minimum(found.margin, 1e4) / 10),
        "dip_width": shape.dip_width,
        "asymmetry": np.where(is_narrow, 0.0, shape.asymmetry),
        "red_share": noise.red_share,
    }
    warnings = {
        "period_alias_possible": is_significant & (found.margin < _AMBIGUOUS_MARGIN),
        "period_not_significant": is_tentative & ~is_fixed,
        "period_of_sampling": is_significant & found.is_on_window,
        "period_grid_cut_short": series.grid.is_cut_short & ~is_fixed,
    }
    return columns | _second_period(series, whole, shape.frequency, n_independent), warnings


def _is_suggestive(
    series: Series, noise: Noise, period: Floats, fap: Floats, fit_power: Floats
) -> Mask:
    """Whether a period would be worth giving for an object that is known to have one."""
    # Steady within a night but new each night: quasars and transients do not vary like that.
    is_fast = (noise.timescale_days < 1) & (period < 5) & (series.runs.lengths >= 50)
    is_variable = (noise.red_share > 0.3) & (fit_power > 0.3)
    is_likely = (fap < 0.05) | (is_variable & ((fap < 0.4) | is_fast))
    return is_likely & (3 * period < series.grid.baseline)


def _second_period(
    series: Series, whole: Fit, dominant: Floats, n_independent: Floats
) -> dict[str, Floats]:
    """The best sinusoid in what the first period leaves. Other modes lie near the first."""
    grid = series.grid
    residual = series.with_values(series.value - whole.model)
    highest = np.where(grid.is_even, grid.highest, np.maximum(2 * dominant, 5))
    peaks = find_peaks(residual, 6, highest=highest).frequency
    harmonic = np.maximum(np.rint(peaks / whole.frequency[:, None]), 1) * whole.frequency[:, None]
    peaks[np.abs(peaks - harmonic) * grid.baseline[:, None] < 1] = np.nan
    scores = score(residual, peaks, 1, n_independent)
    rows, best = np.arange(len(series)), (scores - np.nan_to_num(np.log(peaks))).argmax(axis=1)
    frequency = peaks[rows, best]
    sine = fit(residual, np.nan_to_num(frequency, nan=1.0), 1, n_independent)
    power = np.where(frequency > 0, explained(residual, sine.model), np.nan)
    return {
        "second_period": 1 / frequency,
        "second_power": power,
        "second_significance": np.arcsinh(scores[rows, best] / 10),
    }
