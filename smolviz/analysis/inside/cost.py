"""What a model costs: its weights, its cache, and the time that the cache saves."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smolviz.analysis.inside.tracer import Tracer
from smolviz.model.config import Shape
from smolviz.model.engines.engine import Context, Engine
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats

LLAMA_3_8B = Shape(128_256, 8192, 32, 4096, 14_336, 32, 8, 128)
_MOST_KEPT_SHOWN = 12


class Timing(NamedTuple):
    """The seconds that one prediction takes, with the cache and without."""

    tokens: int
    with_cache: float
    without_cache: float


class Kept(NamedTuple):
    """What the cache holds for the last tokens of a text."""

    context: Context
    positions: range
    keys: Floats  # [layers, positions, the heads' numbers side by side]
    values: Floats


def llama_weight_counts(shape: Shape) -> dict[str, int]:
    """What a Llama of this shape holds, with separate input and output tables."""
    head_width = (shape.heads + shape.key_value_heads) * shape.head_size
    return {
        "embeddings": 2 * shape.vocabulary * shape.hidden,
        "attention": shape.layers * 2 * shape.hidden * head_width,
        "feed-forward": shape.layers * 3 * shape.hidden * shape.feed_forward,
        "norms": (2 * shape.layers + 1) * shape.hidden,
    }


def kept(tracer: Tracer, context: Context) -> Iterator[Progress | Kept]:
    engine, shape = tracer.engine, tracer.engine.shape
    positions = range(len(context))[-_MOST_KEPT_SHOWN:]
    yield from engine.read(context)
    keys, values = (
        each[:, :: shape.heads // shape.key_value_heads]  # Heads that share them count once.
        .transpose(0, 2, 1, 3)
        .reshape(shape.layers, len(positions), -1)
        for each in engine.cached(context, np.array([[positions]]))
    )
    yield Kept(context, positions, keys, values)


def time_cache(engine: Engine, tokens: Context) -> Iterator[Progress | Timing]:
    """Time the last token's pass from nothing, and again with the earlier tokens cached."""
    engine = engine.blank()
    without, start = 0.0, time.perf_counter()
    for progress in engine.read(tokens):
        without += time.perf_counter() - start
        yield progress
        start = time.perf_counter()
    engine.logits(tokens)
    without += time.perf_counter() - start
    repeats = []
    for _ in range(3):
        engine.forget(len(tokens) - 1)
        start = time.perf_counter()
        engine.logits(tokens)
        repeats.append(time.perf_counter() - start)
    yield Timing(len(tokens), sorted(repeats)[1], without)
