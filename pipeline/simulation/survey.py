"""A seeded, simulated survey like ZTF: the default data."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lightsift.curves import Curves
from lightsift.simulation.cadence import BANDS, clear_nights, visit_field
from lightsift.simulation.photometry import (
    LIMIT_SIGMAS,
    Noise,
    imperfect_deviates,
    report_magnitudes,
    to_flux,
)
from lightsift.simulation.population import draw_population
from lightsift.simulation.settings import SimulationSettings
from lightsift.simulation.sources import CLASSES, ODDITIES, SOURCES

SURVEY = "simulated ZTF-like"
_EPOCHS_PER_BATCH = 400_000
_OBJECTS_PER_FIELD = 50
_FIELD_HALF_WIDTH_DEG = 3.0
_DYNAMIC_RANGE_MAG = 7.5


def simulate_survey(settings: SimulationSettings, seed: int) -> tuple[Curves, pa.Table]:
    """Clean curves, sorted by id, and the truth about them.

    The truth has ``object_id``, ``label`` (empty for an oddity), ``kind``, ``period``,
    ``amplitude``, ``magnitude``, ``ra`` and ``dec``.

    >>> curves, truth = simulate_survey(SimulationSettings(objects=3), seed=0)
    >>> truth["object_id"].to_pylist(), curves.bands
    (['sim000000000', 'sim000000001', 'sim000000002'], ('g', 'r'))
    """
    curves, truths = zip(*simulate_batches(settings, seed), strict=True)
    return Curves.concat(curves), pa.concat_tables(truths).combine_chunks()


def write_survey(folder: Path, settings: SimulationSettings, seed: int) -> tuple[Path, Path]:
    """Write the observations and the labels, a batch at a time, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "observations.parquet", folder / "labels.parquet"
    drafts = [path.with_name(f".{path.name}.part") for path in paths]
    batches = ((_long_table(curves), truth) for curves, truth in simulate_batches(settings, seed))
    observations, truth = next(batches)
    text_columns = ["object_id", "survey", "band"]
    with (
        pq.ParquetWriter(drafts[0], observations.schema, use_dictionary=text_columns) as epochs,
        pq.ParquetWriter(drafts[1], truth.schema) as labels,
    ):
        epochs.write_table(observations)
        labels.write_table(truth)
        for observations, truth in batches:
            epochs.write_table(observations)
            labels.write_table(truth)
    for draft, path in zip(drafts, paths, strict=True):
        draft.replace(path)
    return paths


def simulate_batches(settings: SimulationSettings, seed: int) -> Iterator[tuple[Curves, pa.Table]]:
    """The survey of `simulate_survey`, in pieces of bounded size."""
    rng = np.random.default_rng(seed)
    nights = clear_nights(settings, rng)
    size = _EPOCHS_PER_BATCH // settings.epochs
    for first in range(0, settings.objects, size):
        numbers = range(first, min(first + size, settings.objects))
        yield _observe([f"sim{number:09d}" for number in numbers], nights, settings, rng)


def _observe(
    object_ids: list[str],
    nights: np.ndarray,
    settings: SimulationSettings,
    rng: np.random.Generator,
) -> tuple[Curves, pa.Table]:
    count = len(object_ids)
    field = np.arange(count) // _OBJECTS_PER_FIELD
    field_ra = rng.uniform(0, 360, field[-1] + 1)
    field_dec = np.degrees(np.arcsin(rng.uniform(-0.4, 0.95, len(field_ra))))
    visits = [visit_field(ra, nights, settings, rng) for ra in field_ra]
    depths = Curves.from_arrays(
        [""] * len(visits),
        [len(visit.time) for visit in visits],
        np.concatenate([visit.time for visit in visits]),
        np.concatenate([visit.depth_mag for visit in visits]),
        np.nan,
        band=np.concatenate([visit.band for visit in visits]),
        bands=BANDS,
        survey=SURVEY,
    ).take(field)
    depths = depths.with_objects(object_id=object_ids, member_ids=object_ids)

    kinds = _draw_kinds(count, settings.oddity_fraction, rng)
    population = draw_population(depths, kinds, rng)
    headroom = np.array([SOURCES[kind].headroom_mag for kind in kinds])
    # Faint stars outnumber bright ones.
    above_limit = rng.triangular(headroom, headroom, _DYNAMIC_RANGE_MAG)
    magnitude = settings.limit_mag - above_limit

    owner = depths.owner
    noise = Noise(sky=to_flux(depths.value) / LIMIT_SIGMAS)
    flux = to_flux(magnitude[owner] + population.colour_term + population.variation)
    flux += noise.error(flux) * imperfect_deviates(rng, owner, count)
    is_limit = flux < LIMIT_SIGMAS * noise.sky
    value, error = report_magnitudes(flux, noise, is_limit)

    offset_ra, offset_dec = rng.uniform(-_FIELD_HALF_WIDTH_DEG, _FIELD_HALF_WIDTH_DEG, (2, count))
    truth = (
        population.truth.append_column("magnitude", pa.array(magnitude))
        .append_column("ra", pa.array((field_ra[field] + offset_ra) % 360))
        .append_column("dec", pa.array(field_dec[field] + offset_dec))
    )
    return replace(depths, value=value, error=error, is_limit=is_limit), truth


def _draw_kinds(count: int, oddity_fraction: float, rng: np.random.Generator) -> list[str]:
    shares = np.array([source.share for source in CLASSES.values()])
    ordinary = rng.choice(list(CLASSES), count, p=shares / shares.sum())
    odd = rng.choice(list(ODDITIES), count)
    return np.where(rng.random(count) < oddity_fraction, odd, ordinary).tolist()


def _long_table(curves: Curves) -> pa.Table:
    # Positions stay in the labels: here they would have the times corrected a second time.
    owner = curves.owner.astype(np.int32)
    return pa.table(
        {
            "object_id": pa.DictionaryArray.from_arrays(owner, curves.object_ids.combine_chunks()),
            "survey": pa.DictionaryArray.from_arrays(np.zeros_like(owner), [SURVEY]),
            "time": curves.time,
            "band": pa.DictionaryArray.from_arrays(curves.band.astype(np.int32), curves.bands),
            "mag": curves.value,
            "mag_err": pa.array(curves.error, mask=curves.is_limit),
            "is_limit": curves.is_limit,
        }
    )
