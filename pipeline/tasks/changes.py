"""What differs between two runs' catalogs, in a dated file that is never overwritten."""

from datetime import UTC, date, datetime, timedelta
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.writer import read_catalog
from lightsift.curves import MODIFIED_DATES

_COLUMNS = ["object_id", "predicted_class", "probability", "outlier_score", "outlier_p"]


def list_changes(old: Path | None, new: Path) -> pa.Table:
    """Compare two output folders. An object has one row for each way in which it changed."""
    after = _read(new)
    before = _read(old) if old else after.slice(0, 0)
    earlier = before.take(pc.index_in(after["object_id"], before["object_id"]))
    is_new = pc.is_null(earlier["object_id"])
    changes = {
        "new": is_new,
        "class": pc.not_equal(after["predicted_class"], earlier["predicted_class"]),
        "outlier": pc.and_not(after["is_listed"], earlier["is_listed"].fill_null(False)),
    }
    after = after.append_column("previous_class", earlier["predicted_class"])
    parts = {change: after.filter(is_changed) for change, is_changed in changes.items()}
    gone = before.filter(pc.invert(pc.is_in(before["object_id"], after["object_id"])))
    parts["removed"] = gone.select(_COLUMNS[:2]).rename_columns(["object_id", "previous_class"])
    tables = [
        part.add_column(1, "change", pa.repeat(key, len(part))) for key, part in parts.items()
    ]
    return pa.concat_tables(tables, promote_options="default").drop_columns("is_listed")


def unused_name(folder: Path, as_of_mjd: float | None) -> str:
    """Named for the night that was replayed, or else for this moment."""
    if as_of_mjd is None or not MODIFIED_DATES[0] < as_of_mjd < MODIFIED_DATES[1]:
        stem = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%SZ")
    else:
        stem = (date(1858, 11, 17) + timedelta(days=int(as_of_mjd - 1e-9))).isoformat()
    names = (f"changes/{stem}{f'_{n}' if n > 1 else ''}.parquet" for n in count(1))
    return next(name for name in names if not (folder / name).exists())


def _read(folder: Path) -> pa.Table:
    catalog = read_catalog(folder / "catalog.parquet", _COLUMNS)
    short_list = folder / "outliers.parquet"
    listed = read_catalog(short_list, ["object_id"]) if short_list.exists() else catalog.slice(0, 0)
    return catalog.append_column("is_listed", pc.is_in(catalog["object_id"], listed["object_id"]))
