"""Verdicts as labels for the next training."""

import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lightsift.screening.shortlist import ARTEFACT, read_feedback

logger = logging.getLogger(__name__)


def relabel(objects: pa.Table, labels: pa.Table, feedback: Path | None) -> pa.Table:
    """``labels``, aligned with ``objects``, after the verdicts in the file ``feedback``.

    A verdict's label replaces the object's own, and an artefact loses its label.
    """
    if feedback is None:
        return labels
    verdicts = read_feedback(feedback)
    verdicts = verdicts.take(pc.index_in(objects["object_id"], verdicts["object_id"]))
    given = verdicts["label"].fill_null("")
    label = pc.if_else(pc.equal(given, ""), labels["label"], given)
    label = pc.if_else(pc.equal(verdicts["verdict"].fill_null(""), ARTEFACT), "", label)
    n_changed = pc.sum(pc.not_equal(label, labels["label"]), min_count=0).as_py()
    logger.info("The verdicts change %d labels", n_changed)
    return labels.set_column(labels.column_names.index("label"), "label", label)
