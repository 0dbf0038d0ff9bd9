"""How fast the simulator runs, and how its stars compare with real ones on the same cadences."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, best_seconds, print_table
from benchmarks.peer import cached_features, fit_peer, load_set, peer_features
from lightsift.simulation.injection import inject
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.survey import write_survey

PER_CLASS = 100
CATALINA_CLASSES = {
    "rr_lyrae_ab": ["RRab", "Blazhko"],
    "rr_lyrae_c": ["RRc"],
    "rr_lyrae_d": ["RRd"],
    "cepheid": ["CEP_II", "ACEP"],
    "delta_scuti": ["DSCT"],
    "eclipsing_detached": ["EA"],
    "eclipsing_contact": ["Ecl"],
    "rotational": ["Rot"],
    "long_period": ["LPV"],
}


def speed() -> None:
    settings = SimulationSettings(objects=20_000)
    with tempfile.TemporaryDirectory() as folder:
        seconds = best_seconds(lambda: write_survey(Path(folder), settings, seed=0), repeats=2)
    row = {"curves": settings.objects, "curves per CPU second": settings.objects / seconds}
    print_table("Simulating a survey and writing it", [row])


def realism() -> None:
    """A classifier that has seen only real stars should recognise the simulated ones."""
    labels = pd.read_parquet(DATA / "crts" / "labels.parquet").set_index("object_id")["label"]
    features, stars = cached_features("crts"), load_set("crts")
    labels = labels.reindex(features.index).astype(str)
    rng = np.random.default_rng(0)
    is_training = rng.random(len(labels)) < 0.7
    trees = fit_peer(features[is_training], labels[is_training])
    rows = []
    for kind, names in CATALINA_CLASSES.items():
        held_out = np.flatnonzero(labels.isin(names) & ~is_training)
        sources, _ = inject(stars.take(rng.choice(held_out, PER_CLASS)), [kind] * PER_CLASS, seed=0)
        found = pd.Series(trees.predict(peer_features(sources).reindex(columns=features.columns)))
        rows.append(
            {
                "class": kind,
                "real recalled": np.isin(trees.predict(features.iloc[held_out]), names).mean(),
                "simulated recalled": found.isin(names).mean(),
                "most often taken for": ", ".join(found[~found.isin(names)].mode()),
            }
        )
    print_table("The peer, trained on real Catalina stars", rows)


def main() -> None:
    speed()
    realism()


if __name__ == "__main__":
    main()
