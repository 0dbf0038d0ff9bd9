"""The per-object stages, in the one form that both the Luigi graph and the Python functions map.

Each takes a batch of curves and tables aligned with it, and returns an aligned table.
"""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Curves
from lightsift.periods.settings import PeriodSettings
from lightsift.readers.words import merge_lists

if TYPE_CHECKING:
    from lightsift.config import Config
    from lightsift.features.spec import FeatureSpec
    from lightsift.model import Model
    from lightsift.reference import Reference

_FORECASTER_OBJECTS = 10_000

_log = logging.getLogger(__name__)


def find_periods(
    curves: Curves, *, settings: PeriodSettings, known: pa.Table | None = None
) -> pa.Table:
    from lightsift.periods.search import search_periods

    given = None if known is None else known["period"].to_numpy().copy()
    return search_periods(curves, settings, given)


def period_settings_for(spec: "FeatureSpec", config: "Config") -> PeriodSettings:
    """The search that a model was trained with, except for what the user has set."""
    return spec.periods.model_copy(update=config.periods.model_dump(exclude_unset=True))


def warn_of_fixed_settings(spec: "FeatureSpec", config: "Config") -> None:
    """A model must see curves as it did in training, whatever these sections say now."""
    for section in ("resample", "detrend", "stabilise"):
        for key, value in getattr(config, section).model_dump(exclude_unset=True).items():
            if value not in (fixed := getattr(getattr(spec, section), key), "auto"):
                _log.warning("%s.%s stays %r, as the model was trained", section, key, fixed)


def find_features(
    curves: Curves, *, periods: pa.Table, spec: "FeatureSpec", extras: pa.Table | None = None
) -> pa.Table:
    from lightsift.features.describe import describe

    return describe(curves, periods, extras, spec)


def score(
    curves: Curves,
    *,
    periods: pa.Table,
    features: pa.Table,
    judge: "Model | Reference",
    config: "Config",
) -> pa.Table:
    """Classes and outlier scores from a model, or outlier scores alone from a reference."""
    from lightsift.classification import classify_batch
    from lightsift.reference import Reference

    curves = curves.with_objects(flags=all_flags(curves.objects, periods))
    if isinstance(judge, Reference):
        return judge.score(curves, periods, features)
    return classify_batch(judge, curves, periods, features, config)


def all_flags(objects: pa.Table, periods: pa.Table) -> pa.Array:
    """Those of the curve and those of its period."""
    both = pc.binary_join_element_wise(objects["flags"], periods["period_flags"], ";")
    return merge_lists(both, np.arange(len(both)), len(both))


def measure(
    curves: Curves, *, periods: pa.Table, bands: Sequence[str], config: "Config"
) -> pa.Table:
    """What the catalog says of a curve whatever the model, and the struct ``artefacts``."""
    from lightsift.photometry import band_statistics
    from lightsift.screening.artefacts import measure_artefacts

    parts = [
        band_statistics(curves, bands),
        pa.table({"artefacts": as_structs(measure_artefacts(curves, periods))}),
    ]
    if config.process.fit:
        from lightsift.processes.fit import fit_processes

        parts.append(fit_processes(curves, config.process))
    return side_by_side(parts)


def preprocess(curves: Curves, *, config: "Config") -> pa.Table:
    from lightsift.preprocess.steps import prepare_curves

    tables = prepare_curves(curves, config.resample, config.detrend, config.stabilise)
    return pa.table([_per_object(curves, table) for table in tables], ["prepared", "diagnostics"])


def score_early(curves: Curves, *, model: "Model", config: "Config") -> pa.Table:
    from lightsift.features.early import early_probabilities

    rows = early_probabilities(model, curves, config.classify)
    return pa.table({"early": _per_object(curves, rows)})


def forecaster_for(sample: Callable[[int], Curves], config: "Config") -> Any:
    """The recurrent forecaster, trained on a sample, if the settings ask for it."""
    if config.forecast.method != "recurrent":
        return None
    from lightsift.processes.recurrent import train_forecaster

    return train_forecaster(sample(_FORECASTER_OBJECTS), config)


def _per_object(curves: Curves, rows: pa.Table) -> pa.Array:
    """Rows that are in the order of their objects, as one list for each object."""
    owner = pc.index_in(rows["object_id"], curves.object_ids).to_numpy()
    offsets = np.searchsorted(owner, np.arange(len(curves) + 1))
    return pa.LargeListArray.from_arrays(offsets, as_structs(rows))


def flatten(lists: pa.ChunkedArray) -> pa.Table:
    """The long table again."""
    return pa.Table.from_struct_array(pc.list_flatten(lists).combine_chunks())


def as_structs(table: pa.Table) -> pa.StructArray:
    columns = [column.combine_chunks() for column in table.columns]
    return pa.StructArray.from_arrays(columns, table.column_names)


def side_by_side(tables: Sequence[pa.Table]) -> pa.Table:
    """The columns of aligned tables. Of two with one name, the later one counts."""
    return pa.table({name: table[name] for table in tables for name in table.column_names})
