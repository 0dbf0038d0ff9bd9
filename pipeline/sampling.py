"""A sample of objects that depends on their ids alone."""

import numpy as np
import pyarrow as pa
from pandas.util import hash_array

from lightsift.curves import OK, Indices


def sample_positions(objects: pa.Table, size: int) -> Indices:
    """Up to ``size`` usable objects, in order, drawn by a hash of their ids."""
    usable = np.flatnonzero(objects["status"].to_numpy() == OK)
    lots = hash_array(objects["object_id"].take(usable).to_numpy(), categorize=False)
    return np.sort(usable[np.argsort(lots)[:size]])
