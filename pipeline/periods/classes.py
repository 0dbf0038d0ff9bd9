"""The period to publish: the dominant cycle or twice it, from the shape and, if known, the class."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from lightsift.curves import Floats, Mask

PUBLIC_COLUMNS = ("period", "period_err", "period_fap", "period_alt", "epoch")
SINGLE, DOUBLED, APERIODIC = "single", "doubled", "aperiodic"

# Twice the log odds, on the scale of the `doubling` and `alias_margin` columns.
_CLEAR = np.arcsinh(10 / 10)
_OVERWHELMING = np.arcsinh(40 / 10)
# Two equal stars lose at most half their light, 0.75 mag, and a little more if tides distort them.
_DEEPEST_TWIN_MAG = 1.1
_SHALLOWEST_TWIN_MAG = 0.05


def learn_habits(periods: pa.Table, labels: Sequence[str]) -> dict[str, str]:
    """Whether each class's curves show one cycle to a period, two, or no period at all."""
    names = np.asarray(labels, dtype=object)
    was_searched = np.isfinite(_column(periods, "dominant_period"))
    dominant, period = _column(periods, "dominant_period"), _column(periods, "period")
    habits = {}
    for name in sorted(set(names) - {""}):
        members = (names == name) & was_searched
        periodic = members & np.isfinite(period)
        if periodic.sum() < 0.15 * members.sum():
            habits[name] = APERIODIC
        elif (periodic & (period > 1.5 * dominant)).sum() > 0.5 * periodic.sum():
            habits[name] = DOUBLED
        else:
            habits[name] = SINGLE
    return habits


def publish_periods(
    periods: pa.Table,
    habits: Mapping[str, str] | None = None,
    predicted: Sequence[str] | None = None,
) -> pa.Table:
    """The public columns from those of `search_periods`, given each object's class if it has one."""
    habit = np.full(len(periods), "", dtype=object)
    if habits and predicted is not None:
        habit[:] = [habits.get(name, "") for name in predicted]
    doubling, depth = _column(periods, "doubling"), _column(periods, "depth_mag")
    is_eclipsing = _looks_eclipsing(periods)
    could_be_twins = ~(depth > _DEEPEST_TWIN_MAG)
    is_doubled = np.select(
        [habit == DOUBLED, habit == SINGLE],
        [(doubling > _CLEAR) | could_be_twins, doubling > _OVERWHELMING],
        (doubling > _CLEAR) | (is_eclipsing & could_be_twins & (depth > _SHALLOWEST_TWIN_MAG)),
    )
    fap, known = _column(periods, "dominant_fap"), _column(periods, "known_period")
    cycle = _column(periods, "significant_period")
    cycle = np.where((habit == APERIODIC) & (fap > 1e-10), np.nan, cycle)
    multiple = np.where(np.isfinite(cycle) & np.isnan(known), 1 + is_doubled, np.nan)

    is_narrow = _column(periods, "dip_width") < 0.25
    from_minimum = np.where(
        habit == SINGLE, is_eclipsing & is_narrow, is_eclipsing | (habit == DOUBLED)
    )
    epoch = np.where(
        from_minimum, _column(periods, "epoch_minimum"), _column(periods, "epoch_maximum")
    )
    period = np.where(np.isnan(known), cycle * multiple, known)
    rival = _column(periods, "rival_period")
    is_twin_likelier = (is_doubled | is_eclipsing) & (_column(periods, "alias_margin") > _CLEAR)
    columns = {
        "period": period,
        "period_err": _column(periods, "dominant_period_err") * multiple,
        "period_fap": fap,
        "period_alt": np.where(
            is_twin_likelier | np.isnan(rival), cycle * (3 - multiple), rival * multiple
        ),
        "epoch": np.where(np.isnan(period), np.nan, epoch),
    }
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})


def _looks_eclipsing(periods: pa.Table) -> Mask:
    """Minima that are symmetric, and sharper than the maxima."""
    return (_column(periods, "dip_width") < 0.44) & (_column(periods, "asymmetry") < 0.06)


def _column(periods: pa.Table, name: str) -> Floats:
    return periods[name].to_numpy()
