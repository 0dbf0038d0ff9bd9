import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from lightsift.errors import InputError
from lightsift.models.outliers.settings import OutlierSettings
from lightsift.screening.relabelling import relabel
from lightsift.screening.shortlist import read_verdicts, shortlist


def catalog(score, p_value=0.5, artefact=0.0, vectors=None):
    count = len(score)
    vectors = np.zeros((count, 2)) if vectors is None else vectors
    return pa.table(
        {
            "object_id": pa.array([str(row) for row in range(count)], pa.string()),
            "outlier_score": pa.array(score, pa.float64()),
            "outlier_p": pa.array(np.broadcast_to(p_value, count), from_pandas=True),
            "artefact_score": np.broadcast_to(artefact, count),
            "outlier_vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
    )


def listed(table, verdicts=None, **settings):
    if verdicts is not None:
        verdicts = pa.table(
            {"object_id": list(map(str, verdicts)), "verdict": [*verdicts.values()]}
        )
    found = shortlist(table, verdicts, OutlierSettings(**settings))
    assert found["rank"].to_pylist() == list(range(1, len(found) + 1))
    return [int(name) for name in found["object_id"].to_pylist()]


def test_the_top_leaves_out_artefacts_and_unscored_objects():
    table = catalog([1, 5, None, 3, 2], artefact=[0, 0.9, 0, 0.4, 0])
    assert listed(table) == [3, 4, 0]
    assert listed(table, top=2, max_artefact_score=1) == [1, 3]


def test_an_empty_catalog_gives_an_empty_list():
    assert listed(catalog([]), {7: "interesting"}, false_discovery_rate=0.1) == []


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=40))
def test_the_false_discovery_rate_agrees_with_scipy(p_values):
    p_values = np.array(p_values) ** 3
    found = listed(catalog(-p_values, p_values), false_discovery_rate=0.1037, top=1)
    assert sorted(found) == np.flatnonzero(false_discovery_control(p_values) <= 0.1037).tolist()


def test_without_p_values_nothing_is_a_discovery(caplog):
    assert listed(catalog([1, 2], np.nan), false_discovery_rate=0.5) == []
    assert "outliers.false_discovery_rate" in caplog.text


def test_verdicts_bring_the_wanted_kind_forward():
    generator = np.random.default_rng(0)
    kind = generator.integers(0, 8, 1000)
    vectors = 2 * generator.normal(size=(8, 10))[kind] + generator.normal(size=(1000, 10))
    table = catalog(-np.arange(1000.0), vectors=vectors)
    verdicts = {row: "interesting" if kind[row] == 3 else "ordinary" for row in range(50)}
    found = listed(table, verdicts, top=50)
    assert min(found) >= 50
    assert np.mean(kind[found] == 3) > 0.9


def test_what_resembles_an_artefact_sinks():
    table = catalog([4, 3, 2.9, 2.8], vectors=np.array([[0.0], [0.1], [5], [9]]))
    assert listed(table, {0: "artefact"}) == [3, 2, 1]


def test_verdicts_on_unknown_or_unscored_objects_teach_nothing(caplog):
    assert listed(catalog([1, None, 3]), {9: "interesting", 1: "ordinary"}) == [2, 0]
    assert "1 of 2 verdicts match no object" in caplog.text


def test_verdicts_are_read_exactly_and_the_last_counts(tmp_path):
    path = tmp_path / "verdicts.csv"
    rows = ["007,ordinary,", "NA,Artefact,", "'=1+1,ordinary,", "8,,RRab", "007,interesting,"]
    path.write_text("\n".join(["object_id,Verdict,label", *rows]))
    assert read_verdicts(path).to_pydict() == {
        "object_id": ["007", "NA", "=1+1"],
        "verdict": ["interesting", "artefact", "ordinary"],
        "label": ["", "", ""],
    }


def test_verdicts_correct_add_and_withdraw_labels(tmp_path):
    path = tmp_path / "verdicts.csv"
    rows = ["a,ordinary,EA", "b,Artifact,EA", "c,,Mira", "d,interesting,", "z,ordinary,EA"]
    path.write_text("\n".join(["object_id,verdict,label", *rows]))
    labels = pa.table({"label": ["RRab", "RRab", "", "RRc", "RRc"], "ra": [1.0] * 5})
    found = relabel(pa.table({"object_id": list("abcde")}), labels, path)
    assert found.to_pydict() == {"label": ["EA", "", "Mira", "RRc", "RRc"], "ra": [1.0] * 5}


def test_a_file_with_no_verdicts_yet(tmp_path):
    (tmp_path / "verdicts.csv").write_text("object_id,verdict,label\n")
    verdicts = read_verdicts(tmp_path / "verdicts.csv")
    assert shortlist(catalog([1, 2]), verdicts, OutlierSettings())["object_id"].to_pylist() == [
        "1",
        "0",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("object_id,label\na,RRab\n", "column named verdict"), ("object_id,verdict\na,wow\n", "wow")],
)
def test_bad_verdicts_are_refused_by_name(tmp_path, text, message):
    (tmp_path / "verdicts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_verdicts(tmp_path / "verdicts.csv")
