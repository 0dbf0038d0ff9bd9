"""How well unknown kinds of object are found, beside isolation forests on the peer's features."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import lightsift
from benchmarks.common import DATA, SCRATCH, print_table
from benchmarks.peer import cached_features, peer_features
from lightsift.config import Config
from lightsift.model import Model
from lightsift.readers.load import load_curves

FOLDER = SCRATCH / "outliers"
FAMILIES = {"DSCT": ["DSCT"], "Cepheids": ["ACEP", "CEP_II"], "LPV": ["LPV"]}
OTHER_FAMILIES = {"RRc and RRd": ["RRc", "RRd"], "EA": ["EA"]}
RARE_SUPERNOVAE = "Ibn|Icn|Iax|CSM|SC|Ca-rich|pec"
TRAINED, ORDINARY, MOST_OF_A_KIND = 8000, 5000, 300
VETTED = 50
# A brief training, so that the benchmark takes minutes. The outlier settings are the defaults.
BRIEF = {
    "network": {"members": 1, "passes": 12, "tree_rounds": 40, "early": False},
    "train": {"copies": 1, "test_fraction": 0},
}

Rows = list[dict[str, object]]


@cache
def observations(name: str) -> pd.DataFrame:
    return pd.read_parquet(DATA / name / "observations.parquet")


def curves_of(name: str, ids: Sequence[str]) -> pd.DataFrame:
    return observations(name)[observations(name)["object_id"].isin(ids)]


def shuffled_labels(name: str) -> pd.DataFrame:
    labels = pd.read_parquet(DATA / name / "labels.parquet").set_index("object_id")
    return labels.sample(frac=1, random_state=7)


class Trial:
    """lightsift and the forests, fitted to the same labelled objects."""

    def __init__(self, name: str, labels: pd.Series) -> None:
        self.name, self.labels = name, labels.astype(str)
        self.model: Model = lightsift.train(
            curves_of(name, labels.index), labels.reset_index(), **BRIEF
        )

    def scores(self, curves: pd.DataFrame, features: pd.DataFrame | None = None) -> pd.DataFrame:
        """The catalog, with a column for each kind of forest. ``features`` are the peer's."""
        catalog = lightsift.classify(curves, self.model).set_index("object_id")
        catalog = catalog[catalog["status"] == "ok"]
        known = cached_features(self.name).reindex(self.labels.index).dropna(axis=1, how="all")
        features = cached_features(self.name) if features is None else features
        new = features.reindex(index=catalog.index, columns=known.columns).fillna(known.median())
        known = known.fillna(known.median())

        def forest(members: pd.DataFrame) -> np.ndarray:
            return -IsolationForest(random_state=0).fit(members).score_samples(new)

        per_class = [forest(members) for _, members in known.groupby(self.labels)]
        return catalog.assign(forest=forest(known), forests=np.min(per_class, axis=0))


def auroc(title: str, unknown: pd.DataFrame, ordinary: pd.DataFrame) -> dict[str, object]:
    both, truth = pd.concat([unknown, ordinary]), [1] * len(unknown) + [0] * len(ordinary)
    columns = {"lightsift": "outlier_score", "one forest": "forest", "forest per class": "forests"}
    areas = {name: roc_auc_score(truth, both[column]) for name, column in columns.items()}
    return {"unknown": title, "objects": len(unknown), "ordinary": len(ordinary), **areas}


def false_alarms(title: str, ordinary: pd.DataFrame) -> dict[str, object]:
    percent = 100 * (ordinary["outlier_p"] < 0.01)
    magnitude = ordinary.filter(regex="^mean_").mean(axis=1)
    quartiles = {
        f"by {name}": " ".join(f"{x:.1f}" for x in percent.groupby(pd.qcut(values, 4)).mean())
        for name, values in {"magnitude": magnitude, "length": ordinary["n_obs"]}.items()
    }
    flagged = 100 * (ordinary["artefact_score"] > 0.5).mean()
    return {"ordinary objects": title, "all": percent.mean(), **quartiles, "artefacts": flagged}


def leave_out(families: Mapping[str, list[str]], size: int) -> tuple[Trial, pd.DataFrame]:
    """Train on ``size`` stars of the other classes. The catalog of unseen stars has a ``kind``."""
    labels = shuffled_labels("crts")["label"].astype(str)
    kind = labels.map({name: family for family, names in families.items() for name in names})
    known = labels[kind.isna()]
    trial = Trial("crts", known[:size])
    unknown = kind.dropna().groupby(kind).head(MOST_OF_A_KIND)
    catalog = trial.scores(curves_of("crts", [*known.index[-ORDINARY:], *unknown.index]))
    return trial, catalog.assign(kind=kind.fillna(""))


def by_family(catalog: pd.DataFrame) -> Rows:
    kinds = dict(list(catalog.groupby("kind")))
    ordinary = kinds.pop("")
    return [auroc(name, members, ordinary) for name, members in kinds.items()]


def cut_to_match(transients: pd.DataFrame, stars: pd.DataFrame) -> pd.DataFrame:
    """For each transient, the two free stars nearest in magnitude, cut to its length.

    The first is thinned at random, and the second keeps consecutive epochs.
    """
    generator = np.random.default_rng(0)
    wanted, free = (
        rows.groupby("object_id")["mag"].agg(["median", "size"]) for rows in (transients, stars)
    )
    epochs, parts = stars.groupby("object_id").indices, []
    for magnitude, length in wanted.itertuples(index=False):
        misfit = (free["median"] - magnitude).abs() + 0.3 * (free["size"] < length)
        thinned, stretch = (epochs[name] for name in misfit.nsmallest(2).index)
        start = generator.integers(max(len(stretch) - length, 0) + 1)
        parts += [generator.permutation(thinned)[:length], stretch[start : start + length]]
        free = free.drop(misfit.nsmallest(2).index)
    return stars.iloc[np.concatenate(parts)]


def against_transients(trial: Trial) -> tuple[Rows, dict[str, object]]:
    labels = shuffled_labels("crts")["label"]
    unseen = labels[labels.isin(set(trial.labels))].index.difference(trial.labels.index)
    transients = observations("crts-transients")
    curves = pd.concat([transients, cut_to_match(transients, curves_of("crts", unseen))])
    catalog = trial.scores(curves, peer_features(load_curves(curves, Config().ingest)))
    is_transient = catalog.index.isin(transients["object_id"])
    is_long = catalog["n_obs"] >= 20
    return [
        auroc("transients", catalog[is_transient], catalog[~is_transient]),
        auroc("transients, 20+", catalog[is_transient & is_long], catalog[~is_transient & is_long]),
    ], false_alarms("crts, faint and cut short", catalog[~is_transient])


def rare_supernovae() -> tuple[dict[str, object], dict[str, object]]:
    labels = shuffled_labels("ztf-sn")
    known = labels["label"].dropna()
    rare = labels.index[labels["subtype"].str.contains(RARE_SUPERNOVAE)]
    trained, held = known[: len(known) * 3 // 4], known.index[len(known) * 3 // 4 :]
    catalog = Trial("ztf-sn", trained).scores(curves_of("ztf-sn", [*held, *rare]))
    is_rare = catalog.index.isin(rare)
    found = auroc("rare supernovae", catalog[is_rare], catalog[~is_rare])
    return found, false_alarms("ztf-sn", catalog[~is_rare])


def with_artefacts(curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """Spoil 2% of the stars with a spike, a second id at another level, or a shared bad night."""
    generator = np.random.default_rng(1)
    curves = curves.join(shuffled_labels("crts")[["ra", "dec"]], on="object_id")
    curves = curves.reset_index(drop=True).astype({"object_id": str, "mag": float})
    epochs = curves.groupby("object_id").indices
    count = len(epochs) // 150
    night = curves["time"].round()
    is_bad = night == night.mode()[0]
    shared = generator.choice(curves["object_id"][is_bad].unique(), count, replace=False)
    curves.loc[is_bad & curves["object_id"].isin(shared), "mag"] -= 2
    others = generator.choice(sorted(epochs.keys() - set(shared)), 2 * count, replace=False)
    for name in others[:count]:
        jump = generator.choice([-1, 1]) * generator.uniform(1, 3)
        curves.loc[generator.choice(epochs[name]), "mag"] += jump
    for name in others[count:]:
        second = epochs[name][generator.random(len(epochs[name])) < 0.4]
        curves.loc[second, "mag"] += generator.uniform(0.3, 1)
        curves.loc[second, "object_id"] = f"{name}b"
    return curves, pd.Index([*shared, *others])


def short_list(out: Path, *arguments: object) -> pd.Series:
    """The ids in ``outliers.parquet`` after this command, in the report's order."""
    command = [sys.executable, "-m", "lightsift", *map(str, arguments), "--out", str(out)]
    subprocess.run(command, check=True, capture_output=True)
    return pd.read_parquet(out / "outliers.parquet")["object_id"]


def artefacts_on_top(command: Sequence[object], catalog: pd.DataFrame) -> dict[str, object]:
    curves, spoiled = with_artefacts(curves_of("crts", catalog.index[catalog["kind"] == ""]))
    curves.to_parquet(FOLDER / "spoiled.parquet")
    out = FOLDER / f"spoiled-{command[0]}"
    listed = short_list(out, *command, FOLDER / "spoiled.parquet", "--set", "ingest.merge=all")
    scores = pd.read_parquet(out / "catalog.parquet").set_index("object_id")
    return {
        "command": command[0],
        "by outlier_score alone": scores.nlargest(VETTED, "outlier_score")
        .index.isin(spoiled)
        .sum(),
        "on the short list": listed[:VETTED].isin(spoiled).sum(),
    }


def after_verdicts(command: Sequence[object], catalog: pd.DataFrame) -> Rows:
    """Call one family interesting among the first 50, and count it among the next 50."""
    curves_of("crts", catalog.index).to_parquet(FOLDER / "stars.parquet")
    out, verdicts = FOLDER / f"vetted-{command[0]}", FOLDER / "verdicts.csv"
    command = [*command, FOLDER / "stars.parquet"]
    listed = short_list(out, *command)
    rows: Rows = []
    for family in FAMILIES:
        wanted = catalog.index[catalog["kind"] == family]
        is_wanted = listed.isin(wanted)
        given = is_wanted.map({True: "interesting", False: "ordinary"})
        pd.DataFrame({"object_id": listed, "verdict": given})[:VETTED].to_csv(verdicts, index=False)
        reranked = short_list(out, *command, "--feedback", verdicts)
        rows.append(
            {
                "command": command[0],
                "wanted": family,
                "first 50": is_wanted[:VETTED].sum(),
                "next 50": is_wanted[VETTED : 2 * VETTED].sum(),
                "next 50 with verdicts": reranked[:VETTED].isin(wanted).sum(),
            }
        )
    return rows


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    trial, catalog = leave_out(FAMILIES, TRAINED)
    trial.model.save(FOLDER / "model")
    transients, cut_alarms = against_transients(trial)
    supernovae, supernova_alarms = rare_supernovae()
    others = leave_out(OTHER_FAMILIES, TRAINED // 2)[1]
    print_table("AUROC", [*by_family(catalog), *transients, supernovae, *by_family(others)])
    alarms = [false_alarms("crts", catalog[catalog["kind"] == ""]), cut_alarms, supernova_alarms]
    print_table("Percent with outlier_p < 0.01, and with artefact_score > 0.5", alarms)

    commands = [["classify", "--model", FOLDER / "model"], ["outliers"]]
    print_table("Artefacts in the top 50", [artefacts_on_top(c, catalog) for c in commands])
    print_table("Feedback", [row for c in commands for row in after_verdicts(c, catalog)])


if __name__ == "__main__":
    main()
