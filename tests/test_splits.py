from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from lightsift.models.settings import TrainSettings
from lightsift.splits import deal


def labelled(sizes, ra=None):
    labels = np.repeat(list(sizes), list(sizes.values()))
    position = pa.nulls(len(labels), pa.float64()) if ra is None else ra
    return pa.table(
        {
            "object_id": [f"{number:05d}" for number in range(len(labels))],
            "label": labels,
            "ra": position,
            "dec": position,
            "n_obs": np.full(len(labels), 100),
        }
    )


def tally(table, *columns):
    return Counter(zip(*(table[name].to_pylist() for name in columns), strict=True))


def test_each_class_is_split_alike_and_a_tiny_one_is_all_learned():
    counts = tally(
        deal(labelled({"a": 400, "b": 40, "c": 1}), TrainSettings(), 0), "label", "split"
    )
    splits = ("train", "validation", "calibration", "test")
    assert [counts["a", split] for split in splits] == [300, 30, 30, 40]
    assert [counts["b", split] for split in splits] == [30, 3, 3, 4]
    assert counts["c", "train"] == 1


def test_the_seed_alone_decides():
    table = labelled({"a": 100, "b": 100})
    assert deal(table, TrainSettings(), 1) == deal(table, TrainSettings(), 1)
    assert deal(table, TrainSettings(), 1) != deal(table, TrainSettings(), 2)


@pytest.mark.parametrize("folds", [0, 4])
def test_duplicates_on_the_sky_stay_together(folds):
    ra = np.tile(np.arange(100) * 0.1, 2) + np.repeat([0, 1e-4], 100)
    dealt = deal(labelled({"a": 150, "b": 50}, ra), TrainSettings(folds=folds), 0)
    for name in ("split", "fold"):
        assert dealt[name][:100] == dealt[name][100:]
    assert len(tally(dealt, "fold")) == max(folds, 1) and len(tally(dealt, "split")) >= 3


def test_one_member_classes_spread_over_the_folds():
    dealt = deal(labelled(dict.fromkeys("abcdef", 1)), TrainSettings(folds=3), 0)
    assert list(tally(dealt, "fold").values()) == [2, 2, 2]


def test_sampling_spares_the_rare_class():
    counts = tally(
        deal(labelled({"a": 5000, "b": 30}), TrainSettings(max_examples=500), 0), "label"
    )
    assert counts["b",] == 30 and 460 <= counts["a",] <= 470
