import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightsift.curves import Curves
from lightsift.tasks.mapping import bundle_shards
from lightsift.tasks.row_hashes import combine, hash_curves
from lightsift.tasks.shards import SHARD_EPOCHS, Shard, ShardedTable, cut_shards
from lightsift.tasks.store import Store

sizes_by_id = st.dictionaries(st.text("abc0é", max_size=4), st.integers(0, SHARD_EPOCHS))


def cut(sizes, previous=()):
    ids = sorted(sizes)
    n_epochs = np.array([sizes[name] for name in ids], np.int64)
    return ids, cut_shards(pa.array(ids, pa.string()), n_epochs, previous, workers=2)


@given(sizes_by_id, sizes_by_id)
def test_objects_stay_in_their_shard_or_its_descendants(first, second):
    old_ids, old_shards = cut(first)
    ids, shards = cut(second, old_shards)
    assert [name for shard in shards for name in ids[shard.start : shard.stop]] == ids
    homes = {name: s.name for s in old_shards for name in old_ids[s.start : s.stop]}
    for shard in shards:
        for name in homes.keys() & ids[shard.start : shard.stop]:
            assert homes[name] in shard.lineage


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_a_split_shard_reuses_its_parents_rows(tmp_path, scheme):
    table = ShardedTable(Store(f"{scheme}{tmp_path}"), "stage")
    parent, child = Shard("0", "", 0, 3), Shard("0-1", "b", 1, 4)

    def refresh(shard, ids, fingerprints, value):
        update = table.compare(shard, pa.array(ids), np.array(fingerprints, np.uint64))
        table.apply(update, pa.table({"value": [value] * len(update.stale)}))
        return len(update.stale)

    assert refresh(parent, ["a", "b", "c"], [1, 2, 3], "old") == 3
    assert refresh(child, ["b", "bb", "c"], [2, 9, 4], "new") == 2
    table.tidy([child])
    assert table.read(child)["value"].to_pylist() == ["old", "new", "new"]
    assert table.store.names("stage") == ["0-1.arrow"]


@given(st.lists(st.none() | st.floats(0, 1)), st.integers(1, 4))
def test_stale_shards_are_bundled_up_to_one_shards_work(shares, workers):
    groups = bundle_shards(range(len(shares)), shares, workers)
    assert [n for group in groups for n in group] == [
        n for n, s in enumerate(shares) if s is not None
    ]
    assert all(sum(shares[n] for n in group) <= 1 for group in groups)


def test_a_few_stale_rows_in_every_shard_are_one_batch_for_each_worker():
    assert [len(group) for group in bundle_shards(range(32), [0.01] * 32, workers=2)] == [16, 16]


def test_tidying_takes_no_path_for_a_pattern(tmp_path):
    ours, theirs = Store(str(tmp_path / "run[1]")), Store(str(tmp_path / "run1"))
    for store in (ours, theirs):
        store.write("stage/0.arrow", pa.table({"value": [1]}))
    ours.keep_only("", [])
    assert (ours.names(), theirs.names("stage")) == ([], ["0.arrow"])


@given(st.permutations(range(6)), st.integers(1, 5))
def test_an_objects_fingerprint_ignores_order_and_division(order, cut_at):
    time = np.arange(6.0)
    whole = Curves.from_arrays(["a"], [6], time, time**2, 0.1)
    parts = Curves.from_arrays(["a", "a"], [cut_at, 6 - cut_at], time[order], time[order] ** 2, 0.1)
    edited = Curves.from_arrays(["a"], [6], time, time**2, 0.2)
    assert hash_curves(parts).sum() == hash_curves(whole).sum() != hash_curves(edited).sum()


def test_a_fingerprint_does_not_cancel_with_one_derived_from_it():
    curves = np.arange(1, 100, dtype=np.uint64)
    assert len(set(combine([curves, combine([curves])]))) == len(curves)
