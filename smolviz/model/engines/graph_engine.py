"""Runs the graph that smolviz builds from a model's weights."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from smolviz.model.engines.engine import Batch, Context, Engine, shared_length
from smolviz.model.engines.key_value_cache import KeyValueCache
from smolviz.model.graph.files import GraphFiles
from smolviz.sampling.prediction import Floats

_BATCH_BYTES = 600_000_000
_MOST_SPARES = 32


class Trace(NamedTuple):
    """What the layers did at one position."""

    states: Floats  # [layers + 1, hidden], the embedding first
    attention_added: Floats  # [layers, hidden]
    feed_forward_added: Floats  # [layers, hidden]
    attention: Floats  # [layers, heads, tokens so far]


class GraphEngine(Engine):
    """Runs smolviz's own graph, which can also show its work."""

    def __init__(self, files: GraphFiles) -> None:
        super().__init__()
        self.files = files
        self.shape = shape = files.shape
        self.context_limit = shape.context
        self.vocabulary_size = shape.vocabulary
        self._cache = KeyValueCache(shape, 1, 1)
        self.bytes_per_position = self._cache.array.nbytes
        # The last layer's states are kept too, so the scores at any position need no new pass.
        self._states = np.zeros((0, shape.hidden), np.float32)
        # Guesses at the coming token overwrite each other. Putting one back, rather than
        # computing it again beside its successor, keeps every result the same to the last bit.
        self._spares: dict[Context, tuple[Floats, Floats]] = {}

    def blank(self) -> Self:
        return type(self)(self.files)

    def forget(self, length: int) -> None:
        super().forget(length)
        self._spares.clear()

    def logits(self, tokens: Context, count: int = 1) -> Floats:
        self._hold(tokens, len(tokens))
        return self.score(self._states[len(tokens) - count : len(tokens)])

    def score(self, states: Floats) -> Floats:
        """Hidden states times the output table."""
        logits: Floats = self.files.head.run(None, {"states": states})[0]
        return logits

    def replaced(self) -> bool:
        return self.files.replaced()

    def most_rows(self, length: int) -> int:
        return max(1, _BATCH_BYTES // (length * self.bytes_per_position))

    def fork(self, tokens: Context, rows: int, steps: int) -> Batch:
        self._hold(tokens, len(tokens))
        cache = KeyValueCache(self.shape, rows, min(len(tokens) + steps, self.context_limit))
        cache.copy_from(self._cache, len(tokens))
        row_of = {tokens: 0}

        def step(texts: Sequence[Context]) -> Floats:
            nonlocal row_of
            position = len(texts[0]) - 1
            cache.rearrange([row_of[text[:-1]] for text in texts], position)
            row_of = {text: row for row, text in enumerate(texts)}
            (states,) = cache.run(
                self.files.body, [text[-1:] for text in texts], position, "states"
            )
            return self.score(states[:, 0])

        return step

    def trace(self, tokens: Context) -> Trace:
        """Run the last token again, through the graph that shows its work."""
        self._hold(tokens, len(tokens))
        last = len(tokens) - 1
        kept = self._cache.array[..., last, :].copy()
        names = ("embedding", "attention", "feed-forward", "attention_weights")
        embedding, attention, feed_forward, weights = self._cache.run(
            self.files.inspector, [tokens[last:]], last, *names
        )
        self._cache.array[..., last, :] = kept  # Looking must not change any later pick.
        added = np.stack([attention[:, 0], feed_forward[:, 0]], axis=1)
        states = np.cumsum([embedding[0, 0], *added.reshape(-1, self.shape.hidden)], axis=0)
        return Trace(states[::2], added[:, 0], added[:, 1], weights[:, :, 0, : last + 1])

    def _hold(self, tokens: Context, room: int) -> None:
        start = shared_length(self.held, tokens)
        if start == len(tokens):
            return
        self.held = tokens[:start]
        self._reserve(room)
        while start < len(tokens) and (spare := self._spares.get(tokens[: start + 1])):
            self._cache.array[..., start, :], self._states[start] = spare
            start += 1
        if start < len(tokens):
            (states,) = self._cache.run(self.files.body, [tokens[start:]], start, "states")
            self._states[start : len(tokens)] = states[0]
        self.positions_computed += len(tokens) - len(self.held)
        if start == len(tokens) - 1:
            self._spares[tokens] = self._cache.array[..., start, :].copy(), states[0, 0]
            if len(self._spares) > _MOST_SPARES:
                del self._spares[next(iter(self._spares))]
        self.held = tokens

    def _reserve(self, room: int) -> None:
        if room <= len(self._states):
            return
        capacity = min(room + max(256, room // 2), self.context_limit)
        cache = KeyValueCache(self.shape, 1, capacity)
        cache.copy_from(self._cache, len(self.held))
        states = np.zeros((capacity, self.shape.hidden), np.float32)
        states[: len(self.held)] = self._states[: len(self.held)]
        self._cache, self._states = cache, states
