"""Everything that decides a curve's features, and how that is chosen from a set of objects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from lightsift.config import Config
from lightsift.curves import MAGNITUDE, MICROJANSKY, OK, Curves
from lightsift.errors import InputError
from lightsift.features import glossary, transient
from lightsift.features.increments import INCREMENT_NAMES
from lightsift.features.settings import View
from lightsift.periods.settings import PeriodSettings
from lightsift.preprocess.settings import DetrendSettings, ResampleSettings, StabiliseSettings
from lightsift.processes.settings import ProcessSettings
from lightsift.readers.words import split_words

_MOST_BANDS = 8
_LEAST_SHARE_IN_BAND = 0.02
_LEAST_SHARE_WITH_LIMITS = 0.2


class FeatureSpec(BaseModel, frozen=True, extra="forbid"):
    """Kept in the bundle, so that a model sees every later curve as it saw those it learned from.

    Attributes
    ----------
    bands
        From blue to red. With none, any band is taken, whatever its name.
    unit
        That of the training set. A curve in another has no mean magnitude.
    linear
        Whether fluxes stay linear, as for series that are not light.
    """

    views: tuple[View, ...]
    summary_names: tuple[str, ...]
    bands: tuple[str, ...]
    unit: str
    linear: bool
    extra: tuple[str, ...]
    grid_steps: int
    increment_steps: int
    periods: PeriodSettings
    resample: ResampleSettings
    detrend: DetrendSettings
    stabilise: StabiliseSettings
    process: ProcessSettings | None

    @property
    def is_for_transients(self) -> bool:
        return "peak" in self.views and "fold" not in self.views


def default_spec(objects: pa.Table, config: Config, is_periodic: bool | None = None) -> FeatureSpec:
    """Suit the features to the rows of an `objects_table`.

    ``is_periodic`` says whether periods can help. Unless it is given they are taken to, except
    where most objects are more often missed than detected, as transients are.
    """
    objects = objects.filter(pc.equal(objects["status"], OK))
    settings = config.features
    if is_periodic is None:
        is_periodic = _share(objects["n_limits"].to_numpy() > objects["n_obs"].to_numpy() / 3) < 0.5
    has_periods = is_periodic and (config.periods.search or config.periods.known is not None)
    views = _choose_views(objects, has_periods) if settings.views is None else settings.views
    bands = () if settings.any_band else _common_bands(objects)
    unit = scale_of(next(iter(_commonest(objects["unit"])), MAGNITUDE))
    process = config.process if settings.process else None

    names = _summary_names(views, bands, settings.extra, process)
    if unknown := sorted(set(settings.omit) - set(names)):
        raise InputError(f"features.omit names {unknown[0]!r}, which is not a summary number here")
    omitted = {*settings.omit, *(["mean_magnitude"] if settings.any_band else [])}
    # The network is to see a trend, unless the user asks for it to be removed.
    detrend = config.detrend if config.detrend.method != "auto" else DetrendSettings(method="none")
    search = config.periods.search and "fold" in views
    return FeatureSpec(
        views=tuple(sorted(set(views))),
        summary_names=tuple(name for name in names if name not in omitted),
        bands=bands,
        unit=unit,
        linear=unit == "" and not _common_bands(objects),
        extra=settings.extra,
        grid_steps=settings.grid_steps,
        increment_steps=settings.increment_steps,
        periods=config.periods.model_copy(update={"search": search, "known": None}),
        resample=config.resample,
        detrend=detrend,
        stabilise=config.stabilise,
        process=process,
    )


def scale_of(unit: str) -> str:
    """Magnitudes and microjansky are one scale."""
    return MAGNITUDE if unit == MICROJANSKY else unit


def _choose_views(objects: pa.Table, has_periods: bool) -> tuple[View, ...]:
    if _is_evenly_sampled(objects):
        return ("increments", "fold") if has_periods else ("increments",)
    has_limits = _share(objects["n_limits"].to_numpy() > 0) > _LEAST_SHARE_WITH_LIMITS
    if has_periods:
        return ("fold", "grid", "peak") if has_limits else ("fold", "grid")
    return ("peak",) if has_limits else ("grid", "peak")


def _is_evenly_sampled(objects: pa.Table) -> bool:
    """Whether most objects have one and the same mean step, as only gapless series do."""
    span = pc.subtract(objects["last_time"], objects["first_time"]).to_numpy()
    step = span / np.maximum(objects["n_obs"].to_numpy() - 1, 1)
    is_usual = np.isclose(step, np.median(step) if len(step) else 0, rtol=1e-4, atol=0)
    return _share(is_usual) > 0.8 and not _common_bands(objects)


def _common_bands(objects: pa.Table) -> tuple[str, ...]:
    from lightsift.simulation.population import band_wavelengths_nm

    counts = _commonest(split_words(objects["bands"])[0])
    common = [name for name in counts if counts[name] >= _LEAST_SHARE_IN_BAND * len(objects)]
    names = sorted(common[:_MOST_BANDS])
    if not any(names):
        return ()
    return tuple(names[i] for i in np.argsort(band_wavelengths_nm(names), kind="stable"))


def _summary_names(
    views: Sequence[View],
    bands: Sequence[str],
    extra: Sequence[str],
    process: ProcessSettings | None,
) -> list[str]:
    names = [*glossary.OBSERVING, *glossary.VARIABILITY, *glossary.of_bands(bands)]
    if "fold" in views:
        names += glossary.PERIODIC
    if "grid" in views:
        names += glossary.GRIDDED
    if "peak" in views:
        names += transient.summary_names(bands or ("",))
    if "increments" in views:
        names += INCREMENT_NAMES
    if process is not None:
        from lightsift.processes.fit import fit_processes

        fitted = fit_processes(Curves.concat([]), process).schema
        names += [column.name for column in fitted if not pa.types.is_string(column.type)]
    return list(dict.fromkeys(names + [glossary.EXTRA_PREFIX + name for name in extra]))


def _commonest(text: pa.Array | pa.ChunkedArray) -> dict[str, int]:
    """How often each text occurs, the commonest first."""
    return dict(Counter(sorted(text.to_pylist())).most_common())


def _share(is_marked: np.ndarray) -> float:
    return np.count_nonzero(is_marked) / max(len(is_marked), 1)
