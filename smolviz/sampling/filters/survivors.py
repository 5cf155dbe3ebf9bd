"""What a filter is given."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from smolviz.sampling.prediction import Floats, Ids, softmax

type Mask = NDArray[np.bool_]
type Spelling = Callable[[int], bytes]


@dataclass(frozen=True)
class Text:
    """The tokens so far, as the penalties see them."""

    tokens: Sequence[int]
    spell: Spelling
    window_start: int  # Only DRY looks further back.
    count_start: int  # for the presence and frequency penalties

    @cached_property
    def ids(self) -> Ids:
        return np.array(self.tokens, np.intp)


@dataclass(frozen=True)
class Survivors:
    """The tokens that earlier filters have left, in the order of their ids."""

    ids: Ids
    scores: Floats
    text: Text
    keep_ties: bool
    xtc_roll: float
    xtc_threshold: float
    temperature: float = 1  # until it has been applied

    @cached_property
    def probabilities(self) -> Floats:
        return softmax(self.scores, self.temperature)

    @cached_property
    def _top_and_total(self) -> tuple[float, float]:
        top = float(self.scores.max())
        with np.errstate(over="ignore"):
            gaps = np.subtract(self.scores, top, dtype=np.float64) / self.temperature
            return top, float(np.exp(gaps, dtype=np.float32).sum(dtype=np.float64))

    def rough_chance(self, index: int) -> float:
        """Good to six digits, which is enough to show, and quicker than `probabilities`."""
        top, total = self._top_and_total
        return math.exp((float(self.scores[index]) - top) / self.temperature) / total

    def best(self, count: int) -> Mask:
        """The highest scores. Among equals the lowest id wins."""
        lowest = np.partition(self.scores, -count)[-count]
        mask: Mask = self.scores > lowest
        mask[np.flatnonzero(self.scores == lowest)[: count - np.count_nonzero(mask)]] = True
        return mask

    def index_of(self, token: int) -> int | None:
        if self.ids[-1] == len(self.ids) - 1 >= token:  # None has been cut yet.
            return token
        index = min(int(self.ids.searchsorted(token)), len(self.ids) - 1)
        return index if self.ids[index] == token else None
