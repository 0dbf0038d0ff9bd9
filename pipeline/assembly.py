"""The rows of the output tables, put together from the stages' results."""

from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.config import Config
from lightsift.stages import all_flags, side_by_side

_LEADING = ("object_id", "ra", "dec", "status", "n_obs")
_INTERNAL = ("artefacts", "outlier_vector")


def period_rows(objects: pa.Table, periods: pa.Table) -> pa.Table:
    from lightsift.periods.classes import publish_periods

    flags = all_flags(objects, periods)
    context = objects.select(["status", "time_system"]).append_column("flags", flags)
    return side_by_side([objects.select(["object_id"]), publish_periods(periods), context])


def catalog_rows(
    objects: pa.Table,
    scores: pa.Table,
    measures: pa.Table,
    jumps: pa.Table,
    labels: pa.Table | None,
) -> pa.Table:
    """Catalog rows, still with the internal columns that the short list needs."""
    from lightsift.screening.artefacts import score_artefacts

    artefacts = score_artefacts(artefacts_of(measures), jumps)
    rest = objects.drop_columns([*{*_LEADING, *scores.column_names} & {*objects.column_names}])
    parts = [objects.select(_LEADING), scores, artefacts, measures, rest]
    return side_by_side(parts if labels is None else [*parts, labels.select(["ra", "dec"])])


def artefacts_of(measures: pa.Table) -> pa.Table:
    return pa.Table.from_struct_array(measures["artefacts"].combine_chunks())


def match_columns(batches: Iterable[pa.Table], config: Config) -> pa.Table:
    """The cross-match of all catalog rows with the table that the configuration names."""
    from lightsift.catalogs.crossmatch import crossmatch
    from lightsift.readers.tables import read_any_table

    def matched_on(rows: pa.Table) -> pa.Table:
        classes = [name for name in rows.column_names if name.startswith("prob_")]
        return rows.select(["object_id", "ra", "dec", "predicted_class", *classes])

    catalog = pa.concat_tables(map(matched_on, batches))
    other = read_any_table(config.crossmatch.table, config.labelling)
    return crossmatch(catalog, other, config.crossmatch)


def short_list_rows(
    candidates: pa.Table, rows_of: Callable[[list[str]], pa.Table], config: Config
) -> pa.Table:
    """The short list, with each object's rank and its whole catalog row."""
    from lightsift.screening.shortlist import read_verdicts, shortlist

    feedback = config.outliers.feedback
    listed = shortlist(candidates, read_verdicts(feedback) if feedback else None, config.outliers)
    return side_by_side([listed.select(["rank"]), rows_of(listed["object_id"].to_pylist())])


def without_internals(rows: pa.Table) -> pa.Table:
    return rows.select([name for name in rows.column_names if name not in _INTERNAL])


def bands_of(objects: pa.Table) -> list[str]:
    """Every band that any of the objects has."""
    combinations: Iterable[str] = pc.unique(objects["bands"]).to_pylist()
    names = {band for bands in combinations for band in bands.split(";")}
    is_unnamed = pc.and_(pc.equal(objects["bands"], ""), pc.greater(objects["n_obs"], 0))
    return sorted(names if pc.any(is_unnamed).as_py() else names - {""})
