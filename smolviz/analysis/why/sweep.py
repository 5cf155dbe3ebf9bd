"""An experiment that runs many variants of one text, and what it has found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from smolviz.analysis.why.spans import Span
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context, Engine, shared_length
from smolviz.model.engines.inspection import require_inspectable
from smolviz.sampling.prediction import Floats

Kind = Literal["words", "removal", "swap"]

LONGEST_TEXT = 1024  # for removal and swap
_LEAST_PASS = 8  # A pass takes as long as this many tokens' arithmetic, just to read the weights.
_OPERATIONS_A_SECOND = 1.4e11


class Question(NamedTuple):
    """All that a sweep's result depends on."""

    kind: Kind
    revision: str
    off: str
    context: Context
    tokens: tuple[int, ...]  # whose chances are noted
    spans: tuple[Span, ...] = ()  # to leave out
    other: Context = ()  # to borrow states from


class Filled(NamedTuple):
    """The chances under some variants, and where in the sweep they belong."""

    cells: tuple[int | slice, ...]
    chances: Floats  # [variants, tokens]


@dataclass(eq=False)
class Sweep:
    """`chances` are by span; by layer and part; or by layer and position. Then by token."""

    question: Question
    chances: Floats  # not a number until that variant has run

    @classmethod
    def plan(cls, question: Question, engine: Engine) -> Sweep:
        return cls(question, np.full((*work(question, engine).shape, len(question.tokens)), np.nan))

    @property
    def finished(self) -> bool:
        return not np.isnan(self.chances).any()

    def add(self, filled: Filled) -> None:
        self.chances[filled.cells] = filled.chances


def standing(chances: Floats) -> Floats:
    """A token's chance or, with a rival, its share of their two. Tokens are on the last axis."""
    if chances.shape[-1] == 1:
        return chances[..., 0]
    return np.asarray(chances[..., 0] / np.maximum(chances.sum(axis=-1), 1e-300))


def work(question: Question, engine: Engine) -> Floats:
    """For each variant, how many tokens' passes it costs. It refuses what cannot be run."""
    length = len(question.context)
    if question.kind == "words":
        if length < 2:
            raise SmolvizError("A text needs two tokens before one can be left out.")
        return np.array([max(_LEAST_PASS, length - end) for _, end in question.spans], float)
    shape = require_inspectable(engine).shape
    if length > LONGEST_TEXT:
        raise SmolvizError(
            f"This experiment takes up to {LONGEST_TEXT:,} tokens, and the text has {length:,}."
        )
    later = np.arange(shape.layers, 0, -1) / shape.layers
    if question.kind == "removal":
        return np.outer(later, np.full(shape.heads + 1, length))
    if len(question.other) != length:
        raise SmolvizError(
            f"The two texts need the same number of tokens, and have {length:,} and "
            f"{len(question.other):,}."
        )
    differs = np.arange(length) >= shared_length(question.context, question.other)
    return np.outer(later, differs * (1.1 * np.arange(length, 0, -1) + 2))


def usual_seconds(engine: Engine) -> float:
    """For one token's pass among many, on an ordinary computer."""
    try:
        counts = require_inspectable(engine).files.weights.counts
    except SmolvizError:
        return 0.002
    return 2 * (counts["attention"] + counts["feed-forward"]) / _OPERATIONS_A_SECOND
