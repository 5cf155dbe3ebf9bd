"""Rows of the embedding table, and how context pulls one token's states apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from smolviz.analysis.inside.tracer import Tracer
from smolviz.errors import SmolvizError
from smolviz.sampling.prediction import Floats, best

if TYPE_CHECKING:
    from smolviz.model.model import Model

_NEIGHBOURS = 10


class Neighbours(NamedTuple):
    """The rows most like one token's."""

    token: int
    nearest: list[tuple[int, float]]  # other tokens, each with its cosine to this one


class Drift(NamedTuple):
    """One token in two texts."""

    token: int
    states: Floats  # [2, layers + 1, hidden]


def cosine(left: Floats, right: Floats) -> Floats:
    """Along the last axis: 1 for the same direction, and 0 at right angles."""
    lengths = np.linalg.norm(left, axis=-1) * np.linalg.norm(right, axis=-1)
    return np.asarray((left * right).sum(axis=-1) / np.maximum(lengths, 1e-30))


def neighbours(tracer: Tracer, token: int) -> Iterator[Neighbours]:
    table, lengths = tracer.engine.files.weights.table("tokens"), tracer.row_lengths
    cosines = np.asarray(table @ table[token] / np.maximum(lengths * lengths[token], 1e-30))
    others = [each for each in best(cosines, _NEIGHBOURS + 1).tolist() if each != token]
    yield Neighbours(token, [(each, float(cosines[each])) for each in others[:_NEIGHBOURS]])


def drift(tracer: Tracer, model: Model, texts: tuple[str, str]) -> Iterator[Drift | None]:
    """It follows the last word that the texts share, or failing that any token."""
    engine, tokenizer = tracer.engine.blank(), model.tokenizer
    first, second = (model.encode(text).tokens for text in texts)
    shared = [token for token in first[len(tokenizer.start) :] if token in second]
    if not (shared and all(texts)):
        raise SmolvizError("These texts share no token. End both with the same word.")
    words = [token for token in shared if any(map(str.isalnum, tokenizer.text([token])))]
    token, states = (words or shared)[-1], []
    for tokens in (first, second):
        position = len(tokens) - 1 - tokens[::-1].index(token)
        yield from (None for _ in engine.read(tokens))
        states.append(engine.trace(tokens, [position])[0].states)
        yield None
    yield Drift(token, np.array(states))
