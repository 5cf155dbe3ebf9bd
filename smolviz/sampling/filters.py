"""The operations that stand between the scores and the draw.

The three filters each take candidates sorted best first, and say how many of them stay.
"""

from collections.abc import Sequence

import numpy as np

from smolviz.sampling.prediction import Floats

# Logits are 32-bit, so 0.5 and 0.3 can add up to a hair under 0.8.
_ROUNDING = 5e-8


def penalise_repeats(logits: Floats, context: Sequence[int], penalty: float) -> Floats:
    """Lower the score of every token that is already in the text."""
    if penalty == 1:
        return logits
    scores = logits.astype(np.float64)
    ids = np.asarray(context, dtype=np.intp)
    seen = scores[ids]
    scores[ids] = np.where(seen > 0, seen / penalty, seen * penalty)
    return scores


def softmax(scores: Floats, temperature: float) -> Floats:
    """Divide by the temperature, raise e to the result, and scale the total to 1."""
    # Counting down from the best score changes no ratio, and keeps e^x from overflowing.
    weights: Floats = np.subtract(scores, scores.max(), dtype=np.float64)
    with np.errstate(over="ignore"):
        weights /= temperature
    np.exp(weights, out=weights)
    weights /= weights.sum()
    return weights


def top_k(scores: Floats, k: int, keep_ties: bool) -> int:
    """Keep the k best. transformers also keeps those that tie with the last of them."""
    k = min(k, len(scores))
    return int(np.count_nonzero(scores >= scores[k - 1])) if keep_ties else k


def top_p(probabilities: Floats, p: float) -> int:
    """Keep the fewest that together hold a share p of the probability."""
    running = np.cumsum(probabilities)
    return 1 + int(np.searchsorted(running, (p - _ROUNDING) * running[-1]))


def min_p(probabilities: Floats, p: float) -> int:
    """Keep those at least p times as likely as the best."""
    return int(np.count_nonzero(probabilities >= p * probabilities[0]))
