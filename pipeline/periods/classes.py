"""The period to publish: the dominant cycle or twice it, from the shape and perhaps the class."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from lightsift.curves import Floats, Mask

# What the training curves of a class say about it. A mixed class leaves each curve to itself.
SINGLE, DOUBLED, DOUBLED_IF_SHORT = "single", "doubled", "doubled_if_short"
APERIODIC, MIXED = "aperiodic", "mixed"

# The `doubling` and `alias_margin` columns hold asinh(x / 10), where x is twice the log odds.
_SUGGESTIVE, _CLEAR, _OVERWHELMING = np.arcsinh(np.array([2, 10, 40]) / 10)
_BEYOND_DOUBT_FAP = 1e-6
# Stars that touch orbit in 0.2 to 1.5 days, which is two dominant cycles.
_CONTACT_CYCLE_DAYS = 0.1, 0.75
_NARROW_DIP, _SHARP_DIP = 0.25, 0.44  # a sinusoid has 0.5
_SYMMETRIC, _SAWTOOTH = 0.06, 0.15
_DEEPEST_TRANSIT_MAG = 0.03


def learn_habits(periods: pa.Table, labels: Sequence[str]) -> dict[str, str]:
    """How many cycles make a period in each class, judged from its members' curves alone."""
    names = np.asarray(labels, dtype=object)
    dominant, period = _column(periods, "dominant_period"), _column(periods, "period")
    is_close_pair = _could_touch(periods)
    alternates = _alternates(periods, _CLEAR)
    habits = {}
    for name in sorted(set(names) - {""}):
        members = (names == name) & np.isfinite(dominant)
        periodic = members & np.isfinite(period)
        close = periodic & is_close_pair
        if periodic.sum() < 0.15 * members.sum():
            habits[name] = APERIODIC
        elif periodic.sum() <= 0.6 * members.sum():
            habits[name] = MIXED
        elif (periodic & (period > 1.5 * dominant)).sum() > 0.5 * periodic.sum():
            habits[name] = DOUBLED
        # Most close pairs have minima too alike to tell apart, and hardly any pulsator does not.
        elif (close & alternates).sum() >= max(0.04 * close.sum(), 5):
            habits[name] = DOUBLED_IF_SHORT
        else:
            habits[name] = SINGLE
    return habits


def publish_periods(
    periods: pa.Table,
    habits: Mapping[str, str] | None = None,
    predicted: Sequence[str] | None = None,
) -> pa.Table:
    """The five public columns from those of `search_periods`, and from the classes if given."""
    habit = np.full(len(periods), MIXED, dtype=object)
    if habits and predicted is not None:
        habit[:] = [habits.get(name, MIXED) for name in predicted]
    fap, known = _column(periods, "dominant_fap"), _column(periods, "known_period")
    cycle = np.select(
        [np.isfinite(known), (habit == APERIODIC) & (fap > _BEYOND_DOUBT_FAP), habit == MIXED],
        [np.nan, np.nan, _column(periods, "significant_period")],
        _column(periods, "tentative_period"),
    )
    is_doubled = _is_doubled(periods, habit)
    multiple = np.where(np.isfinite(cycle), 1 + is_doubled, np.nan)
    period = np.where(np.isnan(known), cycle * multiple, known)

    is_eclipsing = np.where(
        habit == SINGLE,
        _has_dips(periods, _NARROW_DIP),
        _has_dips(periods, _SHARP_DIP) | (is_doubled & ~_is_sawtooth(periods)),
    )
    epoch = np.where(
        is_eclipsing, _column(periods, "epoch_minimum"), _column(periods, "epoch_maximum")
    )

    rival = _column(periods, "rival_period")
    alias_is_unlikely = (is_doubled | is_eclipsing) & (_column(periods, "alias_margin") > _CLEAR)
    other_multiple = cycle * (3 - multiple)
    columns = {
        "period": period,
        "period_err": _column(periods, "dominant_period_err") * multiple,
        "period_fap": fap,
        "period_alt": np.where(
            alias_is_unlikely | np.isnan(rival), other_multiple, rival * multiple
        ),
        "epoch": np.where(np.isnan(period), np.nan, epoch),
    }
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})


def _is_doubled(periods: pa.Table, habit: np.ndarray) -> Mask:
    depth, cycle = _column(periods, "depth_mag"), _column(periods, "dominant_period")
    is_narrow = _column(periods, "dip_width") < _NARROW_DIP
    # Equal stars hide at most half their light, 0.75 mag; tides add to that in close pairs.
    is_too_deep = depth > np.where(is_narrow, 0.8, 1.1)
    # Shallower narrow dips may be planets, and shallower wide ones are spots.
    is_twin_shape = np.where(
        is_narrow,
        _has_dips(periods, _NARROW_DIP) & (depth > 0.05) & (cycle < 2),
        _has_dips(periods, _SHARP_DIP) & (depth > 0.15) & _could_touch(periods),
    )
    # Narrow dips deeper than a planet's mostly come in pairs, so less evidence will do.
    needed = np.where(_has_dips(periods, _NARROW_DIP) & (depth > 0.01), _SUGGESTIVE, _CLEAR)
    is_twin_class = (habit == DOUBLED) | ((habit == DOUBLED_IF_SHORT) & _could_touch(periods))
    # A planet is classed with the binaries, but it dips only once in an orbit.
    is_twin_class &= ~(_has_dips(periods, _NARROW_DIP) & (depth < _DEEPEST_TRANSIT_MAG))
    return np.where(
        habit == SINGLE,
        _alternates(periods, _OVERWHELMING),
        _alternates(periods, needed) | ((is_twin_shape | is_twin_class) & ~is_too_deep),
    )


def _alternates(periods: pa.Table, evidence: float | Floats) -> Mask:
    """Whether odd and even cycles differ. Pulsators often do so slightly, and keep their period."""
    is_slight = _is_sawtooth(periods) & (_column(periods, "doubling_power") < 0.03)
    return (_column(periods, "doubling") > evidence) & ~is_slight


def _has_dips(periods: pa.Table, width: float) -> Mask:
    return (_column(periods, "dip_width") < width) & (_column(periods, "asymmetry") < _SAWTOOTH)


def _is_sawtooth(periods: pa.Table) -> Mask:
    return _column(periods, "asymmetry") >= _SAWTOOTH


def _could_touch(periods: pa.Table) -> Mask:
    shortest, longest = _CONTACT_CYCLE_DAYS
    cycle = _column(periods, "dominant_period")
    return (cycle > shortest) & (cycle < longest) & (_column(periods, "asymmetry") < _SYMMETRIC)


def _column(periods: pa.Table, name: str) -> Floats:
    return periods[name].to_numpy()
