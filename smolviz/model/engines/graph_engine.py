"""Runs the graph that smolviz builds from a model's weights."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.formatting import counted
from smolviz.model.engines.engine import Batch, Context, Engine, shared_length
from smolviz.model.engines.key_value_cache import KeyValueCache
from smolviz.model.graph.files import GraphFiles
from smolviz.sampling.parts import Part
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


class GraphEngine(Engine):
    """Runs smolviz's own graph, which can also show its work."""

    def __init__(self, files: GraphFiles, off: Iterable[Part] = ()) -> None:
        super().__init__()
        self.files = files
        self.shape = shape = files.shape
        self.context_limit = shape.context
        self.vocabulary_size = shape.vocabulary
        self.off = tuple(off)
        self.switches = np.ones(
            (shape.layers, shape.heads + 1), np.float32
        )  # The feed-forward is last.
        for part in self.off:
            if part.layer >= shape.layers or (part.head or 0) >= shape.heads:
                raise SmolvizError(
                    f"There is no {part.name}: this model has {counted(shape.layers, 'layer')} "
                    f"of {counted(shape.heads, 'head')}."
                )
            self.switches[part.layer, part.place] = 0
        self._cache = self._new_cache(1, 1)
        self.bytes_per_position = self._cache.array[..., : shape.head_size].nbytes
        # The last layer's states are kept too, so the scores at any position need no new pass.
        self._states = np.zeros((0, shape.hidden), np.float32)
        # Guesses at the coming token overwrite each other. Putting one back, rather than
        # computing it again beside its successor, keeps every result the same to the last bit.
        self._spares: dict[Context, tuple[Floats, Floats]] = {}

    def blank(self) -> Self:
        return type(self)(self.files, self.off)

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
        cache = self._new_cache(rows, min(len(tokens) + steps, self.context_limit))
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
        shape, count = self.shape, len(positions)
        by_head, width = (shape.layers, shape.heads), shape.heads * shape.head_size
        work = self._cache.trace(self.files.body, [tokens[at] for at in positions], positions)
        # Each layer's work is one row: its taps, then its queries, then its attention weights.
        ends = np.cumsum([width, shape.hidden, shape.hidden, shape.feed_forward, shape.hidden])
        first_weight = count * (ends[-1] + width)
        small = np.concatenate([each[:, :first_weight] for each in work])
        taps, queries = (
            each.reshape(shape.layers, count, -1)
            for each in np.split(small, [count * ends[-1]], axis=1)
        )
        weights = [each[0, first_weight:].reshape(shape.heads, count, -1) for each in work]
        traces = []
        for row, position in enumerate(positions):
            mixes, attention, inputs, neurons, fed = np.split(
                taps[:, row].copy(), ends[:-1], axis=1
            )
            added = np.stack([attention, fed], axis=1).reshape(-1, shape.hidden)
            states = np.cumsum(
                [self.files.weights.embedding(tokens[position], position), *added], axis=0
            )
            read = np.stack([each[:, row, : position + 1] for each in weights])
            query, mixes = queries[:, row].reshape(*by_head, -1).copy(), mixes.reshape(*by_head, -1)
            traces.append(
                Trace(states[::2].copy(), query, read, mixes, attention, inputs, neurons, fed)
            )
        return traces

    def cached(self, tokens: Context, positions: Ids) -> tuple[Floats, Floats]:
        """The keys and the values that each head sees at its [layers, heads, count] positions."""
        self._hold(tokens, len(tokens))
        shape = self.shape
        layers = 2 * np.arange(shape.layers)[:, None, None]
        shared = np.arange(shape.heads)[:, None] // (shape.heads // shape.key_value_heads)
        array = self._cache.array[:, 0, ..., : shape.head_size]
        return array[layers, shared, positions], array[layers + 1, shared, positions]

    def resume(
        self, tokens: Context, states: Floats, layers: range, switches: Floats | None = None
    ) -> Floats:
        """Take several variants of what follows these tokens through some of the layers.

        `states` are [variants, positions, hidden]. In the first of the layers, each variant can
        have a row of `switches` of its own.
        """
        self._hold(tokens, len(tokens))
        return self._cache.resume(self.files.body, states, len(tokens), layers, switches)

    def _new_cache(self, rows: int, capacity: int) -> KeyValueCache:
        return KeyValueCache(self.files.weights, rows, capacity, self.switches)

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
        self.positions_computed += max(1, len(tokens) - start)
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
        cache = self._new_cache(1, capacity)
        cache.copy_from(self._cache, len(self.held))
        states = np.zeros((capacity, self.shape.hidden), np.float32)
        states[: len(self.held)] = self._states[: len(self.held)]
        self._cache, self._states = cache, states
