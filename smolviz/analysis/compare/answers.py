"""The chance of a whole answer: the product of the chances of its tokens, each after the last."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from smolviz.analysis.compare.windows import Stretch, expected
from smolviz.analysis.table import Row, Table
from smolviz.errors import SmolvizError
from smolviz.formatting import joint_chance, percent
from smolviz.model.engines.engine import CHUNK, Context
from smolviz.model.progress import Progress

if TYPE_CHECKING:
    from smolviz.model.model import Model

_COLUMNS = (
    "answer",
    "tokens",
    "probability",
    "surprisal_bits",
    "pieces",
    "token_probabilities",
    "wording",
    "model",
)


def as_product(labels: Sequence[str], chances: Iterable[float]) -> str:
    pairs = zip(labels, chances, strict=True)
    return " × ".join(f"{label} ({percent(chance)})" for label, chance in pairs)


class Answer(NamedTuple):
    """One answer after one wording, by the model's own chances."""

    model: str
    wording: str
    text: str
    labels: list[str]
    bits: list[float]

    @property
    def chances(self) -> list[float]:
        return [math.exp2(-each) for each in self.bits]

    @property
    def probability(self) -> float:
        return math.exp2(-sum(self.bits))

    def whole(self) -> str:
        chance = self.probability
        return f"{100 * chance:.3g}%" if 1e-6 <= chance < 0.9995 else joint_chance(sum(self.bits))

    def parts(self) -> str:
        return as_product(self.labels, self.chances)


def spaced(text: str, before: str) -> str:
    """People type a word without the space that parts it from the one before."""
    is_after_word = before[-1:].isascii() and bool(before[-1:].strip())
    return f" {text}" if text[:1].isalnum() and is_after_word else text


def answer(model: Model, wording: str, context: Context, text: str) -> Iterator[Progress | Answer]:
    engine, tokens = model.engine, model.encode_continuation(text)
    if not tokens:
        raise SmolvizError("An answer cannot be empty.")
    if len(whole := context + tokens) > engine.context_limit:
        raise SmolvizError(
            f"With its answer the text has {len(whole):,} tokens, and {model.title} reads at most "
            f"{engine.context_limit:,}."
        )
    bits: list[float] = []
    for first in range(len(context), len(whole), CHUNK):
        end = min(first + CHUNK, len(whole))
        yield from engine.read(whole[: end - 1])
        stretch = Stretch(np.array(whole[first:end]), engine.logits(whole[: end - 1], end - first))
        bits += expected(stretch).surprisal_bits.tolist()
    yield Answer(model.title, wording, text, list(map(model.tokenizer.label, tokens)), bits)


def answers_table(answers: Sequence[Answer]) -> Table:
    def rows() -> Iterator[Row]:
        for each in answers:
            parts = " ".join(each.labels), " ".join(f"{chance:.6g}" for chance in each.chances)
            yield (
                each.text,
                len(each.labels),
                each.probability,
                sum(each.bits),
                *parts,
                each.wording,
                each.model,
            )

    return Table(_COLUMNS, rows)
