"""Every attention weight of a text, as a table."""

import math
from collections.abc import Iterator, Sequence
from itertools import product, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from smolviz.analysis.table import Row, Table
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.parts import spell_parts
from smolviz.sampling.prediction import Floats, best

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine

MOST_WEIGHTS = 50_000_000
_COLUMNS = "layer", "head", "position", "source_position", "weight", "token", "source_token", "off"


def _before(position: int) -> int:
    """How many weights of a head belong to earlier positions."""
    return position * (position + 1) // 2


class _Rows(Sequence[dict[str, Any]]):
    """Rows are made as they are asked for: a list of millions would fill the memory."""

    def __init__(
        self, heads: list[tuple[int, int]], labels: list[str], weights: Floats, off: str
    ) -> None:
        self.heads, self.labels, self.weights, self.off = heads, labels, weights, off or None

    def __len__(self) -> int:
        return self.weights.size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(place := range(len(self))[index], range):
            return [self[each] for each in place]
        head, place = divmod(place, self.weights.shape[1])
        position = (math.isqrt(8 * place + 1) - 1) // 2
        source, weight = place - _before(position), float(self.weights[head, place])
        labels = self.labels[position], self.labels[source]
        return dict(
            zip(
                _COLUMNS,
                (*self.heads[head], position, source, weight, *labels, self.off),
                strict=True,
            )
        )

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(_COLUMNS, row, strict=True)) for row in self.stream())

    def read_by(self, head: int, position: int) -> Floats:
        return self.weights[head, _before(position) : _before(position + 1)]

    def stream(self) -> Iterator[Row]:
        for (index, head), (at, label) in product(enumerate(self.heads), enumerate(self.labels)):
            same, weights = map(repeat, (*head, at)), self.read_by(index, at).tolist()
            yield from zip(
                *same,
                range(at + 1),
                weights,
                repeat(label),
                self.labels,
                repeat(self.off),
                strict=False,
            )


class AttentionTable(Table):
    """A row for each head, each token, and each token that it can read."""

    def __init__(self, rows: _Rows) -> None:
        super().__init__(_COLUMNS, rows.stream)
        self._rows = self._weights = rows

    def _values_of(self, column: str) -> set[object]:
        return {self[0][column]}  # Its one setting is the same in all of its many rows.

    def read_most(self, count: int) -> Iterator[list[dict[str, Any]]]:
        """The strongest rows: of each token for one head, or of the last token for each head."""
        rows = self._weights
        positions = range(len(rows.labels))[-1 if rows.heads[1:] else 0 :]
        for head, position in product(range(len(rows.heads)), positions):
            first = head * rows.weights.shape[1] + _before(position)
            yield [rows[first + int(at)] for at in best(rows.read_by(head, position), count)]


def attention_table(
    engine: GraphEngine, tokens: Context, labels: list[str], layers: range, heads: range
) -> Iterator[Progress | AttentionTable]:
    shape = len(layers) * len(heads), _before(len(tokens))
    if math.prod(shape) > MOST_WEIGHTS:
        raise SmolvizError(
            f"These {len(tokens):,} tokens have {math.prod(shape):,} attention weights, and a "
            f"table holds at most {MOST_WEIGHTS:,}. Choose one layer and head, or a shorter prompt."
        )
    yield from engine.read(tokens)
    weights, done = np.empty(shape, np.float32), 0
    while positions := range(done, len(tokens))[: engine.most_traced]:
        for at, trace in zip(positions, engine.trace(tokens, positions), strict=True):
            chosen = trace.attention[layers.start : layers.stop, heads.start : heads.stop]
            weights[:, _before(at) : _before(at + 1)] = chosen.reshape(shape[0], -1)
        yield Progress("Tracing the text", done := positions.stop, len(tokens), "tokens")
    named = [(layer + 1, head + 1) for layer, head in product(layers, heads)]
    yield AttentionTable(_Rows(named, labels, weights, spell_parts(engine.off)))
