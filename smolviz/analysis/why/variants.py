"""Running a sweep. A change cannot affect earlier positions or layers, so those are reused."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import numpy as np

from smolviz.analysis.why.spans import Span
from smolviz.analysis.why.sweep import Filled, Question, Sweep, work
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import CHUNK, Context, Engine, shared_length
from smolviz.model.engines.inspection import require_inspectable
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats, Prediction

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine

_BATCH = 300  # tokens side by side
_PASS = 48  # A pass stops after this many tokens' worth of layers, so that a step never waits long.

type Results = Iterator[Filled | None]


def run(engine: Engine, question: Question) -> Results:
    """It pauses between passes."""
    if question.kind == "words":
        return _leave_out(engine, question)
    experiment = _switch_off_each if question.kind == "removal" else _swap_each
    return experiment(require_inspectable(engine), question)


def run_whole(engine: Engine, question: Question) -> Iterator[Progress | Sweep]:
    sweep, costs = Sweep.plan(question, engine), work(question, engine)
    for filled in filter(None, run(engine, question)):
        sweep.add(filled)
        done = costs[~np.isnan(sweep.chances[..., 0])].sum()
        yield Progress("Trying the variants", round(done), round(costs.sum()))
    yield sweep


def _leave_out(engine: Engine, question: Question) -> Results:
    context, spans, first = question.context, question.spans, 0
    alone = engine.blank()

    def without(span: Span) -> Context:
        return context[: span[0]] + context[span[1] :]

    while first < len(spans):
        start = max(0, spans[first][0] - 1)
        if graph := _batching(engine, len(context) - start):
            cells = slice(first, first + _side_by_side(len(context) - start))
            texts = list(map(without, spans[cells]))
            states = _embed(graph, texts, start)
            states = yield from _through(graph, context[:start], states, 0)
            logits = graph.score(
                states[range(len(texts)), [len(each) - 1 - start for each in texts]]
            )
        else:  # Each text begins like the last, and its cache reuses that.
            cells, text = slice(first, first + 1), without(spans[first])
            yield from (None for _ in alone.read(text))
            logits = alone.logits(text)
        yield Filled((cells,), _chances(logits, question))
        first = cells.stop


def _switch_off_each(engine: GraphEngine, question: Question) -> Results:
    states, parts = _embed(engine, [question.context], 0), engine.shape.heads + 1
    size = -(-parts // -(-parts * len(question.context) // _BATCH))  # in batches of one size
    for layer, own in enumerate(engine.switches):
        for first in range(0, parts, size):
            switches = (own * (1 - np.eye(parts, dtype=np.float32)))[first : first + size]
            variants = states.repeat(len(switches), axis=0)
            ends = yield from _through(engine, (), variants, layer, switches)
            chances = _chances(engine.score(ends[:, -1]), question)
            yield Filled((layer, slice(first, first + size)), chances)
        states = engine.resume((), states, range(layer, layer + 1))


def _swap_each(engine: GraphEngine, question: Question) -> Results:
    context, length = question.context, len(question.context)
    same = shared_length(context, question.other)
    yield from (None for _ in engine.read(context))
    # Until the texts differ their states are the same, so a swap changes nothing.
    yield Filled((slice(None), slice(same)), _chances(engine.logits(context), question))
    both = _embed(engine, [context, question.other], same)
    for layer in range(engine.shape.layers) if same < length else ():
        both = yield from _through(engine, context[:same], both, layer, last=layer + 1)
        start = same
        while start < length:
            count, (own, other) = _side_by_side(length - start), both[:, start - same :]
            variants = own[None].repeat(count, axis=0)
            variants[range(count), range(count)] = other[:count]
            ends = yield from _through(engine, context[:start], variants, layer + 1)
            chances = _chances(engine.score(ends[:, -1]), question)
            yield Filled((layer, slice(start, start := start + count)), chances)


def _side_by_side(length: int) -> int:
    """How many variants, each changed one position later, to run from the first one's change."""
    return max(1, min(length, max(6, length // 5), _BATCH // length))


def _batching(engine: Engine, length: int) -> GraphEngine | None:
    """An export cannot batch, and a long text gains nothing by it."""
    try:
        return require_inspectable(engine) if length <= CHUNK else None
    except SmolvizError:
        return None


def _embed(engine: GraphEngine, texts: list[Context], start: int) -> Floats:
    """From `start` on. A shorter text is padded at its end, which none of its tokens can see."""
    states = np.zeros((len(texts), max(map(len, texts)) - start, engine.shape.hidden), np.float32)
    for row, text in enumerate(texts):
        for position in range(start, len(text)):
            states[row, position - start] = engine.files.weights.embedding(text[position], position)
    return states


def _through(
    engine: GraphEngine,
    before: Context,
    states: Floats,
    first: int,
    switches: Floats | None = None,
    last: int | None = None,
) -> Generator[None, None, Floats]:
    """From layer `first`, up to `last` or the end."""
    layers = range(engine.shape.layers)[first:last]
    at_once = max(1, _PASS * engine.shape.layers // (states.shape[0] * states.shape[1]))
    for index in range(0, len(layers), at_once):
        yield from (None for _ in engine.read(before))
        states = engine.resume(before, states, layers[index : index + at_once], switches)
        switches = None
        yield
    return states


def _chances(logits: Floats, question: Question) -> Floats:
    return np.array([Prediction(row).probabilities(question.tokens) for row in logits])
