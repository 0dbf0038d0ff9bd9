"""Inputs that the user names, such as a redshift or a parallax."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.curves import Floats
from lightsift.errors import InputError
from lightsift.features.glossary import EXTRA_PREFIX
from lightsift.features.pooled import Numbers


def extra_numbers(extras: pa.Table | None, names: Sequence[str], n_objects: int) -> Numbers:
    """Each named column as numbers, NaN where it is empty or was not given at all."""
    given = extras.column_names if extras is not None else []
    return {
        EXTRA_PREFIX + name: _as_numbers(extras, name)
        if name in given
        else np.full(n_objects, np.nan)
        for name in names
    }


def _as_numbers(extras: pa.Table, name: str) -> Floats:
    column = extras[name]
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.equal(column, ""), None, column)
    try:
        return column.cast(pa.float64(), safe=False).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"features.extra: column {name!r} must hold numbers ({error})") from error
