"""Pick the format of a table, find its columns, and stream it as raw curves."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Curves
from lightsift.errors import InputError
from lightsift.readers.assemble import assemble
from lightsift.readers.cells import is_text
from lightsift.readers.discover import find_files
from lightsift.readers.files.bundles import is_bundle, unpacked
from lightsift.readers.files.nested import unnest
from lightsift.readers.files.opening import blaming, opened
from lightsift.readers.files.source import NotATable, Source
from lightsift.readers.formats import alerts, ground, space, supernovae, ztf
from lightsift.readers.formats.general import general_format
from lightsift.readers.formats.saved import SAVED, saved_settings, with_saved_objects
from lightsift.readers.frame import Columns, Format, Frame
from lightsift.readers.metadata import with_metadata
from lightsift.readers.names import key, keys
from lightsift.readers.roles import find_columns, with_partitions
from lightsift.readers.settings import IngestSettings
from lightsift.readers.tables import HEADER_KEYS

FORMATS = (
    SAVED,
    *(ztf.IRSA, ztf.RELEASE, ztf.FORCED),
    *(alerts.ZTF_PACKET, alerts.ALERCE, alerts.ALERCE_PLAIN),
    *(alerts.RUBIN_FORCED, alerts.RUBIN),
    *(space.KEPLER, space.TESS, space.GAIA_WIDE, space.GAIA_LONG),
    *(supernovae.SNANA, supernovae.SNANA_TEXT, supernovae.PLASTICC),
    *(ground.ATLAS, ground.ASASSN, ground.CATALINA, ground.PTF),
    *(ground.AAVSO, ground.AAVSO_API, ground.AAVSO_REPORT),
    *(ground.STRIPE_82_RR_LYRAE, ground.STRIPE_82_QUASARS),
    *(ground.AAVSO_BARE, ground.OGLE, ground.BARE, ground.BARE_WITH_BAND),
)
_HEADER_KEYS = HEADER_KEYS | set(keys("forcediffimflux zpdiff g_transit_time obsmjd mag_autocorr"))


def read_file(path: Path, settings: IngestSettings, named: bool = True) -> Iterator[Curves]:
    """Raw batches of bounded size, with the format's quality cut applied and counted.

    A file that plainly holds something else is an error only if the user ``named`` it.
    """
    with blaming(path):
        if is_bundle(path):
            yield from _read_bundle(path, settings)
            return
    yield from _read_table(path, settings, named)


def _read_bundle(path: Path, settings: IngestSettings) -> Iterator[Curves]:
    with unpacked(path, settings.max_decompressed_mb * 1e6) as folder:
        try:
            for file in find_files([folder]):
                yield from _read_table(file, settings, named=False)
        except InputError as error:
            raise InputError(str(error).removeprefix(str(folder)).lstrip("/: ")) from None


def _read_table(path: Path, settings: IngestSettings, named: bool) -> Iterator[Curves]:
    try:
        yield from read_source(path, settings)
    except NotATable:
        if named:
            raise


def read_source(table: Any, settings: IngestSettings) -> Iterator[Curves]:
    """Like `read_file`, for a file or for a table in memory."""
    known = _HEADER_KEYS | {key(name) for _, name in settings.columns if name}
    with opened(table, settings, known) as source:
        if not source.names:
            return  # a broker's way to say that it has no data
        source = with_partitions(source)
        form = next((form for form in FORMATS if form.matches(source)), None)
        if form is SAVED:
            batches = _batches(source, SAVED, saved_settings(settings), is_general=False)
            batches = with_saved_objects(batches, source, settings)
        else:
            batches = _batches(source, form or general_format(source), settings, form is None)
        for raw in _within_limit(batches, settings.max_points):
            if len(raw):
                yield with_metadata(raw, settings)


def _batches(
    source: Source, form: Format, settings: IngestSettings, is_general: bool
) -> Iterator[Curves]:
    if form.complete:
        source = form.complete(source, settings)
    columns = find_columns(source, form, settings.columns, is_general)
    used = {*columns, *keys(form.uses), key(str(form.exposure_seconds))} - {""}
    used |= {key(name) for names in form.per_band.values() for name in names.values()}
    own_times = (names[columns.time] for names in form.per_band.values() if columns.time in names)
    time_key = key(next(own_times, columns.time))
    wanted = [name for name in source.names if key(name) in used]
    tables = source.tables(wanted)
    if is_general and source.path and not (columns.object_id or form.per_band):
        tables = _or_a_blank_row(tables, wanted)
    for table in tables:
        names = [
            name for name in table.column_names if key(name) in used or _is_nested(table, name)
        ]
        if len(table) and names:
            flat = unnest(table.select(_distinct(names)), time_key)
            frame = Frame(flat, source, columns, settings)
            yield assemble(_by_band(frame, form) if form.per_band else frame, form)


def _or_a_blank_row(tables: Iterable[pa.Table], names: list[str]) -> Iterator[pa.Table]:
    """A file that is named for its object stands for it even with nothing under its header."""
    n_rows = 0
    for table in tables:
        n_rows += len(table)
        yield table
    if not n_rows:
        yield pa.table([[""]] * len(names), names)


def _is_nested(table: pa.Table, name: str) -> bool:
    return any(field.name == name and field.type.num_fields for field in table.schema)


def _distinct(names: list[str]) -> list[str]:
    for column_key, count in Counter(map(key, names)).items():
        if count > 1:
            twins = " and ".join(repr(name) for name in names if key(name) == column_key)
            raise InputError(f"has the columns {twins}: rename the one that is not meant")
    return names


def _by_band(frame: Frame, form: Format) -> Frame:
    """From columns per band to rows per band."""
    columns = Columns(**frame.columns._asdict() | {"band": "band"})
    parts = []
    for band, names in form.per_band.items():
        part = frame.with_column("band", pa.repeat(band, len(frame)))
        for name, own_name in names.items():
            part = part.with_column(name, frame.cells(own_name))
        value = part.cells(columns.mag or columns.flux)
        is_empty = pc.equal(value, "").fill_null(True) if is_text(value) else value.is_null()
        parts.append(part.where(~np.asarray(is_empty)).table)
    table = pa.concat_tables(parts, promote_options="permissive").combine_chunks()
    return replace(frame, table=table, columns=columns)


def _within_limit(batches: Iterator[Curves], max_points: int) -> Iterator[Curves]:
    """Only count the epochs of an object once it has too many, so that memory stays bounded."""
    long_curves: Counter[str] = Counter()
    for raw in batches:
        is_over = np.zeros(len(raw), bool)
        for row in np.flatnonzero(raw.lengths > max_points / 1000):
            object_id = raw.object_ids[row].as_py()
            is_over[row] = long_curves[object_id] > max_points
            long_curves[object_id] += int(raw.offsets[row + 1] - raw.offsets[row])
        if is_over.any():
            n_dropped = raw.objects["n_dropped"].to_numpy() + raw.lengths * is_over
            raw = raw.keep(~is_over[raw.owner]).with_objects(n_dropped=n_dropped)
        yield raw
