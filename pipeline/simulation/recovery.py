"""Completeness: inject sources into the user's own cadences, classify them, count what is found."""

import difflib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lightsift.catalogs.kinds import kinds_of
from lightsift.curves import OK, Curves
from lightsift.errors import InputError
from lightsift.preprocess.clean import clean
from lightsift.simulation.injection import inject
from lightsift.simulation.settings import CompletenessSettings
from lightsift.simulation.sources import CLASSES, ODDITIES, SOURCES
from lightsift.simulation.tally import Completeness, tally

if TYPE_CHECKING:
    from lightsift.config import Config

logger = logging.getLogger(__name__)

_EPOCHS_PER_BATCH = 1_000_000
_OUTLIER_P = 0.01


def measure_completeness(
    curves: Curves, classify: Callable[[Curves], pa.Table], classes: Sequence[str], config: "Config"
) -> Completeness:
    """Draw hosts from ``curves`` and see what ``classify`` makes of the sources put in their place.

    ``classify`` returns a catalog row for each curve; ``classes`` are those that it can predict.
    """
    settings = config.completeness
    targets = class_targets(classes, settings)
    if untested := sorted(set(classes).difference(*targets.values())):
        logger.warning("No source stands for %s: see completeness.classes", ", ".join(untested))
    if not curves.is_ok.any():
        raise InputError("completeness: the input has no usable light curve to inject into")
    outcomes = []
    for kind, accepted in targets.items():
        if accepted and accepted != [kind]:
            logger.info("A simulated %s is recovered as %s", kind, " or ".join(accepted))
        for injected, truth in _injections(curves, kind, config):
            outcomes.append(_judge(truth, classify(injected), accepted, settings.period_tolerance))
    injections = pa.concat_tables(outcomes)
    return Completeness(injections, tally(injections, settings.bins))


def class_targets(classes: Sequence[str], settings: CompletenessSettings) -> dict[str, list[str]]:
    """Each kind to inject, with the model's classes that recover it: none for an oddity.

    >>> class_targets(["cepheid_type_2", "RRab", "ZZ"], CompletenessSettings())
    {'rr_lyrae_ab': ['RRab'], 'cepheid': ['cepheid_type_2']}
    """
    if settings.classes:
        targets = _checked(settings.classes, classes)
    else:
        targets = {kind: names for kind in CLASSES if (names := _narrowest(classes, kind))}
    if settings.oddities:
        targets |= {kind: [] for kind in ODDITIES if kind not in targets}
    if not targets:
        raise InputError(
            f"completeness.classes: say which of the model's classes ({', '.join(classes)}) stands "
            f"for which simulated one ({', '.join(CLASSES)}), as in "
            "--set completeness.classes.rr_lyrae_ab=RRab"
        )
    return targets


def _narrowest(classes: Sequence[str], kind: str) -> list[str]:
    """Where a model has both RR and RRc, only RRc recovers an overtone pulsator."""
    breadth = {name: len(kinds) for name in classes if kind in (kinds := kinds_of(name))}
    return [name for name in breadth if breadth[name] == min(breadth.values())]


def _checked(given: Mapping[str, str | list[str]], classes: Sequence[str]) -> dict[str, list[str]]:
    targets = {kind: [names] if isinstance(names, str) else names for kind, names in given.items()}
    for kind, names in targets.items():
        if kind not in SOURCES:
            nearest = difflib.get_close_matches(kind, SOURCES, 1) or SOURCES
            raise InputError(
                f"completeness.classes: {kind!r} is not simulated; try {', '.join(nearest)}"
            )
        if not names or not set(names) <= set(classes):
            raise InputError(
                f"completeness.classes.{kind}: {given[kind]!r} is not among the model's classes, "
                f"{', '.join(classes)}"
            )
    return targets


def _injections(curves: Curves, kind: str, config: "Config") -> Iterator[tuple[Curves, pa.Table]]:
    """Seeded by kind, so that one class's result does not depend on which others are injected."""
    settings = config.completeness
    seed = [config.seed, *kind.encode()]
    usable = np.random.default_rng(seed).permutation(np.flatnonzero(curves.is_ok))
    chosen = np.resize(usable, settings.per_class)
    size = max(1, _EPOCHS_PER_BATCH // int(curves.lengths[chosen].max()))
    for first in range(0, len(chosen), size):
        hosts = curves.take(chosen[first : first + size])
        # These sort as they are numbered, so cleaning keeps their order.
        names = [f"injected-{kind}-{first + row:07d}" for row in range(len(hosts))]
        renamed = hosts.with_objects(object_id=names, member_ids=names, n_dropped=0)
        sources, truth = inject(renamed, [kind] * len(hosts), [*seed, first], noise=settings.noise)
        truth = truth.append_column("host_id", hosts.object_ids)
        truth = truth.append_column("n_epochs", pa.array(hosts.lengths))
        sources = replace(sources, member=np.zeros_like(sources.member))
        yield clean(sources, sources.object_ids, config.ingest), truth


def _judge(truth: pa.Table, found: pa.Table, accepted: list[str], tolerance: float) -> pa.Table:
    if accepted:
        is_right = pc.is_in(found["predicted_class"], pa.array(accepted))
    else:
        is_right = pc.less_equal(found["outlier_p"], _OUTLIER_P)
    is_recovered = pc.and_(pc.equal(found["status"], OK), is_right.fill_null(False))
    true_period = truth["period"].to_numpy()
    period_error = np.abs(found["period"].to_numpy() / true_period - 1)
    return pa.table(
        {
            **{name: truth[name] for name in ("object_id", "host_id", "kind", "n_epochs")},
            **{f"true_{name}": truth[name] for name in ("period", "amplitude", "magnitude")},
            **{
                name: found[name] for name in ("status", "predicted_class", "probability", "period")
            },
            "recovered": is_recovered,
            "period_recovered": period_error <= tolerance,
        }
    )
