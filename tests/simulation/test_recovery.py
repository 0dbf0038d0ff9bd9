import numpy as np
import pyarrow as pa
import pytest

from lightsift.catalogs.writer import StoredTable, read_catalog
from lightsift.config import Config
from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.simulation.recovery import class_targets, measure_completeness
from lightsift.simulation.settings import CompletenessSettings

CLASSES = ["pulsator", "quiet"]
MAPPING = {"delta_scuti": "pulsator", "constant": ["quiet"]}


@pytest.fixture(scope="module")
def hosts():
    """Thirty usable stars, fainter and noisier in turn, and a rejected one."""
    lengths = [*range(40, 70), 1]
    level = np.repeat(np.linspace(14, 19, 31), lengths)
    time = np.concatenate([np.arange(length) * 3.7137 for length in lengths])
    ids = [f"star{number:02d}" for number in range(31)]
    status = ["ok"] * 30 + ["too_few_points"]
    return Curves.from_arrays(ids, lengths, time, level, 0.01 * 1.7 ** (level - 14), status=status)


def by_scatter(curves):
    """Calls whatever scatters by two error bars a pulsator with a period of 0.085 days."""
    stars = [curves.take([row]) for row in range(len(curves))]
    varies = np.array([star.value.std() > 2 * star.error.mean() for star in stars])
    return pa.table(
        {
            "status": curves.objects["status"],
            "predicted_class": np.where(varies, "pulsator", "quiet"),
            "probability": np.ones(len(curves)),
            "period": pa.array(np.full(len(curves), 0.085), mask=~varies),
            "outlier_p": np.where(varies, 0.001, 0.5),
        }
    )


def measure(hosts, classify=by_scatter, **settings):
    config = Config(completeness={"classes": MAPPING, "per_class": 150, "bins": 3} | settings)
    return measure_completeness(hosts, classify, CLASSES, config)


@pytest.fixture(scope="module")
def result(hosts):
    return measure(hosts, period_tolerance=0.2)


def test_recovery_falls_for_faint_and_small_sources(result):
    recovery = result.recovery.to_pandas().set_index(["kind", "binned_by"]).sort_index()
    assert recovery.loc[("constant", ""), "completeness"].item() == 1
    by_magnitude = recovery.loc[("delta_scuti", "magnitude")].sort_values("bin_low")
    by_amplitude = recovery.loc[("delta_scuti", "amplitude")].sort_values("bin_low")
    assert by_magnitude["completeness"].iloc[0] > by_magnitude["completeness"].iloc[-1] + 0.5
    assert by_amplitude["completeness"].iloc[0] < by_amplitude["completeness"].iloc[-1] - 0.3
    assert set(recovery.groupby(level=[0, 1])["n_injected"].sum()) == {150}
    assert ("constant", "period") not in recovery.index


def test_each_source_is_judged_against_its_own_truth(result):
    sources = result.injections.to_pandas().query("kind == 'delta_scuti'")
    assert (sources["recovered"] == (sources["predicted_class"] == "pulsator")).all()
    near = sources["true_period"].between(0.085 / 1.2, 0.085 / 0.8)
    assert (sources["period_recovered"] == (near & sources["recovered"])).all()
    assert sources["host_id"].value_counts().to_dict() == {f"star{n:02d}": 5 for n in range(30)}


def test_a_rejected_source_counts_as_missed(hosts):
    def rejecting(curves):
        return by_scatter(curves).set_column(0, "status", [["too_few_points"] * len(curves)])

    assert set(measure(hosts, rejecting, per_class=5).recovery["completeness"].to_pylist()) == {0}


def test_a_class_does_not_depend_on_the_others_and_oddities_are_outliers(hosts):
    alone = measure(hosts, classes={"delta_scuti": "pulsator"}, per_class=10).injections
    with_others = measure(hosts, oddities=True, per_class=10).injections
    assert with_others.slice(0, 10).equals(alone)
    assert with_others.to_pandas().query("kind == 'heartbeat'")["recovered"].any()


def test_the_files_say_that_they_are_simulated(result, tmp_path):
    recovery, injections, plot = result.write(tmp_path)
    assert read_catalog(recovery).equals(result.recovery)
    assert StoredTable(injections).metadata["simulated"] == "true"
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert str(result).splitlines()[2].split()[:3] == ["constant", "150", "100.0%"]


def test_classes_match_by_name_and_by_family():
    classes = ["Constant", "cepheid", "cepheid_type_2", "rr_lyrae_ab", "rr_lyrae_cd"]
    assert class_targets(classes, CompletenessSettings()) == {
        "rr_lyrae_ab": ["rr_lyrae_ab"],
        "cepheid": ["cepheid", "cepheid_type_2"],
        "constant": ["Constant"],
    }


def test_a_broad_class_recovers_only_what_no_narrower_one_stands_for():
    assert class_targets(["Ecl", "EA", "CEP_II", "ACEP"], CompletenessSettings()) == {
        "cepheid": ["CEP_II", "ACEP"],
        "eclipsing_detached": ["EA"],
        "eclipsing_contact": ["Ecl"],
    }


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({}, r"completeness.classes.*pulsator, quiet.*rr_lyrae_ab"),
        ({"cepheids": "pulsator"}, "'cepheids' is not simulated; try cepheid$"),
        ({"cepheid": "CEP"}, "'CEP' is not among the model's classes, pulsator, quiet"),
    ],
)
def test_other_class_names_need_a_mapping(hosts, mapping, message):
    with pytest.raises(InputError, match=message):
        measure(hosts, classes=mapping)


def test_there_must_be_a_usable_host(hosts):
    with pytest.raises(InputError, match="no usable light curve"):
        measure(hosts.take([30]))
