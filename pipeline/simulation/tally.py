"""The share of injected sources that was recovered, by class and in bins."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.metrics import share
from lightsift.catalogs.writer import SIMULATED, write_table
from lightsift.simulation.plot import plot_completeness

_QUANTITIES = {
    "period": "true_period",
    "amplitude": "true_amplitude",
    "magnitude": "true_magnitude",
    "n_epochs": "n_epochs",
}
_CONFIDENCE = 0.95
_SCHEMA = pa.schema(
    {
        "kind": pa.string(),
        "binned_by": pa.string(),
        "bin_low": pa.float64(),
        "bin_median": pa.float64(),
        "bin_high": pa.float64(),
        "n_injected": pa.int64(),
        "n_recovered": pa.int64(),
        "completeness": pa.float64(),
        "completeness_low": pa.float64(),
        "completeness_high": pa.float64(),
        "period_completeness": pa.float64(),
    }
)


@dataclass(frozen=True)
class Completeness:
    """``injections`` has a row per source; ``recovery`` is their `tally`."""

    injections: pa.Table
    recovery: pa.Table

    def write(self, folder: Path) -> list[Path]:
        """Write both tables and the plot, and return their paths."""
        folder.mkdir(parents=True, exist_ok=True)
        tables = {
            folder / "completeness.parquet": self.recovery,
            folder / "injections.parquet": self.injections,
        }
        for path, table in tables.items():
            write_table(path, [table], {SIMULATED: "true"})
        plot_completeness(self.recovery, folder / "completeness.png")
        return [*tables, folder / "completeness.png"]

    def __str__(self) -> str:
        lines = [f"{'Simulated source':20} injected  recovered  95% interval  right period"]
        for row in self.recovery.filter(pc.field("binned_by") == "").to_pylist():
            interval = f"{row['completeness_low']:.0%} to {row['completeness_high']:.0%}"
            period = (
                "" if row["period_completeness"] is None else f"{row['period_completeness']:.1%}"
            )
            lines.append(
                f"{row['kind']:20} {row['n_injected']:8,} {row['completeness']:10.1%} "
                f"{interval:>13} {period:>13}".rstrip()
            )
        return "\n".join(lines)


def tally(injections: pa.Table, bins: int) -> pa.Table:
    """For each kind, one row for all its sources (``binned_by`` is empty), then one per bin."""
    rows = []
    for kind in pc.unique(injections["kind"]).to_pylist():
        sources = injections.filter(pc.field("kind") == kind)
        rows.append({"kind": kind, "binned_by": "", **_count(sources)})
        for quantity, column in _QUANTITIES.items():
            known = sources.filter(pc.field(column).is_valid())
            rows += [
                {"kind": kind, "binned_by": quantity, **row} for row in _bins(known, column, bins)
            ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def _bins(sources: pa.Table, column: str, bins: int) -> Iterator[dict[str, object]]:
    """Bins of about equal numbers, since classes span very different ranges."""
    if not len(sources):
        return
    values = sources[column].to_numpy().astype(float)
    places = np.searchsorted(np.quantile(values, np.arange(1, bins) / bins), values)
    for place in np.unique(places):
        low, median, high = np.quantile(values[places == place], [0, 0.5, 1])
        counts = _count(sources.filter(places == place))
        yield {"bin_low": low, "bin_median": median, "bin_high": high, **counts}


def _count(sources: pa.Table) -> dict[str, object]:
    hits = pc.sum(sources["recovered"]).as_py()
    recovered = share(hits, len(sources), _CONFIDENCE)
    low, high = recovered.interval or (None, None)
    periodic = sources.filter(pc.field("true_period").is_valid())
    return {
        "n_injected": len(sources),
        "n_recovered": hits,
        "completeness": recovered.value,
        "completeness_low": low,
        "completeness_high": high,
        "period_completeness": pc.mean(periodic["period_recovered"]).as_py(),
    }
