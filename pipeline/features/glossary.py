"""Every summary number, with its meaning in plain words."""

from collections.abc import Sequence
from itertools import pairwise

PERCENTILES = (0, 2, 5, 10, 25, 40, 60, 75, 90, 95, 98, 100)
LAG_EDGES_DAYS = (0.05, 0.5, 4.0, 12.0, 35.0, 100.0, 300.0, 1000.0)
SPECTRUM_EDGES_DAYS = (12, 25, 50, 100, 200, 450, 1000, 4000)


def by_lag(prefix: str, phrase: str = "") -> dict[str, str]:
    """One name for each range of lags, shortest first."""
    within = {
        f"{prefix}_within_{edge:g}_days": f"{phrase} within {edge:g} days"
        for edge in LAG_EDGES_DAYS
    }
    return within | {f"{prefix}_over_years": f"{phrase} over years"}


def of_bands(bands: Sequence[str]) -> dict[str, str]:
    """What compares each band with the next redder one."""
    numbers = {}
    for blue, red in pairwise(bands):
        numbers[f"mean_colour_{blue}_{red}"] = f"{blue} - {red} colour"
        numbers[f"log_amplitude_ratio_{blue}_{red}"] = f"amplitude in {blue} against {red}"
    return numbers


# These describe how an object was observed rather than what it does.
OBSERVING = {
    "mean_magnitude": "mean magnitude",
    "log_epochs": "number of epochs",
    "log_span": "time span",
    "log_error": "size of the error bars",
}

VARIABILITY = {
    "log_scatter": "scatter",
    "log_amplitude": "amplitude",
    "log_quartile_range": "quartile range",
    "log_chi_square": "scatter against the error bars",
    "intrinsic_share": "share of the variance beyond the noise",
    "skewness": "skew towards brightenings",
    "kurtosis": "weight of extreme points",
    "median_offset": "median against the mean",
    "stetson_k": "evenness of the deviations",
    "bright_share": "share of bright points",
    "faint_share": "share of faint points",
    "brightening_excess": "brightenings against dips",
    **{f"percentile_{level}": f"brightness at percentile {level}" for level in PERCENTILES},
    "trend": "long-term brightening",
    "curvature": "long-term curvature",
    "roughness": "change from one epoch to the next",
    "step_skewness": "sudden rises against sudden falls",
    "step_kurtosis": "weight of sudden jumps",
    **by_lag("change", "change"),
    **by_lag("log_shift", "size of the change"),
    **{
        f"log_{name}_{measure}": f"{measure} of the strongest cycle of {span} days"
        for name, span in {"weeks": "12 to 100", "months": "over 100", "slow": "over 12"}.items()
        for measure in ("period", "amplitude")
    },
    **{
        f"{kind}_power_{shortest}_to_{longest}_days": f"{phrase} of {shortest} to {longest} days"
        for shortest, longest in pairwise(SPECTRUM_EDGES_DAYS)
        for kind, phrase in {"peak": "strongest cycle", "mean": "variation on scales"}.items()
    },
}

# Taken from the period search's table.
SEARCH = {
    "significance": "significance of the period",
    "doubling": "evidence for twice the period",
    "alias_margin": "lead of the period over its aliases",
    "dip_width": "width of the minimum",
    "red_share": "share of slow, irregular variation",
    "second_power": "strength of a second period",
    "second_significance": "significance of a second period",
}

PERIODIC = {
    "log_period": "period",
    "log_cycles": "number of cycles observed",
    "log_offset_from_day": "distance of the period from a day's fractions",
    "log_second_period": "second period",
    "log_rival_period": "runner-up period",
    "log_period_ratio": "ratio of the second period to the first",
    "log_first_harmonic": "amplitude of the main sine",
    "high_harmonics": "sharpness of the cycle",
    **{
        f"harmonic_{order}_{part}": f"{phrase} of harmonic {order}"
        for order in (2, 3, 4)
        for part, phrase in {
            "ratio": "strength",
            "cosine": "symmetric part",
            "sine": "skewed part",
            "phase": "phase",
        }.items()
    },
    "subharmonic_ratio": "difference between alternate cycles",
    "subharmonic_significance": "significance of unequal cycles",
    "alternation_significance": "significance of unequal minima",
    "overtone_significance": "departure from a sine",
    "log_cycle_amplitude": "amplitude of the cycle",
    "rise_share": "share of the cycle spent rising",
    "mean_height": "mean level within the cycle",
    "time_near_minimum": "time spent near minimum",
    "time_near_maximum": "time spent near maximum",
    "steepest_rise": "steepest rise",
    "steepest_fall": "steepest fall",
    "slope_skewness": "speed of the rise against the fall",
    "wiggliness": "number of bumps in the cycle",
    "log_primary_depth": "depth of the deeper minimum",
    "secondary_depth": "depth of the shallower minimum against the deeper",
    "secondary_offset": "offset of the second minimum from half way",
    "unequal_maxima": "difference between the maxima",
    "lopsidedness": "asymmetry about the minimum",
    "log_unexplained_share": "share of the variance that the cycle leaves",
    "gain_from_doubling": "gain from doubling the period",
    "log_residual_scatter": "scatter about the cycle",
    "log_residual_over_error": "scatter about the cycle against the error bars",
    "residual_skewness": "skew of the scatter about the cycle",
    "residual_kurtosis": "weight of points far from the cycle",
    "residual_roughness": "randomness of the scatter about the cycle",
    "scatter_when_bright": "scatter near maximum",
    "log_scatter_at_maximum": "change of the maximum from cycle to cycle",
    "log_scatter_at_minimum": "change of the minimum from cycle to cycle",
    "log_scatter_on_rise": "change of the rise from cycle to cycle",
    "scatter_when_steep": "scatter on the steep parts",
    **by_lag("residual_change", "departure from the cycle"),
    "drift_of_level": "drift of the mean level",
    "drift_of_shape": "drift of the amplitude or period",
    "slow_level_power": "slow swing of the mean level",
    "modulation_power": "modulation of the cycle",
    "modulation_significance": "significance of a modulation",
    "modulation_depth": "depth of the modulation",
    "modulation_contrast": "regularity of the modulation",
    "modulation_of_amplitude": "modulation of amplitude against phase",
    "log_modulation_period": "period of the modulation",
    "lower_mode_power": "share of a slower pulsation mode",
    "lower_mode_significance": "significance of a slower pulsation mode",
    "lower_mode_depth": "amplitude of a slower pulsation mode",
    "lower_mode_with_coupling": "coupling to a slower pulsation mode",
    "lower_mode_contrast": "clarity of a slower pulsation mode",
    "upper_mode_contrast": "clarity of a faster pulsation mode",
    "lower_mode_ratio": "period ratio of two pulsation modes",
    "upper_mode_significance": "significance of a faster pulsation mode",
    "upper_mode_with_coupling": "coupling to a faster pulsation mode",
    **SEARCH,
}

GRIDDED = {"log_gridded_scatter": "scatter after detrending"}

MEANINGS = OBSERVING | VARIABILITY | PERIODIC | GRIDDED
EXTRA_PREFIX = "extra_"


def meaning(name: str) -> str:
    """A noun phrase for any summary number.

    >>> meaning("log_period"), meaning("extra_redshift"), meaning("days_before_peak")
    ('period', 'redshift', 'days before peak')
    """
    plain = name.removeprefix(EXTRA_PREFIX).removeprefix("log_").replace("_", " ")
    return MEANINGS.get(name, plain)
