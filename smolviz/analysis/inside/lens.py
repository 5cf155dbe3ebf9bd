"""The logit lens: what the model would predict if it stopped at the embedding, or after a layer."""

from collections.abc import Iterator
from typing import NamedTuple

from smolviz.analysis.inside.tracer import Tracer
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Prediction


class Lens(NamedTuple):
    """A prediction for the embedding and for each layer, at the last token of `context`."""

    context: Context
    layers: list[Prediction]


class Favourites(NamedTuple):
    """For some positions, the top token and its chance at the embedding and after each layer."""

    context: Context
    positions: range
    found: dict[int, list[tuple[int, float]]]  # as far as they are worked out


def lens(tracer: Tracer, context: Context) -> Iterator[Progress | Lens | None]:
    (trace,) = (yield from tracer.trace(context, [len(context) - 1])).values()
    yield Lens(context, [Prediction(logits) for logits in tracer.engine.score(trace.states)])


def favourites(
    tracer: Tracer, context: Context, positions: range
) -> Iterator[Progress | Favourites | None]:
    traces = yield from tracer.trace(context, positions)
    found: dict[int, list[tuple[int, float]]] = {}
    for position in reversed(positions):
        layers = map(Prediction, tracer.engine.score(traces[position].states))
        found[position] = [
            (int(top[0]), float(each.probabilities(top)[0]))
            for each in layers
            for top in [each.top(1)]
        ]
        yield Favourites(context, positions, dict(found))
