"""The shipped model `variables` on surveys that it never saw, and on pure noise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import BOOTSTRAP, ONE_CORE, labelled_set, with_interval
from benchmarks.common import print_table
from lightsift import in_memory
from lightsift.catalogs import metrics
from lightsift.curves import Curves
from lightsift.model import Model, load_model
from lightsift.preprocess.series import Series

_PULSATORS = {"RRab": "rr_lyrae", "RRc": "rr_lyrae", "CEP": "cepheid", "DSCT": "delta_scuti"}
FAMILIES = {
    "ztf-var": _PULSATORS,
    "sdss-rrlyrae": _PULSATORS,
    "asas": {
        **dict.fromkeys(("RR_Lyrae_FM", "RR_Lyrae_FO", "RR_Lyrae_DM"), "rr_lyrae"),
        **dict.fromkeys(("Classical_Cepheid", "PopII_Cepheid", "MultiMode_Cepheid"), "cepheid"),
        **dict.fromkeys(("Delta_Scuti", "SX_Phe"), "delta_scuti"),
        **dict.fromkeys(("W_Ursae_Maj", "Beta_Lyrae", "Beta_Persei"), "eclipsing"),
        **dict.fromkeys(("Mira", "Semireg_PV"), "long_period"),
    },
}
_NOISE_CURVES = 300


def as_noise(curves: Curves, generator: np.random.Generator) -> Curves:
    """The same epochs and error bars, scattered about each band's median."""
    series = Series.of(curves)
    noise = series.error * generator.standard_normal(len(series.error))
    return replace(curves.detections(), value=series.per_point(series.median(series.value)) + noise)


def families(model: Model, name: str) -> list[dict[str, object]]:
    curves, labels = labelled_set(name)
    catalog = _catalog(curves, model)
    catalog["family"] = labels["label"].to_pandas().map(FAMILIES[name])
    catalog = catalog.dropna(subset="family")
    catalog["right"] = list(map(str.startswith, catalog["predicted_class"], catalog["family"]))
    return [
        {"data": name, "family": family, "stars": len(rows)}
        | {"right": with_interval(metrics.accuracy(rows["right"].to_numpy(), BOOTSTRAP))}
        | {"out_of_domain": float(rows["out_of_domain"].mean())}
        for family, rows in [*catalog.groupby("family"), ("all", catalog)]
    ]


def noise(model: Model, name: str) -> dict[str, object]:
    curves, generator = labelled_set(name)[0], np.random.default_rng(0)
    hosts = curves.take(generator.integers(len(curves), size=_NOISE_CURVES))
    hosts = hosts.with_objects(object_id=[f"noise-{number}" for number in range(len(hosts))])
    predicted = _catalog(as_noise(hosts, generator), model)["predicted_class"]
    return {"cadence": name, "curves": len(hosts), "constant": int((predicted == "constant").sum())}


def _catalog(curves: Curves, model: Model) -> pd.DataFrame:
    return in_memory.catalog(curves, model, None, ONE_CORE).to_pandas()


def main() -> None:
    model = load_model("variables")
    print_table("The right family", [row for name in FAMILIES for row in families(model, name)])
    print_table("Pure noise", [noise(model, name) for name in (*FAMILIES, "crts", "kepler")])


if __name__ == "__main__":
    main()
