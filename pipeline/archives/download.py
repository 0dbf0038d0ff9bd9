"""Fetch what the settings ask for."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq

from lightsift.archives import alerce, fink, hats, irsa, mast
from lightsift.archives.client import Client
from lightsift.archives.errors import ServiceError
from lightsift.archives.plan import Cone, File, Job, Wanted, read_wanted
from lightsift.archives.publish import publish, safe_name
from lightsift.archives.settings import FetchSettings
from lightsift.archives.vizier import fetch_labels
from lightsift.errors import InputError

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]

_LABELS = "labels.parquet"
_SERVICES: dict[str, Callable[[Client, Wanted], list[Job]]] = {
    "irsa": irsa.plan,
    "hats": hats.plan,
    "kepler": mast.plan,
    "k2": mast.plan,
    "tess": mast.plan,
    "alerce": alerce.plan,
    "fink": fink.plan,
}


@dataclass
class Fetched:
    """The files that answer this request, and no others.

    Attributes
    ----------
    empty
        Targets for which the service has no data.
    failed
        Targets for which the service failed and the cache has nothing, with the cause.
    outdated
        How many expired replies were used because they could not be renewed.
    """

    curves: list[Path] = field(default_factory=list)
    labels: Path | None = None
    empty: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    outdated: int = 0


def download(settings: FetchSettings, folder: Path, progress: Progress | None = None) -> Fetched:
    """Bring light curves into ``folder/curves`` and labels into ``folder/labels.parquet``.

    ``progress`` is told the number of targets done and the number known so far. Raises
    `ServiceError` if the labels cannot be had, or if there are failures and no light curve at all.
    """
    wanted = read_wanted(settings)
    field_cone = (Cone(*settings.cone),) if settings.cone else ()
    _check_request(settings, wanted)
    cache = folder / ".cache"
    cache.mkdir(parents=True, exist_ok=True)
    client = Client(settings, cache)
    fetched, files = Fetched(), {}
    with closing(client.transport):
        if settings.labels:
            files[_LABELS] = fetch_labels(client, field_cone + wanted.cones)
            fetched.labels = folder / _LABELS
        if settings.service:
            more = _labelled(files[_LABELS], settings) if settings.only_labelled else field_cone
            jobs = _SERVICES[settings.service](client, Wanted(wanted.ids, more + wanted.cones))
            found = _run(jobs, settings.connections, fetched, progress)
            curves = {f"curves/{safe_name(file.name)}": file.path for file in found}
            fetched.curves = [folder / name for name in sorted(curves)]
            files |= curves
    if fetched.failed and not fetched.curves:
        target, cause = next(iter(fetched.failed.items()))
        raise ServiceError(f"nothing could be fetched; {target}: {cause}")
    if client.outdated:
        fetched.outdated = len(client.outdated)
        logger.warning("Using %d expired replies: %s", fetched.outdated, client.outdated[0])
    publish(files, folder, cache / "published.json")
    return fetched


def _check_request(settings: FetchSettings, wanted: Wanted) -> None:
    if not (settings.service or settings.labels):
        raise InputError(f"fetch.service is not set: choose from {', '.join(_SERVICES)}")
    if not (wanted.ids or wanted.cones or settings.cone):
        raise InputError("fetch: no targets; set fetch.ids, positions, targets or cone")
    if settings.labels and not (wanted.cones or settings.cone):
        raise InputError("fetch.labels are found by position: set fetch.cone or fetch.positions")
    if settings.only_labelled and not (settings.labels and settings.cone):
        raise InputError("fetch.only_labelled needs fetch.labels and fetch.cone")


def _labelled(labels: Path, settings: FetchSettings) -> tuple[Cone, ...]:
    stars = pq.read_table(labels, columns=["ra", "dec"]).to_pylist()
    return tuple(Cone(star["ra"], star["dec"], settings.radius_arcsec / 3600) for star in stars)


def _run(
    jobs: list[Job], connections: int, fetched: Fetched, progress: Progress | None
) -> list[File]:
    """Run the jobs, then those that they find, each once. Note the empty and the failed."""
    files: list[File] = []
    seen: set[str] = set()
    done = 0
    pool = ThreadPoolExecutor(connections)
    try:
        while wave := {job.name: job for job in jobs if job.name not in seen}:
            seen |= set(wave)
            jobs = []
            for name, outcome in zip(wave, pool.map(_attempt, wave.values()), strict=True):
                if isinstance(outcome, ServiceError):
                    fetched.failed[name] = str(outcome)
                elif not outcome:
                    fetched.empty.append(name)
                else:
                    files += [item for item in outcome if isinstance(item, File)]
                    jobs += [item for item in outcome if isinstance(item, Job)]
                done += 1
                if progress:
                    progress(done, len(seen) + len(jobs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # an interrupt must not wait for the queue
    return files


def _attempt(job: Job) -> Sequence[Job | File] | ServiceError:
    try:
        return job.run()
    except ServiceError as error:
        return error
