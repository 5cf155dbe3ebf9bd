"""What stands between the scores and the draw.

A filter is a function and an entry in `FILTERS`. Its slider, flag, keyword, CSV column, key in
files and spelling for other programs all follow from that entry.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smolviz.parsing import Option
from smolviz.sampling.prediction import Floats, Ids, softmax

type Mask = NDArray[np.bool_]

# Logits are 32-bit, so 0.5 and 0.3 can add up to a hair under 0.8.
_ROUNDING = 5e-8


@dataclass(frozen=True)
class Survivors:
    """The tokens that earlier filters have left, in the order of their ids."""

    ids: Ids
    scores: Floats
    context: Sequence[int]  # the text so far
    temperature: float  # 1, if it is applied only after the filters
    keep_ties: bool

    @cached_property
    def probabilities(self) -> Floats:
        return softmax(self.scores, self.temperature)

    def best(self, count: int) -> Mask:
        """The highest scores. Among equals the lowest id wins."""
        lowest = np.partition(self.scores, -count)[-count]
        mask: Mask = self.scores > lowest
        mask[np.flatnonzero(self.scores == lowest)[: count - np.count_nonzero(mask)]] = True
        return mask


def top_k(tokens: Survivors, k: int) -> Mask:
    """Keep the k best. transformers also keeps those that tie with the last of them."""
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


def repetition_penalty(tokens: Survivors, penalty: float) -> Floats:
    """Lower the score of every token that is already in the text."""
    scores = tokens.scores.astype(np.float64)
    seen = np.isin(tokens.ids, tokens.context)
    scores[seen] = np.where(scores[seen] > 0, scores[seen] / penalty, scores[seen] * penalty)
    return scores


@dataclass(frozen=True, kw_only=True)
class Filter(Option[float]):
    """One filter. Its default value switches it off."""

    name: str
    apply: Callable[[Survivors, Any], NDArray[Any]]  # gives a mask to keep, or new scores
    is_penalty: bool = False  # It gives new scores, before any token is cut.
    stops: Sequence[float]  # the slider's positions after off, from mild to strong
    transformers: tuple[str, str]  # the argument of `generate`, and the logits processor
    llama_cpp: tuple[str, str]  # the name in --samplers, and the flags


FILTERS = [
    Filter(
        key="top_k",
        name="top-k",
        help="Keep only this many of the likeliest tokens.",
        apply=top_k,
        default=0,
        limits=(0, 1_000_000),
        stops=[1000, 500, 200, 100, 80, 60, *range(50, 20, -5), *range(20, 0, -1)],
        transformers=("top_k", "TopKLogitsWarper"),
        llama_cpp=("top_k", "--top-k {value}"),
    ),
    Filter(
        key="top_p",
        name="top-p",
        help="Keep the fewest tokens that together hold this share of the chance.",
        apply=top_p,
        default=1.0,
        limits=(0, 1),
        stops=[step / 100 for step in reversed(range(100))],
        transformers=("top_p", "TopPLogitsWarper"),
        llama_cpp=("top_p", "--top-p {value}"),
    ),
    Filter(
        key="min_p",
        name="min-p",
        help="Keep the tokens that are at least this share as likely as the best.",
        apply=min_p,
        default=0.0,
        limits=(0, 1),
        stops=[step / 100 for step in range(1, 101)],
        transformers=("min_p", "MinPLogitsWarper"),
        llama_cpp=("min_p", "--min-p {value}"),
    ),
    Filter(
        key="repetition_penalty",
        name="repetition penalty",
        help="Lower the score of every token that is already in the text.",
        apply=repetition_penalty,
        is_penalty=True,
        default=1.0,
        limits=(0.1, 10),
        stops=[step / 100 for step in range(101, 201)],
        transformers=("repetition_penalty", "RepetitionPenaltyLogitsProcessor"),
        llama_cpp=("penalties", "--repeat-penalty {value} --repeat-last-n {context}"),
    ),
]
