"""Which objects of a catalog another table already knows, and whether the two agree."""

from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.errors import CatalogError
from lightsift.catalogs.kinds import kinds_of
from lightsift.catalogs.metrics import Floats, Mask
from lightsift.catalogs.schema import classes_of
from lightsift.catalogs.settings import CrossmatchSettings
from lightsift.catalogs.sky import nearest
from lightsift.catalogs.values import is_any_of, numbers, texts

# Where each column is looked for unless a setting names it; the last ones are SIMBAD's and Gaia's.
_USUAL_NAMES = {
    "id_column": ("name", "object_id", "main_id"),
    "type_column": ("label", "class", "type", "vartype", "var_type", "otype", "best_class_name"),
    "ra_column": ("ra",),
    "dec_column": ("dec",),
}


def crossmatch(catalog: pa.Table, other: pa.Table, settings: CrossmatchSettings) -> pa.Table:
    """The ``match_`` columns, one row for each of the catalog's.

    The match is the nearest row within the radius. Where the object or the whole of ``other``
    has no position, it is the first row with the same id.
    """
    other = _standard_columns(other, settings)
    ra, dec = numbers(catalog, "ra"), numbers(catalog, "dec")
    other_ra, other_dec = _degrees(other, "ra_column", 360), _degrees(other, "dec_column", 90)
    has_positions = bool(np.isfinite(other_ra + other_dec).any())

    row, separation = nearest(ra, dec, other_ra, other_dec, settings.radius_arcsec)
    ids, other_ids = texts(catalog, "object_id"), texts(other, "id_column")
    row_by_id = pc.index_in(ids, other_ids).fill_null(-1).to_numpy()
    is_placed = np.isfinite(ra + dec)
    row = np.where((is_placed & has_positions) | is_any_of(ids, ""), row, row_by_id)

    found = pa.array(row, mask=row < 0)
    match_type = texts(other, "type_column").take(found).fill_null("")
    status = np.select(
        [_disagrees(catalog, match_type, settings), row >= 0, is_placed | (not has_positions)],
        ["disagreeing", "known", "new"],
        default="",
    )
    return pa.table(
        {
            "match_status": pa.array(status, pa.string()),
            "match_id": other_ids.take(found).fill_null(""),
            "match_type": match_type,
            "match_separation": pa.array(separation, mask=np.isnan(separation)),
        }
    )


def _standard_columns(other: pa.Table, settings: CrossmatchSettings) -> pa.Table:
    """The columns that were found, each under the name of its setting."""
    spelling = {name.casefold(): name for name in other.column_names}
    columns = {}
    for setting, usual in _USUAL_NAMES.items():
        chosen = getattr(settings, setting)
        wanted = [chosen.casefold()] if chosen else usual
        if present := [spelling[name] for name in wanted if name in spelling]:
            columns[setting] = other[present[0]]
        elif chosen:
            raise CatalogError(f"crossmatch.{setting}: the table has no column {chosen!r}")
    if "id_column" not in columns and not {"ra_column", "dec_column"} <= set(columns):
        raise CatalogError("crossmatch.table has neither ra and dec nor a column of ids")
    return pa.table(columns)


def _degrees(other: pa.Table, setting: str, limit: float) -> Floats:
    try:
        values = numbers(other, setting)
    except pa.ArrowException:
        raise CatalogError(f"crossmatch.{setting} must hold decimal degrees") from None
    # A placeholder such as -999 would wrap round to a real place on the sky.
    return np.where(np.abs(values) <= limit, values, np.nan)


def _disagrees(catalog: pa.Table, match_type: pa.Array, settings: CrossmatchSettings) -> Mask:
    """Only a type that is mapped to a class, spelled like one or of a known kind can disagree."""
    classes = {name.casefold(): name for name in classes_of(catalog.column_names)}

    def contradicts(name: str, predicted: str) -> bool:
        mapped = (to for pattern, to in settings.types.items() if fnmatchcase(name, pattern))
        expected = settings.types.get(name, next(mapped, classes.get(name.casefold())))
        if expected is not None:
            return bool(name and predicted) and expected not in ("", predicted)
        theirs, ours = kinds_of(name), kinds_of(predicted)
        return bool(theirs and ours) and theirs.isdisjoint(ours)

    types = match_type.dictionary_encode()
    predictions = texts(catalog, "predicted_class").dictionary_encode()
    names, predicted = types.dictionary.to_pylist(), predictions.dictionary.to_pylist()
    table = np.array([contradicts(name, one) for name in names for one in predicted], bool)
    return table[types.indices.to_numpy() * len(predicted) + predictions.indices.to_numpy()]
