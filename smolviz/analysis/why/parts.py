"""A token's score, split exactly among the parts of the model that added to the state."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.predictor import CachedPrediction, Predictor
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import Trace


class Split(NamedTuple):
    """Terms that add up to a token's score above its rival's, or above the vocabulary's mean."""

    embedding: float
    parts: Floats  # [layers, heads + 1], with the feed-forward last
    biases: Floats  # [layers]: attention's own, and in the last layer the final norm's too
    trace: Trace

    @property
    def total(self) -> float:
        return self.embedding + float(self.parts.sum() + self.biases.sum())


class Explanation(NamedTuple):
    """A prediction, the token that is asked about, and where its score came from."""

    cached: CachedPrediction
    tokens: tuple[int, ...]  # the token, and its rival if it has one
    split: Split | None
    problem: str = ""  # why there is no split


def explain(
    predictor: Predictor, tracer: Tracer, context: Context, token: int | None, rival: int | None
) -> Iterator[Progress | Explanation | None]:
    """With no token, it is about the model's favourite."""
    cached = yield from predictor.predict(context)
    token = int(cached.prediction.top(1)[0]) if token is None else token
    tokens = (token,) if rival in (None, token) else (token, rival)
    try:
        (trace,) = (yield from tracer.trace(context, [len(context) - 1])).values()
    except SmolvizError as error:
        yield Explanation(cached, tokens, None, str(error))
    else:
        yield Explanation(cached, tokens, _split(tracer, trace, tokens))


def _split(tracer: Tracer, trace: Trace, tokens: tuple[int, ...]) -> Split:
    """With the final norm's divisor held at its real value, the score is linear in the state."""
    engine, weights = tracer.engine, tracer.engine.files.weights
    tables, state = weights.tables, trace.states[-1].astype(np.float64)
    rival_row = tables["output"][tokens[1]] if tokens[1:] else tracer.mean_output_row
    row = tables["output"][tokens[0]].astype(np.float64) - rival_row
    # A layer norm, unlike an RMS norm, first takes the mean away and last adds a bias.
    is_centred, bias = "norm bias" in tables, tables.get("norm bias", np.zeros(len(state)))
    scaled = (state - is_centred * state.mean()) * tables["norm scale"]
    normalised = engine.normalise_and_score(trace.states[-1:])[0][0]
    direction = row * tables["norm scale"] * (scaled @ (normalised - bias)) / (scaled @ scaled)
    direction -= is_centred * direction.mean()

    pulled_back, own = [], []
    for layer, (mixes, added) in enumerate(zip(trace.mixes, trace.attention_added, strict=True)):
        output = weights.output_of(layer, mixes, added)
        pulled_back.append(output.matrix @ direction.astype(np.float32))
        own.append(output.bias)
    heads = (trace.mixes * np.reshape(pulled_back, trace.mixes.shape)).sum(axis=-1)
    biases = np.array([0 if each is None else each @ direction for each in own], np.float64)
    biases[-1] += row @ bias
    parts = np.column_stack([heads, trace.feed_forward_added @ direction])
    return Split(float(trace.states[0] @ direction), parts, biases, trace)
