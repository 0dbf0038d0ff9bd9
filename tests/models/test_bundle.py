import time

import numpy as np
import pytest

from lightsift.models import bundle
from lightsift.models.errors import ModelError


def test_a_description_comes_back_as_it_was(tmp_path):
    bundle.write_description(tmp_path, {"classes": ["δ Scuti"]})
    assert bundle.read_description(bundle.find_bundle(str(tmp_path))) == {"classes": ["δ Scuti"]}


def test_a_newer_format_is_refused(tmp_path):
    bundle.write_description(tmp_path, {"format_version": bundle.FORMAT_VERSION + 1})
    with pytest.raises(ModelError, match="upgrade lightsift"):
        bundle.read_description(tmp_path)


@pytest.mark.parametrize("content", ["", "[1]", "{}", '{"format_version": "new"}'])
def test_a_damaged_description_is_named(tmp_path, content):
    (tmp_path / bundle.DESCRIPTION).write_text(content)
    with pytest.raises(ModelError, match=r"bundle\.json is missing or damaged"):
        bundle.read_description(tmp_path)


def test_what_is_not_a_bundle_is_refused(tmp_path):
    with pytest.raises(ModelError, match="nor a shipped model"):
        bundle.find_bundle(tmp_path)


def test_pickles_are_neither_written_nor_read(tmp_path):
    objects = np.array([{}], dtype=object)
    with pytest.raises(ValueError, match="allow_pickle"):
        bundle.save_arrays(tmp_path / "refused.npz", objects=objects)
    np.savez(tmp_path / "pickled.npz", objects=objects)
    with pytest.raises(ModelError, match=r"pickled\.npz"):
        bundle.load_arrays(tmp_path / "pickled.npz")


def test_the_same_arrays_give_the_same_bytes_on_any_day(tmp_path, monkeypatch):
    bundle.save_arrays(tmp_path / "today.npz", path=np.arange(3))
    monkeypatch.setattr(time, "time", lambda: 1e9)
    bundle.save_arrays(tmp_path / "then.npz", path=np.arange(3))
    assert (tmp_path / "today.npz").read_bytes() == (tmp_path / "then.npz").read_bytes()
