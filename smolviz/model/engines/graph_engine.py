"""Runs the graph that smolviz builds from a model's weights."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from smolviz.model.engines.engine import Batch, Context, Engine, shared_length
from smolviz.model.engines.key_value_cache import KeyValueCache
from smolviz.model.graph.files import GraphFiles
from smolviz.sampling.prediction import Floats, Ids

_BATCH_BYTES = 600_000_000
_MOST_SPARES = 32
_TRACE_BYTES = 40_000_000
_MOST_TRACED = 64


class Trace(NamedTuple):
    """What the layers did at one position. Each array is indexed first by layer, from 0."""

    states: Floats  # [layers + 1, hidden], the embedding first
    queries: Floats  # [layers, heads, head size], as they meet the keys
    attention: Floats  # [layers, heads, tokens so far]
    mixes: Floats  # [layers, heads, head size]
    attention_added: Floats  # [layers, hidden]
    feed_forward_inputs: Floats  # [layers, hidden], after the norm
    neurons: Floats  # [layers, feed-forward], after the activation
    feed_forward_added: Floats  # [layers, hidden]


_TAPS = (
    *("embedding", "queries", "attention weights", "attention inner", "attention added"),
    *("feed-forward input", "feed-forward inner", "feed-forward added"),
)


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
        logits: Floats = self.files.head.run(["logits"], {"states": states})[0]
        return logits

    def normalise_and_score(self, states: Floats) -> list[Floats]:
        """Hidden states as they meet the output table, and their scores."""
        return list(self.files.head.run(["normalised", "logits"], {"states": states}))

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
            states = cache.write(self.files.body, [text[-1:] for text in texts], position)
            return self.score(states[:, 0])

        return step

    @property
    def most_traced(self) -> int:
        """How many positions `trace` should be given at once."""
        each = 4 * self.shape.layers * self.shape.heads * self._cache.capacity
        return min(max(1, _TRACE_BYTES // each), _MOST_TRACED)

    def trace(self, tokens: Context, positions: Sequence[int]) -> list[Trace]:
        """Run these positions again in one pass, keeping what each layer does."""
        self._hold(tokens, len(tokens))
        ids, shape = [tokens[at] for at in positions], self.shape
        embeddings, queries, weights, mixes, attention, *feed_forward = self._cache.read(
            self.files.body, ids, positions, _TAPS
        )
        by_head = shape.layers, shape.heads
        weights = weights.reshape(*by_head, len(positions), -1)
        traces = []
        for row, position in enumerate(positions):
            added = np.stack([attention[:, row], feed_forward[-1][:, row]], axis=1)
            states = np.cumsum([embeddings[0, row], *added.reshape(-1, shape.hidden)], axis=0)
            parts = (
                states[::2],
                queries[:, row].reshape(*by_head, -1),
                weights[:, :, row, : position + 1],
                mixes[:, row].reshape(*by_head, -1),
                *(each[:, row] for each in (attention, *feed_forward)),
            )
            traces.append(Trace(*(part.copy() for part in parts)))
        return traces

    def cached(self, tokens: Context, positions: Ids) -> tuple[Floats, Floats]:
        """The keys and the values that each head sees at its [layers, heads, count] positions."""
        self._hold(tokens, len(tokens))
        shape = self.shape
        layers = 2 * np.arange(shape.layers)[:, None, None]
        shared = np.arange(shape.heads)[:, None] // (shape.heads // shape.key_value_heads)
        array = self._cache.array[:, 0]
        return array[layers, shared, positions], array[layers + 1, shared, positions]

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
            states = self._cache.write(self.files.body, [tokens[start:]], start)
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
        # A trace reads the whole capacity, so it grows by little.
        capacity = min(room + max(256, room // 8), self.context_limit)
        cache = KeyValueCache(self.shape, 1, capacity)
        cache.copy_from(self._cache, len(self.held))
        states = np.zeros((capacity, self.shape.hidden), np.float32)
        states[: len(self.held)] = self._states[: len(self.held)]
        self._cache, self._states = cache, states
