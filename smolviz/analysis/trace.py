"""Looking inside a running model."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Shape
from smolviz.model.engines.engine import Context, Engine
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats, Prediction, best

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine

LLAMA_3_8B = Shape(128_256, 8192, 32, 4096, 14_336, 32, 8, 128)


class Embedding(NamedTuple):
    """A token's row of the embedding table, and the rows most like it."""

    row: Floats
    nearest: list[tuple[int, float]]  # other tokens, each with its cosine to this one


class Timing(NamedTuple):
    """The seconds that one prediction takes, with the cache and without."""

    tokens: int
    with_cache: float
    without_cache: float


def require_inspectable(engine: Engine) -> "GraphEngine":
    from smolviz.model.engines.graph_engine import GraphEngine  # ONNX Runtime is slow to import.

    if not isinstance(engine, GraphEngine):
        raise SmolvizError(
            "A ready-made ONNX export gives out only its final scores, so its weights and layers "
            "cannot be seen. Load the model's original safetensors to look inside."
        )
    return engine


def llama_weight_counts(shape: Shape) -> dict[str, int]:
    """What a Llama of this shape holds, with separate input and output tables."""
    head_width = (shape.heads + shape.key_value_heads) * shape.head_size
    return {
        "embeddings": 2 * shape.vocabulary * shape.hidden,
        "attention": shape.layers * 2 * shape.hidden * head_width,
        "feed-forward": shape.layers * 3 * shape.hidden * shape.feed_forward,
        "norms": (2 * shape.layers + 1) * shape.hidden,
    }


def embedding(engine: "GraphEngine", token: int, neighbours: int) -> Embedding:
    table = engine.files.token_table
    row = np.array(table[token])
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table))
    cosines = np.asarray(table @ row / np.maximum(lengths * lengths[token], 1e-30))
    cosines[token] = -np.inf
    return Embedding(row, [(int(each), float(cosines[each])) for each in best(cosines, neighbours)])


def lens(engine: "GraphEngine", tokens: Context) -> list[Prediction]:
    """What the model would predict if it stopped at the embedding, or after each layer."""
    return [Prediction(logits) for logits in engine.score(engine.trace(tokens).states)]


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
