"""What a run did, as the manifest and the report tell it."""

import platform
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import lightsift
from lightsift.tasks.fingerprints import code_version
from lightsift.tasks.job import Job
from lightsift.tasks.step import Step

_LIBRARIES = ("numpy", "numba", "pyarrow", "astropy", "keras", "onnxruntime", "luigi")


def summarise(job: Job, steps: Sequence[Step]) -> dict[str, Any]:
    receipts = {step.name: step.receipt for step in steps}
    facts = [receipt.facts for receipt in receipts.values()]
    versions = {"lightsift": lightsift.__version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
        "code": code_version(),
        "counts": {name: n for fact in facts for name, n in fact.get("counts", {}).items()},
        "problems": {name: why for fact in facts for name, why in fact.get("problems", {}).items()},
        "stages": {
            name: {
                "ran": receipt.run == job.token,
                "seconds": receipt.seconds,
                **{key: fact for key, fact in receipt.facts.items() if _is_a_stage_detail(key)},
            }
            for name, receipt in receipts.items()
        },
    }


def _is_a_stage_detail(key: str) -> bool:
    return not key.startswith("_") and key not in {"counts", "problems"}
