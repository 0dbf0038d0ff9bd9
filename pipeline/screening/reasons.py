"""Why an object scores as it does, in plain words."""

from collections.abc import Sequence

import numpy as np

from lightsift.features.glossary import meaning
from lightsift.models.outliers.evidence import SCORERS, Evidence, Findings
from lightsift.models.outliers.panel import leader

ORDINARY = "nothing unusual"
ALONE = "too few objects to compare with"

_ORDINARY_P = 0.2
_NOTABLE_RARITY = 2.0
_NUMBERS_NAMED = 3
_NOTABLE_SHARE = 0.5  # of the largest contrast


def explain(findings: Findings, evidence: Evidence, names: Sequence[str]) -> list[str]:
    """One phrase for each scorer that is alarmed, the leading one first.

    ``names`` are those of the summary numbers.
    """
    reasons = np.full(len(evidence), ORDINARY, object)
    is_alone = findings.neighbours[:, 0] == ""
    reasons[is_alone] = ALONE
    leaders = leader(findings.rarities)
    for row in np.flatnonzero(~is_alone & ~(findings.p_value > _ORDINARY_P)):
        numbers = _odd_numbers(findings, evidence, row, names)
        phrases = {
            "distance": numbers,
            "range": _out_of_range(findings, evidence, row, names),
            "isolation": numbers,
            "embedding": "far from every class that the network knows",
            "doubt": "fits no one class well",
            "reconstruction": _odd_shape(is_folded=evidence.shapes[row, 0, 2] > 0),
            "recent": _odd_lately(evidence.recent[row]),
        }
        alarmed = [leaders[row], *np.flatnonzero(findings.rarities[row] >= _NOTABLE_RARITY)]
        reasons[row] = "; ".join(dict.fromkeys(phrases[SCORERS[scorer]] for scorer in alarmed))
    return reasons.tolist()


def _odd_numbers(findings: Findings, evidence: Evidence, row: int, names: Sequence[str]) -> str:
    size = np.abs(findings.contrast[row])
    excess = evidence.summary[row] - findings.expected[row]
    named = [
        _compared(names[number], float(excess[number]))
        for number in np.argsort(-size, kind="stable")[:_NUMBERS_NAMED]
        if size[number] > _NOTABLE_SHARE * size.max()
    ]
    unlike = f"unlike the nearest {findings.neighbour_labels[row, 0] or 'objects'}"
    return f"{unlike}: {', '.join(named)}" if named else unlike


def _out_of_range(findings: Findings, evidence: Evidence, row: int, names: Sequence[str]) -> str:
    number = findings.extreme[row]
    side = "high" if evidence.summary[row, number] > findings.expected[row, number] else "low"
    phrase = f"unusually {side} {meaning(names[number])}"
    has_class = not np.isnan(findings.rarities[row, SCORERS.index("doubt")])
    return f"{phrase} for {findings.neighbour_labels[row, 0]}" if has_class else phrase


def _compared(name: str, excess: float) -> str:
    """
    >>> _compared("log_period", 0.3), _compared("log_period", -2), _compared("kurtosis", -2)
    ('period 2.0 times higher', 'period 100 times lower', 'low weight of extreme points')
    """
    side = "high" if excess > 0 else "low"
    if not name.startswith("log_") or not 0.05 < abs(excess) < 6:
        return f"{side} {meaning(name)}"
    factor = 10 ** abs(excess)
    return f"{meaning(name)} {factor:.{int(factor < 10)}f} times {side}er"


def _odd_shape(is_folded: bool) -> str:
    return f"unfamiliar shape of the {'cycle' if is_folded else 'curve'}"


def _odd_lately(surprise: float) -> str:
    change = "brighter" if surprise > 0 else "fainter"
    return f"{change} in the newest epochs, by {abs(surprise):.1f} times its usual swing"
