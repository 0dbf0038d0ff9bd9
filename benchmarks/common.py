"""What the benchmarks share: the real data sets, clocks and tables."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("LIGHTSIFT_SHARED", ROOT.parent / "shared")) / "data"
SCRATCH = ROOT / "results" / "benchmarks"


def best_seconds(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The shortest of several runs, in CPU seconds unless another clock is given."""
    durations = []
    for _ in range(repeats):
        start = clock()
        work()
        durations.append(clock() - start)
    return min(durations)


def print_table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(name, "")) for name in columns] for row in rows]
    print(
        f"\n### {title}\n",
        *("| " + " | ".join(line) + " |" for line in lines),
        sep="\n",
        flush=True,
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
