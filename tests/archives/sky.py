"""Simulated stars, in the layouts in which the archives deliver real ones."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io import fits

from lightsift.curves import Curves
from lightsift.simulation.injection import inject
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.survey import simulate_survey

FIELD = (298.0, 29.87)
CHEN_TYPES = {"rr_lyrae_ab": "RR", "eclipsing_contact": "EW", "long_period": "SR"}


@cache
def ztf_field():
    """A table of 60 stars within half a degree of `FIELD`, and one of their epochs."""
    curves, truth = simulate_survey(SimulationSettings(objects=260, epochs=80), seed=5)
    chosen = np.flatnonzero(np.isin(truth["kind"], list(CHEN_TYPES)))[:60]
    curves = curves.take(chosen).detections()
    stars = truth.take(chosen).to_pandas()
    offsets = np.random.default_rng(0).uniform(-0.3, 0.3, (len(stars), 2))
    stars[["ra", "dec"]] = (offsets + FIELD).round(5)
    stars["name"] = [f"ZTF18aaaaa{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in stars.index]
    epochs = pd.DataFrame(
        {
            "star": curves.owner,
            "oid": 686_100_000_000_000 + 10**11 * curves.band.astype(int) + curves.owner,
            "mjd": curves.time,
            "mag": curves.value,
            "magerr": curves.error,
            "catflags": 0,
            "fid": curves.band + 1,
            "exptime": 30,
        }
    )
    return stars, epochs.join(stars[["ra", "dec", "name"]], on="star")


def within(table, ra, dec, radius_deg):
    east = (table["ra"].to_numpy() - float(ra)) * np.cos(np.radians(float(dec)))
    return table[np.hypot(east, table["dec"].to_numpy() - float(dec)) <= float(radius_deg)]


def irsa_csv(epochs):
    table = epochs.assign(filtercode=epochs["fid"].map({1: "zg", 2: "zr"}))
    columns = ["oid", "mjd", "mag", "magerr", "catflags", "filtercode", "ra", "dec", "exptime"]
    return table[columns].to_csv(index=False).encode()


def detections(epochs):
    """With the fields that ALeRCE and Fink share."""
    table = epochs.rename(columns={"mag": "magpsf", "magerr": "sigmapsf"}).assign(isdiffpos=1)
    return table[["mjd", "fid", "magpsf", "sigmapsf", "isdiffpos", "ra", "dec"]]


def hats_partition(epochs):
    """A row per ZTF id, in several row groups, with the light curve as a struct of lists."""
    rows = [
        {
            "objectid": oid,
            "filterid": int(curve["fid"].iloc[0]),
            "objra": curve["ra"].iloc[0],
            "objdec": curve["dec"].iloc[0],
            "nepochs": len(curve),
            "lightcurve": {
                "hmjd": curve["mjd"].tolist(),
                **curve[["mag", "magerr", "catflags"]].to_dict("list"),
            },
        }
        for oid, curve in epochs.groupby("oid")
    ]
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=8)
    return buffer.getvalue()


@cache
def kepler_fits(number, quarter):
    """Twelve days of an RR Lyrae star at long cadence."""
    host = Curves.from_arrays(["host"], [1800], 130 + np.arange(1800) / 48.94, 1e5, 10, unit="e/s")
    star = inject(host, ["rr_lyrae_ab"], number)[0]
    epochs = slice(600 * quarter, 600 * (quarter + 1))
    columns = {
        "TIME": host.time[epochs],
        "PDCSAP_FLUX": star.value[epochs],
        "PDCSAP_FLUX_ERR": star.error[epochs],
        "SAP_QUALITY": np.zeros(600, np.int32),
    }
    identity = {"TELESCOP": "Kepler", "OBJECT": f"KIC {number}", "KEPLERID": number}
    place = {"RA_OBJ": 290 + number % 997 / 200, "DEC_OBJ": 44.5, "QUARTER": quarter}
    clock = {"BJDREFI": 2454833, "BJDREFF": 0.0, "TIMESYS": "TDB", "TIMEREF": "SOLARSYSTEM"}
    table = np.rec.fromarrays(columns.values(), names=list(columns))
    buffer = io.BytesIO()
    fits.HDUList(
        [
            fits.PrimaryHDU(header=fits.Header(identity | place)),
            fits.BinTableHDU(table, fits.Header(identity | clock), name="LIGHTCURVE"),
        ]
    ).writeto(buffer)
    return buffer.getvalue()
