"""What the model says about the next token, before any setting touches it."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from smolviz.errors import SmolvizError

type Floats = NDArray[np.floating[Any]]
type Ids = NDArray[np.intp]
TokenId = Annotated[int, Meta(ge=0, lt=2**31)]

MOST_CANDIDATES = 50


def softmax(scores: Floats, temperature: float) -> Floats:
    """Divide by the temperature, raise e to the result, and scale the total to 1."""
    # Counting down from the best score changes no ratio, and keeps e^x from overflowing.
    weights: Floats = np.subtract(scores, scores.max(), dtype=np.float64)
    with np.errstate(over="ignore"):
        weights /= temperature
    np.exp(weights, out=weights)
    weights /= weights.sum()
    return weights


def best(scores: Floats, count: int) -> Ids:
    """The ids of the highest scores, best first. Among equals the lowest id wins."""
    count = min(count, len(scores))
    # Only the winners of a few hundred heats need ranking to find a score that enough tokens reach.
    heats = min(10 * count, len(scores))
    winners = scores[: len(scores) // heats * heats].reshape(-1, heats).max(axis=0)
    ids = np.flatnonzero(scores >= np.partition(winners, -count)[-count])
    return ids[np.argsort(-scores[ids], kind="stable")[:count]]


def rank_of(scores: Floats, token: int) -> int:
    """Its place in the order of `best`, from 1."""
    ahead = np.count_nonzero(scores[:token] >= scores[token])
    return 1 + int(ahead + np.count_nonzero(scores[token:] > scores[token]))


class TokenScore(Struct, frozen=True, gc=False):
    """How well the model expected one token."""

    rank: int
    logit: float
    surprisal_bits: float
    entropy_bits: float

    @property
    def probability(self) -> float:
        return math.exp2(-self.surprisal_bits)


class Prediction:
    """One score (a logit) for every token in the vocabulary."""

    def __init__(self, logits: Floats) -> None:
        self.logits = logits
        top = float(logits.max())
        gaps = logits - top
        weights = np.exp(gaps)
        total = float(weights.sum(dtype=np.float64))
        mean_gap = float((weights * gaps).sum()) / total
        if not math.isfinite(mean_gap):
            raise SmolvizError("The model's scores are not numbers: its weights are damaged.")
        # A token's probability is exp(logit - log_total): that is the softmax.
        self.log_total = top + math.log(total)
        self.entropy_bits = (math.log(total) - mean_gap) / math.log(2)
        self._top = best(logits, MOST_CANDIDATES)

    def probabilities(self, ids: Sequence[int] | Ids) -> Floats:
        return np.exp(np.take(self.logits, ids).astype(np.float64) - self.log_total)

    def top(self, count: int) -> Ids:
        return self._top[:count] if count <= MOST_CANDIDATES else best(self.logits, count)

    def rank(self, token: int) -> int:
        return rank_of(self.logits, token)

    def score(self, token: int) -> TokenScore:
        logit = float(self.logits[token])
        surprisal = (self.log_total - logit) / math.log(2)
        return TokenScore(self.rank(token), logit, surprisal, self.entropy_bits)
