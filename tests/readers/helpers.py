import numpy as np
import pandas as pd

from lightsift.curves import EPOCH_FIELDS
from lightsift.readers.load import load_curves
from lightsift.readers.settings import IngestSettings


def load(source, **settings):
    return load_curves(source, IngestSettings(**settings))


def column(curves, name):
    return curves.objects[name].to_pylist()


def assert_same(curves, others):
    assert curves.objects.to_pylist() == others.objects.to_pylist()
    assert curves.bands == others.bands
    for field in ("offsets", *EPOCH_FIELDS):
        np.testing.assert_array_equal(getattr(curves, field), getattr(others, field), field)


def epochs(ids=("a", "b"), n_epochs=8, seed=0):
    """A long table whose numbers survive being written as text."""
    random = np.random.default_rng(seed)
    size = len(ids) * n_epochs
    return pd.DataFrame(
        {
            "object_id": np.repeat(ids, n_epochs),
            "mjd": random.uniform(58000, 59000, size).round(5),
            "band": np.resize(["g", "r"], size),
            "mag": random.uniform(15, 16, size).round(3),
            "mag_err": random.uniform(0.01, 0.05, size).round(4),
        }
    )


def write(folder, text, name="curves.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path
