"""The scorers for curves of one range of lengths, and how their verdicts become one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lightsift.models.inputs import Array
from lightsift.models.outliers.clusters import Clusters, doubt
from lightsift.models.outliers.conformal import Conformal
from lightsift.models.outliers.evidence import SCORERS, Evidence, Findings
from lightsift.models.outliers.isolation import Forest
from lightsift.models.outliers.neighbours import Atlas, Nearest
from lightsift.models.outliers.ranks import Ranks

# For each scorer: its weight in the consensus, and the handicap with which it can speak alone.
_VOICES = {
    "distance": (0.35, 0.0),
    "range": (0.25, 0.1),
    "embedding": (0.05, 2.0),
    "doubt": (0.25, np.inf),
    "reconstruction": (0.05, 2.0),
    "isolation": (0.05, 1.5),
    "recent": (0.0, 0.7),
}
_WEIGHTS, _HANDICAPS = np.array([_VOICES[name] for name in SCORERS]).T
_NEIGHBOURS_LISTED = 3
_USUAL_QUANTILE = 0.99


@dataclass(frozen=True)
class Panel:
    """The autoencoder is shared by all panels, so its errors are given as ``reconstruction``.

    ``usual_surprise`` has a number for each class of the atlas: to brighten all of a sudden is
    nothing new for a supernova.
    """

    atlas: Atlas
    clusters: Clusters
    forest: Forest
    usual_surprise: Array
    ranks: Ranks
    conformal: Conformal

    @classmethod
    def fit(
        cls,
        reference: Evidence,
        atlas: Atlas,
        calibration: Evidence,
        reconstruction: Array,
        labels: Array,
        seed: int,
    ) -> Panel:
        """``atlas`` and ``labels`` are those of ``reference``."""
        clusters = Clusters.fit(reference.embedding, labels)
        nearest = _nearest(atlas, clusters, reference)
        surprises = (reference.recent[nearest.group == n] for n in range(atlas.n_classes))
        panel = cls(
            atlas,
            clusters,
            Forest.fit(nearest.offsets, seed),
            np.array([np.quantile(np.r_[1, abs(x)].clip(1), _USUAL_QUANTILE) for x in surprises]),
            Ranks.fit(np.zeros((0, len(SCORERS)))),
            Conformal.fit(np.zeros(0), np.zeros((0, 2))),
        )
        raw = panel._measure(calibration, reconstruction)[0]
        ranks = Ranks.fit(raw)
        conformal = Conformal.fit(combine(ranks.rarity(raw)), calibration.conditions)
        return replace(panel, ranks=ranks, conformal=conformal)

    def score(self, evidence: Evidence, reconstruction: Array) -> Findings:
        raw, nearest = self._measure(evidence, reconstruction)
        rarities = self.ranks.rarity(raw)
        adjusted = self.conformal.adjust(combine(rarities), evidence.conditions)
        listed = nearest.positions[:, :_NEIGHBOURS_LISTED]
        return Findings(
            score=self.conformal.score(adjusted),
            p_value=self.conformal.p_value(adjusted),
            rarities=rarities,
            neighbours=np.append(self.atlas.object_ids, "")[listed],
            neighbour_labels=np.append(self.atlas.labels, "")[listed],
            expected=nearest.expected,
            contrast=nearest.contrast,
            extreme=nearest.extreme,
        )

    def _measure(self, evidence: Evidence, reconstruction: Array) -> tuple[Array, Nearest]:
        nearest = _nearest(self.atlas, self.clusters, evidence)
        raw = {
            "distance": nearest.distance,
            "range": nearest.extremity,
            "embedding": self.clusters.distance(evidence.embedding),
            "doubt": doubt(evidence.probabilities),
            "reconstruction": reconstruction,
            "isolation": self.forest.score(nearest.offsets),
            "recent": np.abs(evidence.recent) / self.usual_surprise[nearest.group],
        }
        return np.column_stack([raw[name] for name in SCORERS]), nearest


def _nearest(atlas: Atlas, clusters: Clusters, evidence: Evidence) -> Nearest:
    """A broad class lies near anything, so the classifier picks the class where it has a say."""
    has_say = len(clusters.centres) == evidence.probabilities.shape[1] == atlas.n_classes
    predicted = evidence.probabilities.argmax(axis=1) if has_say else None
    return atlas.nearest(evidence.summary, evidence.object_ids, predicted)


def combine(rarities: Array) -> Array:
    """Halfway between the weighted mean of the rarities and the most alarmed scorer alone."""
    weights = _WEIGHTS * ~np.isnan(rarities)
    consensus = np.nansum(weights * rarities, axis=1) / weights.sum(axis=1)
    return (consensus + _alone(rarities).max(axis=1)) / 2


def leader(rarities: Array) -> Array:
    """The position in `SCORERS` of the one that is most alarmed, after its handicap."""
    return _alone(rarities).argmax(axis=1)


def _alone(rarities: Array) -> Array:
    return np.nan_to_num(rarities) - _HANDICAPS
