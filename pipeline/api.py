"""The Python functions. Except for `run`, they need no Luigi and no output folder.

``source`` is a path, a glob or a list of them, a `pandas.DataFrame`, or an astropy `Table` or
`TimeSeries`. Each function takes ``config``, a TOML file, a dict or a `Config`, and then single
settings as keywords: ``seed=1``, ``detrend={"method": "biweight"}``.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow.compute as pc

from lightsift import assembly, in_memory, lookups, stages
from lightsift.config import Config
from lightsift.configure import ConfigSource, load_config, side_tables
from lightsift.curves import Curves
from lightsift.readers.load import load_curves
from lightsift.readers.output import objects_table, observations_table
from lightsift.sampling import sample_positions

if TYPE_CHECKING:
    from lightsift.catalogs.evaluation import Evaluation
    from lightsift.model import Model
    from lightsift.tasks.runner import Outcome

Source = Any


def read(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """One row per epoch that passed the quality cut, as in ``observations.parquet``.

    >>> frame = pd.DataFrame({"object_id": "007", "mjd": [1.5, 2.5], "mag": [17.1, 99.99]})
    >>> read(frame)[["object_id", "time", "mag"]]
      object_id  time   mag
    0       007   1.5  17.1
    """
    curves, _ = _load(source, config, settings)
    return observations_table(curves, pc.unique(curves.objects["unit"]).to_pylist()).to_pandas()


def read_objects(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """One row per object, as in ``objects.parquet``."""
    return objects_table(_load(source, config, settings)[0]).to_pandas()


def prepare(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """Resampled, detrended and stabilised curves, as in ``prepared.parquet``."""
    from lightsift.preprocess.steps import prepared_only

    curves, chosen = _load(source, config, settings)
    steps = {name: getattr(chosen, name) for name in ("resample", "detrend", "stabilise")}
    return in_memory.apply(prepared_only, curves, chosen.workers, **steps).to_pandas()


def diagnose(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """Tests of each curve before and after `prepare`, as in ``diagnostics.parquet``."""
    curves, chosen = _load(source, config, settings)
    lists = in_memory.apply(stages.preprocess, curves, chosen.workers, config=chosen)
    return stages.flatten(lists["diagnostics"]).to_pandas()


def find_periods(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """One row per object, as in ``periods.parquet``."""
    curves, chosen = _load(source, config, settings)
    periods = in_memory.periods_of(curves, chosen.periods, chosen)
    return assembly.period_rows(curves.objects, periods).to_pandas()


def train(
    source: Source, labels: Source, *, config: ConfigSource = None, **settings: Any
) -> "Model":
    """A trained and calibrated model. ``model.save(folder)`` writes its bundle."""
    from lightsift.screening.relabelling import relabel

    curves, chosen = _load(source, config, settings, labels)
    joined, _ = lookups.labels_of(curves.objects, labels, chosen)
    return in_memory.train(
        curves, relabel(curves.objects, joined, chosen.outliers.feedback), chosen
    )


def load_model(name_or_folder: str | Path) -> "Model":
    """A shipped model by its name, or a bundle from its folder."""
    from lightsift import model

    return model.load_model(name_or_folder)


def classify(
    source: Source,
    model: "Model | str | Path",
    *,
    labels: Source = None,
    config: ConfigSource = None,
    **settings: Any,
) -> pd.DataFrame:
    """One row per object, as in ``catalog.parquet``.

    ``labels`` supplies only missing positions, and the model's extra inputs if it has any.
    """
    curves, chosen = _load(source, config, settings, labels)
    model = _as_model(model)
    stages.warn_of_fixed_settings(model.spec, chosen)
    return _catalog(curves, model, labels, chosen)


def classify_early(
    source: Source, model: "Model | str | Path", *, config: ConfigSource = None, **settings: Any
) -> pd.DataFrame:
    """A transient's class probabilities after each epoch, as in ``early.parquet``."""
    curves, chosen = _load(source, config, settings)
    model = _as_model(model)
    lists = in_memory.apply(stages.score_early, curves, chosen.workers, model=model, config=chosen)
    return stages.flatten(lists["early"]).to_pandas()


def find_outliers(source: Source, *, config: ConfigSource = None, **settings: Any) -> pd.DataFrame:
    """A catalog with outlier scores and no classes; the sample is its own reference."""
    curves, chosen = _load(source, config, settings)
    return _catalog(curves, None, None, chosen)


def forecast(
    source: Source, at: Source, *, config: ConfigSource = None, **settings: Any
) -> pd.DataFrame:
    """Predictions with 90% intervals at the ``object_id``, ``band`` and ``time`` of ``at``."""
    from lightsift.processes.forecasting import forecast_curves
    from lightsift.readers.requests import read_requests

    curves, chosen = _load(source, config, settings, at)
    requests = read_requests(at, chosen.ingest, curves.object_ids)
    forecaster = stages.forecaster_for(lambda size: _sample(curves, size), chosen)
    is_asked = pc.is_in(curves.object_ids, requests["object_id"])
    curves = curves.take(pc.indices_nonzero(is_asked))
    needs_periods = chosen.forecast.needs_periods
    periods = in_memory.periods_of(curves, chosen.periods, chosen) if needs_periods else None
    return forecast_curves(curves, periods, requests, chosen, forecaster=forecaster).to_pandas()


def evaluate(
    catalog: Source, labels: Source, *, config: ConfigSource = None, **settings: Any
) -> "Evaluation":
    """Score a catalog on the labelled objects that its model never learned from."""
    from lightsift.catalogs import evaluation
    from lightsift.catalogs.writer import read_catalog
    from lightsift.readers.tables import read_any_table

    chosen = load_config(config, settings)
    if isinstance(catalog, str | Path):
        rows = read_catalog(Path(catalog).expanduser())
    else:
        rows = read_any_table(catalog, as_text=["member_ids"])
    truth, _ = lookups.labels_of(rows, labels, chosen)
    return evaluation.evaluate(rows, truth["label"], chosen.evaluate, seed=chosen.seed)


def simulate(*, config: ConfigSource = None, **settings: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The observations and the labels of a simulated survey."""
    from lightsift.simulation.survey import simulate_survey

    chosen = load_config(config, settings)
    curves, truth = simulate_survey(chosen.simulate, chosen.seed)
    return observations_table(curves, ["mag"]).to_pandas(), truth.to_pandas()


def completeness(
    source: Source, model: "Model | str | Path", *, config: ConfigSource = None, **settings: Any
) -> Any:
    """How many simulated sources ``model`` recovers on the cadences and noise of ``source``."""
    curves, chosen = _load(source, config, settings)
    return in_memory.recover(_sample(curves, in_memory.MOST_HOSTS), _as_model(model), chosen)


def run(config: ConfigSource, **settings: Any) -> "Outcome":
    """The whole Luigi graph, as ``lightsift run`` does it."""
    from lightsift.tasks.runner import run_job

    return run_job("run", load_config(config, settings))


def _load(
    source: Source, config: ConfigSource, settings: dict[str, Any], beside: Source = None
) -> tuple[Curves, Config]:
    chosen = load_config(config, settings)
    return load_curves(source, chosen.ingest, [beside, *side_tables(chosen)]), chosen


def _as_model(model: "Model | str | Path") -> "Model":
    return load_model(model) if isinstance(model, str | Path) else model


def _sample(curves: Curves, size: int) -> Curves:
    return curves.take(sample_positions(curves.objects, size))


def _catalog(curves: Curves, model: "Model | None", labels: Source, config: Config) -> pd.DataFrame:
    source = config.labels if labels is None else labels
    joined = None if source is None else lookups.labels_of(curves.objects, source, config)[0]
    return in_memory.catalog(curves, model, joined, config).to_pandas()
