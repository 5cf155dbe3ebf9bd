"""Traces of a text's positions, each made once."""

from collections.abc import Generator, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from smolviz.model.engines.engine import Context, Engine
from smolviz.model.engines.inspection import require_inspectable
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine, Trace

_KEPT_BYTES = 60_000_000
_MOST_AT_ONCE = 12  # A step may have to wait for such a pass.


class Tracer:
    """Remembers its latest traces. No token sees a later one, so they hold as a text grows."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._kept: dict[Context, Trace] = {}
        self._bytes = 0

    @property
    def engine(self) -> GraphEngine:
        return require_inspectable(self._engine)

    @property
    def at_once(self) -> int:
        return min(self.engine.most_traced, _MOST_AT_ONCE)

    @cached_property
    def row_lengths(self) -> Floats:
        """Of the embedding table."""
        table = self.engine.files.weights.table("tokens")
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", table, table)))

    @cached_property
    def mean_output_row(self) -> Floats:
        return np.asarray(self.engine.files.weights.table("output").mean(axis=0, dtype=np.float64))

    def known(self, tokens: Context, positions: Iterable[int]) -> dict[int, Trace]:
        found = {at: self._kept.get(tokens[: at + 1]) for at in positions}
        return {at: trace for at, trace in found.items() if trace}

    def trace(
        self, tokens: Context, positions: Iterable[int]
    ) -> Generator[Progress | None, None, dict[int, Trace]]:
        """It pauses between passes."""
        wanted = list(positions)
        traces = self.known(tokens, wanted)
        missing = [at for at in wanted if at not in traces]
        while missing:
            yield from self.engine.read(tokens)
            batch, missing = missing[: self.at_once], missing[self.at_once :]
            traces.update(zip(batch, self.engine.trace(tokens, batch), strict=True))
            if missing:
                yield None
        for position, trace in traces.items():
            self._keep(tokens[: position + 1], trace)
        return traces

    def _keep(self, tokens: Context, trace: Trace) -> None:
        if not self._kept.pop(tokens, None):
            self._bytes += _size(trace)
        self._kept[tokens] = trace
        while self._bytes > _KEPT_BYTES:
            self._bytes -= _size(self._kept.pop(next(iter(self._kept))))


def _size(trace: Trace) -> int:
    return sum(part.nbytes for part in trace)
