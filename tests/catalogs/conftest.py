import numpy as np
import pyarrow as pa
import pytest

from lightsift.catalogs.writer import write_table


@pytest.fixture
def awkward():
    """A catalog with the text and the missing values that formats get wrong."""
    return pa.table(
        {
            "object_id": ["170587115523932323", "170587115523932324", "007", "NA", "=1+1", "#<&>"],
            "ra": [0.0, 359.99999999, 1 / 3, 180.0, 45.0, 300.0],
            "dec": [-90.0, 0.1, 89.9, -1e-9, 30.0, -45.0],
            "status": ["ok"] * 5 + ["too_few_points"],
            "unit": ["uJy"] * 5 + ["mag"],
            "n_obs": [10, 0, 123456, None, 7, 1],
            "period": [0.1 + 0.2, None, 1e-300, 1234.5678901234567, 2.0, None],
            "predicted_class": ["SN Ia", "a/b", 'say "x", y', "<script>", "SN Ia", ""],
            "prob_SN Ia": pa.array([0.1, 0.25, 1, 0, 0.7, None], pa.float32()),
            "out_of_domain": [True, False, False, True, False, False],
            "mean_g": [-3.5, 1e9, None, 2.0, 3.0, None],
            "flags": [""] * 6,
            "redshift": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
        }
    )


@pytest.fixture
def store(tmp_path):
    def write(table):
        path = tmp_path / "catalog.parquet"
        write_table(path, [table[:2], table[2:]])
        return path

    return write


@pytest.fixture
def assert_same_values():
    def check(read, table):
        """Astropy's columns against Arrow's: masked stands for null, or for empty text."""
        assert len(read) == len(table)
        assert len(read.colnames) == table.num_columns
        for column, name in zip(read.itercols(), table.column_names, strict=True):
            expected = table[name].to_numpy()
            values, is_missing = np.asarray(column), np.ma.getmaskarray(column)
            if expected.dtype == object:
                assert list(np.where(is_missing, "", values.astype(str))) == list(expected), name
            else:
                values = np.where(is_missing, np.nan, values).astype(expected.dtype)
                np.testing.assert_array_equal(values, expected, name)

    return check
