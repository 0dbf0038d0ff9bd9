"""A full run on `crts`, a run with nothing to do, and one with new epochs for 1% of the stars."""

import pandas as pd

from benchmarks.commands import cost_from_scratch, cost_of, crts_file, emptied, last_output
from benchmarks.common import DATA, print_table

CLASSIFY = ("classify", "--model=variables")
TOUCHED_SHARE = 0.01


def main() -> None:
    inputs, out = emptied("nightly-inputs"), emptied("nightly")
    rows = pd.read_parquet(DATA / "crts" / "observations.parquet")
    rows.to_parquet(inputs / "archive.parquet", index=False)
    last = rows.groupby("object_id", observed=True).tail(1)
    touched = last.sample(frac=TOUCHED_SHARE, random_state=0)

    cost_from_scratch(*CLASSIFY, crts_file(300))  # compiles, if nothing has yet
    costs = {"start-up (ten stars)": cost_from_scratch(*CLASSIFY, crts_file(10))}
    costs["first run"] = cost_of(*CLASSIFY, inputs, "--out", out)
    costs["nothing changed"] = cost_of(*CLASSIFY, inputs, "--out", out)
    touched.assign(time=touched["time"] + 1).to_parquet(inputs / "tonight.parquet", index=False)
    costs["new epochs for 1%"] = cost_of(*CLASSIFY, inputs, "--out", out)
    costs["the same from scratch"] = cost_from_scratch(*CLASSIFY, inputs)

    table = [{"run": run, "s": c.seconds, "CPU s": c.cpu_seconds} for run, c in costs.items()]
    print_table(f"Nightly runs on {len(last):,} crts stars", table)
    updated, scratch = (pd.read_parquet(f / "catalog.parquet") for f in (out, last_output()))
    print(f"\nThe updated catalog equals the one from scratch: {updated.equals(scratch)}")
