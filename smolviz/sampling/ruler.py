"""The chances laid end to end from 0 to 1, in vocabulary order.

A running total over the whole vocabulary is slow, and only one stretch of it is ever wanted. So the
totals are kept per block of tokens, and a block is added up when it is asked for.
"""

import numpy as np

from smolviz.sampling.prediction import Floats

_BLOCK = 256


class Ruler:
    """Gives each token a stretch as wide as its chance, and finds whose a roll lands in."""

    def __init__(self, probabilities: Floats) -> None:
        self._probabilities = probabilities
        sums = np.add.reduceat(probabilities, np.arange(0, len(probabilities), _BLOCK))
        self._edges = np.concatenate([[0], np.cumsum(sums)])
        self._edges /= self._edges[-1]
        self._added_up: dict[int, Floats] = {}

    def span(self, token: int) -> tuple[float, float]:
        """The stretch that belongs to a token."""
        block, index = divmod(token, _BLOCK)
        start, end = self._edges_in(block)[index : index + 2].tolist()
        return start, end

    def token_at(self, roll: float) -> int:
        """The draw itself: the token whose stretch the roll lands in."""
        block = int(self._edges.searchsorted(roll, side="right")) - 1
        return block * _BLOCK + int(self._edges_in(block).searchsorted(roll, side="right")) - 1

    def _edges_in(self, block: int) -> Floats:
        if block not in self._added_up:
            self._added_up[block] = self._add_up(block)
        return self._added_up[block]

    def _add_up(self, block: int) -> Floats:
        start, end = self._edges[block : block + 2].tolist()
        running = self._probabilities[block * _BLOCK : (block + 1) * _BLOCK].cumsum()
        # Rounding must leave neither a gap nor an overlap between blocks.
        ends = np.where(running < running[-1], np.minimum(start + running, end), end)
        return np.concatenate([[start], ends])
