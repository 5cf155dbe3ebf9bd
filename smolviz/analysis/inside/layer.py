"""More about one layer than its diagram holds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smolviz.analysis.inside.tracer import Tracer
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats, best

_PUSHED = 5


class LayerDetail(NamedTuple):
    """The tokens that a layer's parts push toward, and its neurons before the activation."""

    head_pushes: list[list[int]]  # none for a part that is switched off
    feed_forward_pushes: list[int]
    widened: dict[str, Floats]  # by the name of the matrix


class Activity(NamedTuple):
    """One layer's neurons over a text. Positions from `start` on are filled in."""

    context: Context
    neurons: Floats  # [positions, neurons]
    start: int


def layer_detail(
    tracer: Tracer, context: Context, layer: int
) -> Iterator[Progress | LayerDetail | None]:
    """A part pushes toward the tokens that its addition would score highest by itself."""
    (trace,) = (yield from tracer.trace(context, [len(context) - 1])).values()
    weights = tracer.engine.files.weights
    mixes, added = trace.mixes[layer], trace.feed_forward_added[layer]
    matrix = weights.output_of(layer, mixes, trace.attention_added[layer]).matrix
    by_head = (mixes[:, None] @ matrix.reshape(*mixes.shape, -1))[:, 0]
    # The scores of nothing at all are those of the final norm's bias, where there is one.
    *scores, bias = tracer.engine.score(np.vstack([by_head, added, np.zeros_like(added)]))
    switched = zip(scores, tracer.engine.switches[layer], strict=True)
    pushes: list[list[int]] = [
        best(each - bias, _PUSHED).tolist() * int(on) for each, on in switched
    ]
    *widening, _ = weights.feed_forward(layer).items()
    state = trace.feed_forward_inputs[layer]
    yield LayerDetail(pushes[:-1], pushes[-1], {name: each.times(state) for name, each in widening})


def activity(tracer: Tracer, context: Context, layer: int) -> Iterator[Progress | Activity | None]:
    """From the end of the text backwards, since that is where people look."""
    start = len(context)
    neurons = np.zeros((start, tracer.engine.shape.feed_forward), np.float32)
    while start:
        positions = range(max(0, start - tracer.at_once), start)
        traces = yield from tracer.trace(context, positions)
        neurons[positions] = [traces[at].neurons[layer] for at in positions]
        yield Activity(context, neurons, start := positions.start)


def matches_moved(query: Floats, key: Floats, speeds: Floats, moves: range) -> Floats:
    """Their match if the query stood so many positions later, with nothing else changed."""
    # Each number of the first half pairs with one of the second. A pair turns as a complex number.
    turned = 2 * len(speeds)
    asked, offered = (np.array([1, 1j]) @ each[:turned].reshape(2, -1) for each in (query, key))
    turns, still = np.exp(1j * np.outer(moves, speeds)), query[turned:] @ key[turned:]
    return np.asarray(((turns @ (asked * offered.conj())).real + still) / len(query) ** 0.5)
