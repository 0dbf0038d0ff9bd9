"""Train the shipped model `variables`: python -m recipes.variables, or `make model-variables`.

It learns from real stars, from real shapes put on invented cadences, and from simulated sources.
ztf-var, sdss-rrlyrae and asas are left out, so that they can test it.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.random import Generator

from benchmarks.common import DATA, ROOT
from lightsift import in_memory
from lightsift.config import Config
from lightsift.configure import load_config
from lightsift.curves import Curves
from lightsift.features.folding import Cycle
from lightsift.features.pooled import pool_bands, to_brightness
from lightsift.model import Model
from lightsift.preprocess.repair import estimate_errors
from lightsift.preprocess.series import Series
from lightsift.readers.load import load_curves
from lightsift.simulation.injection import inject
from lightsift.simulation.population import band_wavelengths_nm
from lightsift.simulation.sources import CLASSES
from lightsift.splits import hash_ids
from recipes.variables_cadences import invent_hosts, log_uniform

SETTINGS = {
    "features": {"any_band": True, "views": ["fold", "grid"]},
    "network": {"early": False, "passes": 18, "tree_rounds": 120},
    "train": {"copies": 0, "test_fraction": 0.03},
    "outliers": {"reference_size": 3000},
}
REAL_CLASSES = {
    "crts": {
        "RRab": "rr_lyrae_ab",
        "Blazhko": "rr_lyrae_ab",
        "RRc": "rr_lyrae_c",
        "RRd": "rr_lyrae_d",
        "ACEP": "cepheid",
        "CEP_II": "cepheid",
        "DSCT": "delta_scuti",
        "EA": "eclipsing_detached",
        "Ecl": "eclipsing_contact",
        "Rot": "rotational",
        "LPV": "long_period",
    },
    "crts-transients": {"SN": "transient", "AGN": "stochastic", "Blazar": "stochastic"},
    "ztf-sn": dict.fromkeys(("SNIa", "SNII", "SNIIn", "SNIbc", "SLSN"), "transient"),
    "kepler": {"ECLIPSE": "eclipsing_detached", "DSCT_BCEP": "delta_scuti"},
}
# Most of Catalina's rotators are shallow close binaries, so they are not to outweigh those.
_REAL_SHARES = {"eclipsing_contact": 1.7, "rotational": 0.4, "transient": 0.6, "long_period": 0.5}
_SIMULATED_SHARES = dict.fromkeys(CLASSES, 1.0) | {"constant": 3.5, "rr_lyrae_d": 0.5}
_PULSATORS = ["rr_lyrae_ab", "rr_lyrae_c", "cepheid", "delta_scuti"]
_BINARIES = ["eclipsing_detached", "eclipsing_contact", "rotational"]
_CAN_BE_TINY = ["constant", "delta_scuti", "rotational", "eclipsing_detached", "stochastic"]
_FEWEST_DETECTIONS = 8

Sample = tuple[Curves, np.ndarray]


def train_variables(real: Sample, n_simulated: int, config: Config) -> Model:
    curves, labels = training_set(real, n_simulated, config)
    nowhere = pa.nulls(len(labels), pa.float64())
    table = pa.table({"label": labels.astype(str), "ra": nowhere, "dec": nowhere})
    return _remembering(in_memory.train(curves, table, config), real[0].object_ids.to_pylist())


def training_set(real: Sample, n_simulated: int, config: Config) -> Sample:
    """An empty label marks a curve that is not to be learned from."""
    rng = np.random.default_rng(config.seed)
    stars, names = _at_most(real, n_simulated // 23, rng)
    borrowed = stars.take(rng.integers(len(stars), size=n_simulated // 5))
    hosts = Curves.concat([invent_hosts(n_simulated - len(borrowed), rng), borrowed])
    batches, labels = zip(
        *_from_real(stars, names, config, rng), _simulate(hosts, rng), strict=True
    )
    curves = _with_unreliable_errors(Curves.concat(batches), rng)
    is_enough = curves.count(~curves.is_limit) >= _FEWEST_DETECTIONS
    return curves, np.where(is_enough, np.concatenate(labels), "")


def read_real(folder: Path, config: Config) -> Sample:
    """The objects of the real sets whose labels have a class here."""
    batches, labels = [], []
    for name, classes in REAL_CLASSES.items():
        curves = load_curves(folder / name / "observations.parquet", config.ingest)
        table = pq.read_table(folder / name / "labels.parquet").to_pydict()
        given = dict(zip(table["object_id"], table["label"], strict=True))
        names = np.array([classes.get(given[i], "") for i in curves.object_ids.to_pylist()], object)
        rows = np.flatnonzero((names != "") & curves.is_ok)
        batches.append(curves.take(rows))
        labels.append(names[rows])
    return Curves.concat(batches), np.concatenate(labels)


def _at_most(sample: Sample, per_class: int, rng: Generator) -> Sample:
    curves, labels = sample
    limits = {name: int(per_class * _REAL_SHARES.get(name, 1)) for name in np.unique(labels)}
    chosen = [rng.permutation(np.flatnonzero(labels == name))[: limits[name]] for name in limits]
    rows = np.sort(np.concatenate(chosen))
    return curves.take(rows), labels[rows]


def _from_real(curves: Curves, labels: np.ndarray, config: Config, rng: Generator) -> list[Sample]:
    """Each star once, so that none lies in two splits: whole, thinned, or on another cadence."""
    periods = in_memory.periods_of(curves, config.periods, config)
    clarity = periods["fit_power"].to_numpy()
    is_clear = (clarity > 0.8) & np.isin(labels, _PULSATORS + _BINARIES)
    is_moved = is_clear & (rng.random(len(curves)) < 0.6)
    period = periods["dominant_period"].to_numpy() * (1 + np.isin(labels, _BINARIES))
    moved = _transplant(curves.take(np.flatnonzero(is_moved)), period[is_moved], rng)
    kept = curves.take(np.flatnonzero(~is_moved))
    is_thinned = (clarity[~is_moved] > 0.6) & (rng.random(len(kept)) < 0.35)
    wanted = np.where(is_thinned, log_uniform(rng, 40, 200, len(kept)), np.inf)
    kept = kept.keep(rng.random(len(kept.time)) < (wanted / kept.lengths)[kept.owner])
    return [(kept, labels[~is_moved]), (moved, labels[is_moved])]


def _transplant(stars: Curves, period: np.ndarray, rng: Generator) -> Curves:
    """The stars' mean cycles, as invented surveys would see them in their own bands."""
    pooled = pool_bands(to_brightness(Series.of(stars), linear=False))
    cycle = Cycle.fit(pooled, pooled.weight, period, 12)
    # Harmonics near the noise go. Catalina's four exposures a night count as little more than one.
    noise = 20 * pooled.average(cycle.residual**2) / pooled.lengths
    harmonics = cycle.harmonics * (1 - (noise[:, None] / np.abs(cycle.harmonics) ** 2) ** 2).clip(0)

    hosts = invent_hosts(len(stars), rng)
    owner = hosts.owner
    turn = np.exp(2j * np.pi * hosts.time / period[owner])
    shape = sum((terms[owner] * turn**order).real for order, terms in enumerate(harmonics.T))
    slope = rng.uniform(0, 1.2, len(stars))[owner]  # most stars vary more in the blue
    gain = pooled.scatter[owner] * (550 / band_wavelengths_nm(hosts.bands)[hosts.band]) ** slope
    error = hosts.error * np.minimum(1, pooled.scatter / 0.15)[owner]
    value = hosts.value - gain * shape + error * rng.standard_normal(len(owner))
    return replace(hosts, value=value, error=error, objects=stars.objects).with_objects(unit="mag")


def _simulate(hosts: Curves, rng: Generator) -> Sample:
    shares = np.array(list(_SIMULATED_SHARES.values()))
    kinds = rng.choice(list(_SIMULATED_SHARES), len(hosts), p=shares / shares.sum())
    hosts = hosts.with_objects(object_id=[f"simulated-{number}" for number in range(len(hosts))])
    curves, truth = inject(hosts, kinds.tolist(), rng.integers(2**31), noise="imperfect")
    # What no method could tell from noise would teach the model to see things in noise.
    is_visible = truth["signal_to_noise"].to_numpy() > 7 + hosts.lengths**0.25
    labels = np.where(is_visible | (kinds == "constant"), kinds, "").astype(object)

    curves = _with_systematics(curves, rng)

    # From space, noise and amplitudes can both be a hundred times smaller.
    is_tiny = np.isin(kinds, _CAN_BE_TINY) & (rng.random(len(hosts)) < 0.2)
    is_tiny &= curves.is_magnitude & (curves.count(curves.is_limit) == 0)
    shrink = np.where(is_tiny, log_uniform(rng, 0.01, 1, len(hosts)), 1)[curves.owner]
    return replace(curves, value=curves.value * shrink, error=curves.error * shrink), labels


def _with_systematics(curves: Curves, rng: Generator) -> Curves:
    """Some surveys have a zero point that changes by the night, and some have blunders."""
    owner = curves.owner
    nights = np.unique(owner * 10**6 + curves.time.astype(np.int64), return_inverse=True)[1]
    nightly = (rng.random(len(curves)) < 0.4) * rng.uniform(0, 0.7, len(curves))
    is_blunder = (rng.random(len(curves)) < 0.15)[owner] & (rng.random(len(owner)) < 0.007)
    deviates = nightly[owner] * rng.standard_normal(len(owner))[nights]
    deviates += 12 * is_blunder * rng.standard_normal(len(owner))
    return replace(curves, value=curves.value + deviates * np.nan_to_num(curves.error))


def _with_unreliable_errors(curves: Curves, rng: Generator) -> Curves:
    """Surveys misjudge their errors, and some give none."""
    spread = np.where(rng.random(len(curves)) < 0.15, 0.6, 0.15)
    factor = np.where(rng.random(len(curves)) < 0.06, np.nan, rng.lognormal(0, spread))
    return estimate_errors(replace(curves, error=curves.error * factor[curves.owner]))[0]


def _remembering(model: Model, object_ids: list[str]) -> Model:
    """Only real stars can come back, and the ids of the others would double the bundle."""
    roster = model.roster
    is_real = np.isin(roster.id_hash, hash_ids(object_ids))
    roster = replace(roster, id_hash=roster.id_hash[is_real], split=roster.split[is_real])
    return replace(model, roster=roster)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "models" / "pretrained" / "variables")
    parser.add_argument("--simulated", type=int, default=35_000, help="sources to simulate")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO)
    config = load_config(SETTINGS, {})
    train_variables(read_real(DATA, config), arguments.simulated, config).save(arguments.out)


if __name__ == "__main__":
    main()
