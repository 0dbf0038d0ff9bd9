"""The pipeline on curves held in memory: the stages of the Luigi graph, without its files."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift import assembly, lookups, stages
from lightsift.config import Config
from lightsift.curves import Curves, Indices
from lightsift.parallel import map_batches
from lightsift.periods.settings import PeriodSettings
from lightsift.readers.output import objects_table
from lightsift.sampling import sample_positions

if TYPE_CHECKING:
    from lightsift.features.spec import FeatureSpec
    from lightsift.model import Model
    from lightsift.reference import Reference

MOST_HOSTS = 10_000  # curves whose cadences and noise `recover` needs


def apply(stage: Callable[..., pa.Table], curves: Curves, workers: int, **given: Any) -> pa.Table:
    """Run a stage on all cores. The tables among ``given`` are aligned with ``curves``."""

    def on_batch(rows: Indices) -> pa.Table:
        if len(rows) == len(curves):
            return stage(curves, **given)
        tables = {name: t.take(rows) for name, t in given.items() if isinstance(t, pa.Table)}
        return stage(curves.take(rows), **given | tables)

    return pa.concat_tables(map_batches(on_batch, curves, workers)).combine_chunks()


def periods_of(curves: Curves, settings: PeriodSettings, config: Config) -> pa.Table:
    known = lookups.known_periods_of(curves.objects, config) if config.periods.known else None
    return apply(stages.find_periods, curves, config.workers, settings=settings, known=known)


def train(curves: Curves, labels: pa.Table, config: Config) -> "Model":
    """``labels`` is aligned with ``curves``, as from `lookups.labels_of`."""
    from lightsift.training import Examples, calibrate_model, fit_model, plan_training

    labelled = np.flatnonzero(labels["label"].to_numpy() != "")
    curves, labels = curves.take(labelled), labels.take(labelled)
    periods = periods_of(curves, config.periods, config)
    plan = plan_training(objects_table(curves), periods, labels, config)
    chosen = pc.index_in(plan.examples["object_id"], curves.object_ids).to_numpy()
    curves, labels, periods = curves.take(chosen), labels.take(chosen), periods.take(chosen)
    if (search := stages.period_settings_for(plan.spec, config)) != config.periods:
        periods = periods_of(curves, search, config)
    extras = lookups.extras_of(curves.objects, plan.spec.extra, labels, config)
    features = apply(
        stages.find_features, curves, config.workers, periods=periods, spec=plan.spec, extras=extras
    )
    examples = Examples(curves, periods, extras, features)
    return calibrate_model(fit_model(plan, examples, config, None), plan, examples, config)


def catalog(
    curves: Curves, model: "Model | None", labels: pa.Table | None, config: Config
) -> pa.Table:
    """The catalog by ``model``, or without one by the sample as its own reference."""
    from lightsift.features.spec import default_spec
    from lightsift.screening.jumps import tally_jumps

    objects, workers = objects_table(curves), config.workers
    spec = model.spec if model else default_spec(objects, config)
    periods = periods_of(curves, stages.period_settings_for(spec, config), config)
    extras = lookups.extras_of(objects, spec.extra, labels, config)
    features = apply(
        stages.find_features, curves, workers, periods=periods, spec=spec, extras=extras
    )
    judge = model or _reference(curves, periods, features, spec, config)
    scores = apply(
        stages.score,
        curves,
        workers,
        periods=periods,
        features=features,
        judge=judge,
        config=config,
    )
    bands = assembly.bands_of(objects)
    measures = apply(stages.measure, curves, workers, periods=periods, bands=bands, config=config)
    jumps = tally_jumps(curves, assembly.artefacts_of(measures))
    rows = assembly.without_internals(
        assembly.catalog_rows(objects, scores, measures, jumps, labels)
    )
    if config.crossmatch.table:
        return stages.side_by_side([rows, assembly.match_columns([rows], config)])
    return rows


def recover(hosts: Curves, model: "Model", config: Config) -> Any:
    from lightsift.simulation.recovery import measure_completeness

    def classify(injected: Curves) -> pa.Table:
        return catalog(injected, model, None, config)

    return measure_completeness(hosts, classify, model.classes, config)


def _reference(
    curves: Curves, periods: pa.Table, features: pa.Table, spec: "FeatureSpec", config: Config
) -> "Reference":
    from lightsift.reference import Reference

    rows = sample_positions(curves.objects, config.outliers.reference_size)
    return Reference.fit(curves.take(rows), periods.take(rows), features.take(rows), spec, config)
