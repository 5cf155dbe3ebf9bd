"""The filters that remove tokens. Each gives a mask of those to keep."""

import numpy as np

from smolviz.sampling.filters.survivors import Mask, Survivors

# Logits are 32-bit, so 0.5 and 0.3 can add up to a hair under 0.8.
_ROUNDING = 5e-8


def top_k(tokens: Survivors, k: int) -> Mask:
    """Keep the k best. transformers and vLLM also keep those that tie with the last of them."""
    kept = tokens.best(min(k, len(tokens.ids)))
    return tokens.scores >= tokens.scores[kept].min() if tokens.keep_ties else kept


def top_p(tokens: Survivors, p: float) -> Mask:
    """Keep the fewest that together hold a share p of the probability."""
    running = np.cumsum(np.sort(tokens.probabilities)[::-1])
    return tokens.best(1 + int(np.searchsorted(running, (p - _ROUNDING) * running[-1])))


def min_p(tokens: Survivors, p: float) -> Mask:
    """Keep those at least p times as likely as the best."""
    kept: Mask = tokens.probabilities >= p * tokens.probabilities.max()
    return kept


def top_n_sigma(tokens: Survivors, n: float) -> Mask:
    """Keep those within n standard deviations of the best score. The temperature cancels out."""
    kept: Mask = tokens.scores >= tokens.scores.max() - n * tokens.scores.std(dtype=np.float64)
    return kept


def typical(tokens: Survivors, p: float) -> Mask:
    """Keep a share p, from those whose surprisal is nearest to the entropy."""
    chances = tokens.probabilities
    # Surprisal less entropy is the mean score less the token's own, over the temperature.
    distances = np.abs(tokens.scores - chances @ tokens.scores)
    nearest = np.argsort(distances)
    running = np.cumsum(chances[nearest])
    last = nearest[np.searchsorted(running, (p - _ROUNDING) * running[-1])]
    kept: Mask = distances <= distances[last]
    return kept


def xtc(tokens: Survivors, probability: float) -> Mask:
    """Exclude top choices: of those over the threshold, only the least likely stays."""
    over = np.count_nonzero(tokens.probabilities >= tokens.xtc_threshold)
    if over < 2 or tokens.xtc_roll >= probability:
        return np.ones(len(tokens.ids), bool)
    return ~tokens.best(int(over) - 1)
