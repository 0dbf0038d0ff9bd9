"""From curves to what a network is fed: views of each curve, and summary numbers."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, Mask
from lightsift.features import glossary, increments, transient
from lightsift.features.extras import extra_numbers
from lightsift.features.folding import FOLD_CHANNELS, FOLD_STEPS, Fold, fold_view
from lightsift.features.grid import GRID_CHANNELS, grid_view, prepare_for_grid
from lightsift.features.modulation import modulation_numbers, spectrum_numbers
from lightsift.features.pooled import Numbers, Pooled, pool_bands, to_brightness
from lightsift.features.shape import fourier_numbers, profile_numbers, residual_numbers
from lightsift.features.spec import FeatureSpec, scale_of
from lightsift.features.variability import (
    band_numbers,
    distribution_numbers,
    observing_numbers,
    timescale_numbers,
)
from lightsift.models.inputs import SUMMARY, Inputs
from lightsift.preprocess.series import Series
from lightsift.readers.bands import match_bands

USABLE = "usable"  # whether the object is ok and has a detection in a band of the spec

_EPOCHS_PER_PASS = 30_000  # so that the many passes over the epochs stay in cache


def describe(
    curves: Curves, periods: pa.Table, extras: pa.Table | None, spec: FeatureSpec
) -> pa.Table:
    """One row per object: `USABLE`, and each view and the summary as a flat list of float32."""
    known = in_known_bands(curves, spec)
    usable = known.is_ok & (known.count(~known.is_limit) > 0)
    inputs = {
        name: np.full((len(curves), *shape), np.nan if name == SUMMARY else 0, np.float32)
        for name, shape in input_shapes(spec).items()
    }
    extra = extra_numbers(extras, spec.extra, len(curves))
    for rows in _passes(known, usable):
        # Too few epochs leave a number undefined, which is how a missing one is meant to look.
        with np.errstate(all="ignore"):
            views, numbers = _measure(known.take(rows), periods.take(rows), spec)
            numbers |= {name: values[rows] for name, values in extra.items()}
            summary = np.array([numbers[name] for name in spec.summary_names], np.float32).T
            inputs[SUMMARY][rows] = np.where(np.isfinite(summary), summary, np.nan)
        for name, view in views.items():
            inputs[name][rows] = np.nan_to_num(view, posinf=0, neginf=0)
    return pa.table({USABLE: usable} | {name: _as_lists(inputs[name]) for name in inputs})


def as_inputs(table: pa.Table, spec: FeatureSpec) -> Inputs:
    """Views of shape (objects, steps, channels) and the summary, (objects, numbers)."""
    return {
        name: table[name].combine_chunks().flatten().to_numpy().reshape(len(table), *shape)
        for name, shape in input_shapes(spec).items()
    }


def input_shapes(spec: FeatureSpec) -> dict[str, tuple[int, ...]]:
    views = {
        "fold": (FOLD_STEPS, FOLD_CHANNELS),
        "grid": (spec.grid_steps, GRID_CHANNELS),
        "peak": transient.view_shape(max(len(spec.bands), 1)),
        "increments": (spec.increment_steps, increments.INCREMENT_CHANNELS),
    }
    return {**{name: views[name] for name in spec.views}, SUMMARY: (len(spec.summary_names),)}


def in_known_bands(curves: Curves, spec: FeatureSpec) -> Curves:
    """Only the epochs in the spec's bands, with band codes that index ``spec.bands``."""
    if not spec.bands:
        return curves
    curves = match_bands(curves, spec.bands)
    slot_of = {name: slot for slot, name in enumerate(accepted_bands(spec))}
    slots = np.array([slot_of.get(name, -1) for name in curves.bands], np.int64)[curves.band]
    coded = replace(curves, bands=spec.bands, band=(slots % len(spec.bands)).astype(np.uint8))
    known = coded.keep(slots >= 0)
    if len(curves.bands) > len(spec.bands) == 1:  # named and unnamed epochs are now one series
        return in_one_band(known, spec.bands[0])
    return known


def accepted_bands(spec: FeatureSpec) -> tuple[str, ...]:
    """A model of one band also takes curves that name none."""
    return (*spec.bands, "") if len(spec.bands) == 1 else spec.bands


def in_one_band(curves: Curves, name: str) -> Curves:
    merged = replace(curves, bands=(name,), band=np.zeros_like(curves.band))
    return merged.with_epochs(np.lexsort((curves.time, curves.owner)), curves.offsets)


def _passes(curves: Curves, usable: Mask) -> list[np.ndarray]:
    rows = np.flatnonzero(usable)
    number = np.cumsum(curves.lengths[rows]) // _EPOCHS_PER_PASS
    return np.split(rows, np.flatnonzero(np.diff(number)) + 1) if len(rows) else []


def _measure(
    curves: Curves, periods: pa.Table, spec: FeatureSpec
) -> tuple[dict[str, np.ndarray], Numbers]:
    series = Series.of(curves)
    bands = to_brightness(series, spec.linear)
    pooled = pool_bands(bands)
    numbers = band_numbers(bands, spec.bands) | observing_numbers(pooled)
    numbers |= distribution_numbers(pooled) | timescale_numbers(pooled) | spectrum_numbers(pooled)
    is_foreign = [scale_of(unit) != spec.unit for unit in curves.objects["unit"].to_pylist()]
    numbers["mean_magnitude"][is_foreign] = np.nan

    views: dict[str, np.ndarray] = {}
    if "fold" in spec.views:
        views["fold"], periodic = _measure_cycle(pooled, periods)
        numbers |= periodic
    if "grid" in spec.views:
        is_plain = spec.detrend.method == spec.stabilise.method == "none"
        prepared = pooled if is_plain else prepare_for_grid(series, spec)
        views["grid"] = grid_view(curves, prepared, spec)
        numbers["log_gridded_scatter"] = np.log10(prepared.scatter)
    if "peak" in spec.views:
        banded = curves if spec.bands else in_one_band(curves, "")
        views["peak"], summary = transient.describe_transients(banded)
        numbers |= dict(zip(transient.summary_names(banded.bands), summary.T, strict=True))
    if "increments" in spec.views:
        views["increments"] = increments.increment_view(curves, spec.increment_steps)
        summary = increments.increment_statistics(curves)
        numbers |= dict(zip(increments.INCREMENT_NAMES, summary.T, strict=True))
    if spec.process is not None:
        from lightsift.processes.fit import fit_processes

        fitted = fit_processes(curves, spec.process)
        wanted = set(fitted.column_names) & set(spec.summary_names)
        numbers |= {name: fitted[name].cast(pa.float64()).to_numpy() for name in wanted}
    return views, numbers


def _measure_cycle(pooled: Pooled, periods: pa.Table) -> tuple[Floats, Numbers]:
    period, second = periods["dominant_period"].to_numpy(), periods["second_period"].to_numpy()
    has_period = period > 0
    fold = Fold.of(pooled, np.where(has_period, period, 1.0))
    numbers = {name: periods[name].to_numpy() for name in glossary.SEARCH}
    numbers["log_second_period"] = np.log10(second)
    numbers["log_rival_period"] = np.log10(periods["rival_period"].to_numpy())
    numbers["log_period_ratio"] = np.log10(second / period)
    for measure in (fourier_numbers, profile_numbers, residual_numbers, modulation_numbers):
        numbers |= measure(pooled, fold)
    view = fold_view(pooled, fold) * has_period[:, None, None]
    return view, {name: np.where(has_period, values, np.nan) for name, values in numbers.items()}


def _as_lists(values: np.ndarray) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(values.ravel(), int(np.prod(values.shape[1:])))
