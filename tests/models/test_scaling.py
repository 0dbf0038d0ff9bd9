import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lightsift.models.scaling import InputScaler, RankScaler

summaries = arrays(np.float32, (12, 2), elements=st.floats(width=32))


@given(summaries, summaries)
def test_any_numbers_give_bounded_scores_in_their_order(train, new):
    scores = RankScaler.fit(train).scores(new)
    assert (np.abs(scores) <= 3).all()
    known = np.isfinite(new[:, 0])
    assert (np.diff(scores[known, 0][np.argsort(new[known, 0])]) >= 0).all()


def test_heavy_tails_become_normal_and_missing_values_are_flagged():
    summary = np.random.default_rng(0).standard_cauchy((5000, 2))
    summary[:10, 1] = np.nan
    scaled = RankScaler.fit(summary).transform(summary)
    assert scaled[:, 0].std() == pytest.approx(1, abs=0.02)
    assert scaled[:10, 1:].tolist() == [[0, 1]] * 10


def test_views_are_standardised_by_channel_even_if_constant():
    view = np.stack([np.arange(40.0).reshape(10, 4), np.ones((10, 4))], axis=-1)
    inputs = {"view": view.astype(np.float16), "summary": np.empty((10, 0))}
    scaled = InputScaler.from_arrays(InputScaler.fit(inputs).to_arrays()).transform(inputs)["view"]
    assert scaled.std(axis=(0, 1)) == pytest.approx([1, 0])
    assert scaled.mean(axis=(0, 1)) == pytest.approx([0, 0], abs=1e-6)
