"""Why an object scores as it does, in plain words."""

from collections.abc import Mapping, Sequence

import numpy as np

from lightsift.features.glossary import PERIODIC, meaning
from lightsift.models.outliers.evidence import SCORERS, Evidence, Findings
from lightsift.models.outliers.panel import leader

ORDINARY = "nothing unusual"
ALONE = "too few objects to compare with"

_ORDINARY_P = 0.2
_NOTABLE_RARITY = 2.0
_NUMBERS_NAMED = 3
_NOTABLE_SHARE = 0.5  # of the largest contrast
_DISTANCE, _DOUBT = SCORERS.index("distance"), SCORERS.index("doubt")


def explain(findings: Findings, evidence: Evidence, names: Sequence[str]) -> list[str]:
    """One phrase for each scorer that is alarmed, the leading one first.

    ``names`` are those of the summary numbers.
    """
    reasons = np.full(len(evidence), ORDINARY, object)
    is_alone = findings.neighbours[:, 0] == ""
    reasons[is_alone] = ALONE
    leaders = leader(findings.rarities)
    is_of_cycle = np.isin(names, list(PERIODIC.keys() - {"significance"}))
    for row in np.flatnonzero(~is_alone & ~(findings.p_value > _ORDINARY_P)).tolist():
        is_folded = evidence.shapes[row, 0, 2] > 0
        # What has no period is not told of its cycle.
        size = np.abs(findings.contrast[row]) * (is_folded | ~is_of_cycle)
        named = np.argsort(-size, kind="stable")[:_NUMBERS_NAMED]
        named = named[size[named] > _NOTABLE_SHARE * size.max()]
        excess = evidence.summary[row] - findings.expected[row]
        kind, extreme = findings.neighbour_labels[row, 0], findings.extreme[row]
        is_alarmed = findings.rarities[row] >= _NOTABLE_RARITY
        is_alarmed[leaders[row]] = True

        numbers = out_of_range = _odd_numbers(kind, {names[n]: float(excess[n]) for n in named})
        if size[extreme] and not (extreme in named and is_alarmed[_DISTANCE]):
            has_class = not np.isnan(findings.rarities[row, _DOUBT])
            out_of_range = _out_of_range(kind if has_class else "", names[extreme], excess[extreme])
        phrases = {
            "distance": numbers,
            "range": out_of_range,
            "isolation": numbers,
            "embedding": "far from every class that the network knows",
            "doubt": "fits no one class well",
            "reconstruction": f"unfamiliar shape of the {'cycle' if is_folded else 'curve'}",
            "recent": _odd_lately(evidence.recent[row]),
        }
        alarmed = [leaders[row], *np.flatnonzero(is_alarmed)]
        reasons[row] = "; ".join(dict.fromkeys(phrases[SCORERS[scorer]] for scorer in alarmed))
    return reasons.tolist()


def _odd_numbers(kind: str, excesses: Mapping[str, float]) -> str:
    unlike = f"unlike the nearest {kind or 'objects'}"
    named = ", ".join(_compared(name, excess) for name, excess in excesses.items())
    return f"{unlike}: {named}" if named else unlike


def _out_of_range(kind: str, name: str, excess: float) -> str:
    phrase = f"unusually {'high' if excess > 0 else 'low'} {meaning(name)}"
    return f"{phrase} for {kind}" if kind else phrase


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


def _odd_lately(surprise: float) -> str:
    change = "brighter" if surprise > 0 else "fainter"
    return f"{change} in the newest epochs, by {abs(surprise):.1f} times its usual swing"
