"""Resample, stabilise and detrend a batch, and tabulate the result and its diagnostics."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lightsift.curves import Curves, Floats, Indices, offsets_of
from lightsift.preprocess.detrend import Detrended
from lightsift.preprocess.detrend import detrend as detrend_series
from lightsift.preprocess.diagnose import diagnose, numbers
from lightsift.preprocess.resample import Gridded
from lightsift.preprocess.resample import resample as resample_series
from lightsift.preprocess.series import Series, usable_series
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings, StabiliseSettings
from lightsift.preprocess.stabilise import Transform
from lightsift.preprocess.stabilise import stabilise as stabilise_series

# One wild time must not turn into millions of empty rows.
_MOST_CELLS_PER_VALUE = 100


@dataclass(frozen=True)
class Steps:
    """The series after each step. ``grid`` is None where nothing was resampled."""

    original: Series
    grid: Gridded | None
    stabilised: Series
    transform: Transform
    detrended: Detrended

    @property
    def resampled(self) -> Series:
        return self.original if self.grid is None else self.grid.series

    @property
    def trend(self) -> Floats:
        """In the input's units."""
        return self.transform.invert(self.stabilised, self.detrended.trend)


def run_steps(
    curves: Curves,
    resample: ResampleSettings,
    detrend: DetrendSettings,
    stabilise: StabiliseSettings,
) -> Steps:
    """Stabilising comes before detrending, since it needs the level that detrending removes."""
    original = usable_series(curves)
    grid = None if resample.method == "none" else resample_series(original, resample)
    stabilised, transform = stabilise_series(original if grid is None else grid.series, stabilise)
    return Steps(original, grid, stabilised, transform, detrend_series(stabilised, detrend))


def prepare_curves(
    curves: Curves,
    resample: ResampleSettings,
    detrend: DetrendSettings,
    stabilise: StabiliseSettings,
) -> tuple[pa.Table, pa.Table]:
    """A row for each epoch or grid point, and one of diagnostics for each object and band."""
    steps = run_steps(curves, resample, detrend, stabilise)
    return _prepared(curves, steps, resample), _diagnostics(curves, steps, resample)


def prepared_only(
    curves: Curves,
    resample: ResampleSettings,
    detrend: DetrendSettings,
    stabilise: StabiliseSettings,
) -> pa.Table:
    """The first table of `prepare_curves`. The diagnostics cost more than most steps do."""
    return _prepared(curves, run_steps(curves, resample, detrend, stabilise), resample)


def _prepared(curves: Curves, steps: Steps, settings: ResampleSettings) -> pa.Table:
    series, grid = steps.detrended.series, steps.grid
    columns = [series.value, series.error, steps.trend]
    lengths, time = series.lengths, series.time
    count = np.ones(len(time), np.int64) if grid is None else grid.count
    if grid is not None and settings.keep_empty:
        lengths, rows, time = _full_grid(grid)
        columns = [_scatter(column, rows, len(time), np.nan) for column in columns]
        count = _scatter(count, rows, len(time), 0)
    value, error, trend = columns
    return pa.table(
        {
            "object_id": curves.object_ids.take(np.repeat(series.owner, lengths)),
            "band": pa.array(curves.bands, pa.string()).take(np.repeat(series.band, lengths)),
            "time": time,
            "value": numbers(value),
            "value_err": numbers(error),
            "trend": numbers(trend),
            "n_epochs": count,
            "is_empty": np.isnan(value),
        }
    )


def _full_grid(grid: Gridded) -> tuple[Indices, Indices, Floats]:
    """With the empty cells put back: the series' lengths, each value's row and each row's time."""
    series = grid.series
    first, last = grid.cell[series.offsets[:-1]], grid.cell[series.offsets[1:] - 1]
    is_padded = last - first < _MOST_CELLS_PER_VALUE * series.lengths
    lengths = np.where(is_padded, last - first + 1, series.lengths)
    starts = offsets_of(lengths)[:-1]
    rows = np.where(
        series.per_point(is_padded),
        grid.cell + series.per_point(starts - first),
        np.arange(len(grid.cell)) + series.per_point(starts - series.offsets[:-1]),
    )
    cell = np.arange(lengths.sum()) + np.repeat(first - starts, lengths)
    cell[rows] = grid.cell
    return lengths, rows, np.repeat(grid.start, lengths) + cell * np.repeat(grid.step_days, lengths)


def _scatter(values: np.ndarray, rows: Indices, size: int, fill: float) -> np.ndarray:
    column = np.full(size, fill, values.dtype)
    column[rows] = values
    return column


def _diagnostics(curves: Curves, steps: Steps, resample: ResampleSettings) -> pa.Table:
    series, transform = steps.original, steps.transform
    step_days = np.full(len(series), np.nan) if steps.grid is None else steps.grid.step_days
    measured = {
        "band": pa.array(curves.bands, pa.string()).take(series.band),
        "resample_method": pa.repeat(resample.method, len(series)),
        "step_days": numbers(step_days),
        "stabilise_method": pa.array(transform.method, pa.string()),
        "stabilise_offset": numbers(transform.offset),
        "stabilise_scale": numbers(transform.scale),
        "stabilise_power": numbers(transform.power),
        "detrend_method": pa.array(steps.detrended.method, pa.string()),
        "window_days": numbers(steps.detrended.window_days),
    }
    for stage, staged in (("before", series), ("after", steps.detrended.series)):
        measured |= {f"{name}_{stage}": column for name, column in diagnose(staged).items()}

    # An object with nothing to measure still gets a row, whose status says why.
    owner = np.append(series.owner, np.setdiff1d(np.arange(len(curves)), series.owner))
    order = np.argsort(owner, kind="stable")
    rows = pa.array(order, mask=order >= len(series))
    table = curves.objects.select(["object_id", "status", "unit"]).take(owner[order])
    for name, column in measured.items():
        column = column.take(rows)
        is_text = column.type == pa.string()
        table = table.append_column(name, column.fill_null("") if is_text else column)
    return table
