"""Measures of finished text."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_SHORTEST_LOOP = 6  # Fewer repeated tokens than this is ordinary language.


class Loop(NamedTuple):
    """Where a text starts to repeat itself, and how many tokens each repeat has."""

    start: int  # where the first repeat begins
    period: int


def find_loop(tokens: Sequence[int]) -> Loop | None:
    """The earliest point from which the text only repeats itself, at least once in full."""
    ids = np.asarray(tokens)
    loops = []
    for period in range(1, len(ids) // 2 + 1):
        if tokens[-1] != tokens[-1 - period]:
            continue
        breaks = np.flatnonzero(ids[period:] != ids[:-period])
        start = period + (int(breaks[-1]) + 1 if len(breaks) else 0)
        if len(ids) - start >= max(period, _SHORTEST_LOOP):
            loops.append(Loop(start, period))
    return min(loops, default=None)


def _phrases(tokens: Sequence[int], length: int) -> list[tuple[int, ...]]:
    return list(zip(*(tokens[offset:] for offset in range(length)), strict=False))


def repetition(tokens: Sequence[int]) -> float:
    """The share of a run's three-token phrases that it had already used."""
    phrases = _phrases(tokens, 3)
    return 1 - len(set(phrases)) / len(phrases) if phrases else 0.0


def variety(runs: Sequence[Sequence[int]]) -> float:
    """The share of different two-token phrases among all those in the runs."""
    phrases = [phrase for tokens in runs for phrase in _phrases(tokens, 2)]
    return len(set(phrases)) / len(phrases) if phrases else 1.0


def variety_of_each(runs: Sequence[Sequence[int]]) -> list[float]:
    """A phrase that was used n times counts 1/n. Weighted by length, their mean is `variety`."""
    phrases = [_phrases(tokens, 2) for tokens in runs]
    uses = Counter(phrase for each in phrases for phrase in each)
    return [sum(1 / uses[phrase] for phrase in each) / len(each) for each in phrases if each]


def loss(surprisal_bits: Sequence[float]) -> float:
    """Mean surprisal in nats, which is what training lowers. Perplexity is e to this power."""
    return math.fsum(surprisal_bits) / len(surprisal_bits) * math.log(2)
