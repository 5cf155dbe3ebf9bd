"""One token's way through the model: all that the overview and a layer's diagram draw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.predictor import CachedPrediction, Predictor
from smolviz.model.engines.engine import Context
from smolviz.model.graph.weights import Weights
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats, Ids, best, rank_of

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine, Trace

MOST_ROWS = 12
MOST_SOURCES = 16


class Head(NamedTuple):
    """One head's work for one token, on the tokens that it reads most, strongest first."""

    query: Floats
    positions: list[int]
    keys: Floats
    matches: Floats  # query times key, over the root of their length
    weights: Floats  # the softmax of the matches of all the tokens so far
    values: Floats
    mix: Floats


class Brought(NamedTuple):
    """What attention brings from the earlier tokens that it weighs most, the first one aside."""

    sources: list[int]
    sizes: Floats  # [layers, sources], as a share of the size of the state
    heads: list[int]  # in each layer, the head that brings most from its strongest source

    @property
    def interest(self) -> Floats:
        """Each size times its layer's depth: early layers mostly read the token before."""
        return np.asarray(self.sizes * np.arange(1, len(self.sizes) + 1)[:, None])


@dataclass(frozen=True, eq=False)
class Diagram:
    """What happens at the last token of `context`."""

    cached: CachedPrediction
    weights: Weights
    trace: Trace
    lens: Floats  # [layers + 1, vocabulary]: each state's logits, had the model stopped there
    normalised: Floats  # the last state, as it meets the output table
    brought: Brought
    rows: list[int]  # the positions that matter most, in that order
    traces: dict[int, Trace]  # of those rows, as far as they are made
    _read: Ids  # [layers, heads, count]
    _keys: Floats
    _values: Floats

    @property
    def context(self) -> Context:
        return self.cached.context

    @property
    def position(self) -> int:
        return len(self.context) - 1

    @property
    def busiest_layer(self) -> int:
        return int(self.brought.interest.max(axis=1, initial=0).argmax())

    def strongest_source(self, layer: int) -> int:
        sources, sizes, _ = self.brought
        return sources[int(sizes[layer].argmax())] if sources else 0

    def head(self, layer: int, head: int) -> Head:
        trace, at = self.trace, (layer, head)
        is_seen = trace.attention[at][self._read[at]] > 0  # A sliding window hides the rest.
        query, read, keys = trace.queries[at], self._read[at][is_seen], self._keys[at][is_seen]
        matches, weights = keys @ query / len(query) ** 0.5, trace.attention[at][read]
        return Head(
            query, read.tolist(), keys, matches, weights, self._values[at][is_seen], trace.mixes[at]
        )

    def rank(self, token: int, layers_done: int) -> int:
        return rank_of(self.lens[layers_done], token)


def added_shares(trace: Trace) -> tuple[Floats, Floats]:
    """The size of each layer's two additions, as a share of the state once that is made."""
    sizes = np.linalg.norm([trace.attention_added, trace.feed_forward_added], axis=-1)
    return sizes[0] / _halfway_sizes(trace), sizes[1] / _sizes(trace.states[1:])


def diagram(
    predictor: Predictor, tracer: Tracer, context: Context
) -> Iterator[Progress | Diagram | None]:
    """The diagram as soon as it can be drawn, and again if other rows had yet to be traced."""
    engine, last = tracer.engine, len(context) - 1
    cached = yield from predictor.predict(context)
    # A short text is all on show, and one pass traces it for little more than its last token.
    traces = yield from tracer.trace(context, range(last + 1) if last < MOST_ROWS else [last])
    trace = traces[last]
    yield None
    normalised, lens = engine.normalise_and_score(trace.states)
    lens[-1] = cached.prediction.logits  # to the last bit, so that every rank agrees with the bars
    yield from engine.read(context)
    brought = _brought(engine, context, trace)
    strongest = np.argsort(-brought.interest.max(axis=0), kind="stable")
    rows = list(
        dict.fromkeys([last, *(brought.sources[at] for at in strongest[: MOST_ROWS - 2]), 0])
    )
    read = _largest(trace.attention, MOST_ROWS)
    made = Diagram(
        cached,
        engine.files.weights,
        trace,
        lens,
        normalised[-1],
        brought,
        rows,
        tracer.known(context, rows) | traces,
        read,
        *engine.cached(context, read),
    )
    yield made
    if len(made.traces) < len(rows):
        yield replace(made, traces=(yield from tracer.trace(context, rows)))


def _brought(engine: GraphEngine, context: Context, trace: Trace) -> Brought:
    """Weight times value, through the output matrix, summed over the heads."""
    layers, heads, size = trace.mixes.shape
    weighed = trace.attention[..., 1:-1].sum(axis=1).max(axis=0)
    if not weighed.size:
        return Brought([], np.zeros((layers, 0)), [0] * layers)
    sources = 1 + best(weighed, MOST_SOURCES)
    _, values = engine.cached(context, sources[None, None])
    weights = trace.attention[..., sources] * engine.switches[:, :-1, None]
    shares = weights[..., None] * values  # [layers, heads, sources, size]
    sizes, strongest_heads = [], []
    for layer, share in enumerate(shares):
        matrix = engine.files.weights.output_of(
            layer, trace.mixes[layer], trace.attention_added[layer]
        ).matrix
        sizes.append(_sizes(share.transpose(1, 0, 2).reshape(len(sources), -1) @ matrix))
        by_head = share[:, sizes[-1].argmax(), None] @ matrix.reshape(heads, size, -1)
        strongest_heads.append(int(_sizes(by_head).argmax()))
    return Brought(sources.tolist(), sizes / _halfway_sizes(trace)[:, None], strongest_heads)


def _largest(values: Floats, count: int) -> Ids:
    """Along the last axis, the largest first."""
    count = min(count, values.shape[-1])
    top = np.argpartition(values, -count)[..., -count:]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(values, top, -1)), -1)


def _halfway_sizes(trace: Trace) -> Floats:
    return _sizes(trace.states[:-1] + trace.attention_added)


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.maximum(np.linalg.norm(vectors, axis=-1), 1e-30))
