"""Time averages against the ensemble average: does one curve stand for the whole sample?"""

import pyarrow as pa
import pyarrow.compute as pc

STAGES = ("before", "after")


def compare_averages(diagnostics: pa.Table) -> pa.Table:
    """One row per stage, band and unit of a whole run's diagnostics.

    ``time_average`` and ``time_std`` are taken along each curve and then averaged over curves;
    ``ensemble_average`` and ``ensemble_std`` across the curves, at the middle epoch of each.
    ``between_share`` is the part of the variance that lies between the curves' time averages: it
    tends to zero for an ergodic sample, and to one where each curve keeps to its own level.
    """
    return pa.concat_tables(_compare(diagnostics, stage) for stage in STAGES)


def _compare(diagnostics: pa.Table, stage: str) -> pa.Table:
    curves = pa.table(
        {
            "band": diagnostics["band"],
            "unit": diagnostics["unit"],
            "level": diagnostics[f"mean_{stage}"],
            "power": pc.power(diagnostics[f"std_{stage}"], 2),
            "midpoint": diagnostics[f"midpoint_{stage}"],
        }
    ).drop_null()
    unbiased = pc.VarianceOptions(ddof=1)
    groups = curves.group_by(["band", "unit"], use_threads=False).aggregate(
        [
            ("level", "count"),
            ("level", "mean"),
            ("level", "variance", unbiased),
            ("power", "mean"),
            ("midpoint", "mean"),
            ("midpoint", "stddev", unbiased),
        ]
    )
    groups = groups.sort_by([("band", "ascending"), ("unit", "ascending")])
    total = pc.add(groups["level_variance"], groups["power_mean"])
    total = pc.if_else(pc.greater(total, 0), total, None)
    return pa.table(
        {
            "stage": pa.repeat(stage, len(groups)),
            "band": groups["band"],
            "unit": groups["unit"],
            "n_curves": groups["level_count"],
            "time_average": groups["level_mean"],
            "ensemble_average": groups["midpoint_mean"],
            "time_std": pc.sqrt(groups["power_mean"]),
            "ensemble_std": groups["midpoint_stddev"],
            "between_share": pc.divide(groups["level_variance"], total),
        }
    )
