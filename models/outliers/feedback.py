"""Learn from a few verdicts which outliers are wanted."""

import numpy as np

_NOISE = 0.3
_TYPICAL_ROWS = 200


def expected_interest(
    candidates: np.ndarray, vetted: np.ndarray, is_wanted: np.ndarray
) -> np.ndarray:
    """Roughly the chance that each candidate is wanted, by Gaussian-process regression.

    Near vetted objects their verdicts decide. Far from all of them, the estimate falls back on
    the share wanted so far, fading down the list.

    Parameters
    ----------
    candidates
        (N, D) outlier vectors, the strangest object first.
    vetted, is_wanted
        (M, D) vectors and (M,) verdicts, M > 0.
    """
    share = (is_wanted.sum() + 1) / (len(vetted) + 2)
    prior = share * np.sqrt(len(vetted) / (len(vetted) + np.arange(len(candidates))))

    typical = np.concatenate([vetted[:_TYPICAL_ROWS], candidates[:_TYPICAL_ROWS]])
    reach = max(float(np.median(_squared_distances(typical, typical))), 1e-9)
    among_vetted = np.exp(-_squared_distances(vetted, vetted) / reach)
    weights = np.linalg.solve(among_vetted + _NOISE * np.eye(len(vetted)), is_wanted - share)
    return prior + np.exp(-_squared_distances(candidates, vetted) / reach) @ weights


def _squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
