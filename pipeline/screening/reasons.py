"""Why an object scores as it does, in plain words."""

from collections.abc import Sequence

import numpy as np

from lightsift.features.glossary import meaning
from lightsift.models.outliers.evidence import SCORERS, Evidence, Findings

ORDINARY = "nothing unusual"
ALONE = "too few objects to compare with"

_ORDINARY_P = 0.2
_NOTABLE_RARITY = 2.0
_NUMBERS_NAMED = 3
_NOTABLE_SHARE = 0.6  # of the largest contrast


def explain(
    findings: Findings, evidence: Evidence, names: Sequence[str], nearest_class: Sequence[str]
) -> list[str]:
    """One phrase for each scorer that is alarmed, the leading one first.

    ``names`` are those of the summary numbers.
    """
    reasons = np.full(len(evidence), ORDINARY, object)
    is_alone = findings.neighbours[:, 1] < 0
    reasons[is_alone] = ALONE
    meanings = [meaning(name) for name in names]
    for row in np.flatnonzero(~is_alone & ~(findings.p_value > _ORDINARY_P)):
        numbers = _odd_numbers(findings.contrast[row], meanings, nearest_class[row])
        phrases = {
            "distance": numbers,
            "isolation": numbers,
            "reconstruction": _odd_shape(is_folded=evidence.shapes[row, 0, 2] > 0),
            "recent": _odd_lately(evidence.recent[row]),
        }
        alarmed = [findings.leader[row], *np.flatnonzero(findings.rarities[row] >= _NOTABLE_RARITY)]
        reasons[row] = "; ".join(dict.fromkeys(phrases[SCORERS[scorer]] for scorer in alarmed))
    return reasons.tolist()


def _odd_numbers(contrast: np.ndarray, meanings: Sequence[str], nearest_class: str) -> str:
    size = np.abs(contrast)
    named = [
        f"{'high' if contrast[number] > 0 else 'low'} {meanings[number]}"
        for number in np.argsort(-size, kind="stable")[:_NUMBERS_NAMED]
        if size[number] >= _NOTABLE_SHARE * size.max()
    ]
    return f"unlike the nearest {nearest_class or 'objects'}: {', '.join(named)}"


def _odd_shape(is_folded: bool) -> str:
    return f"unfamiliar shape of the {'cycle' if is_folded else 'curve'}"


def _odd_lately(surprise: float) -> str:
    change = "brighter" if surprise > 0 else "fainter"
    return f"{change} in the newest epochs, by {abs(surprise):.1f} times its usual swing"
