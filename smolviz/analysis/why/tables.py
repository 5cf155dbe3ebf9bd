"""The tables of `smolviz why`. docs/formats.md describes them."""

import math
from collections.abc import Iterator

import numpy as np

from smolviz.analysis.table import Row, Table
from smolviz.analysis.why.parts import Split
from smolviz.analysis.why.sweep import Sweep
from smolviz.model.text.vocabulary import Vocabulary


def _part(index: int, count: int) -> int | str:
    return "ff" if index == count - 1 else index + 1


def parts_table(split: Split, off: str) -> Table:
    def rows() -> Iterator[Row]:
        yield 0, "embedding", split.embedding, off or None
        for layer, (terms, bias) in enumerate(
            zip(split.parts.tolist(), split.biases.tolist(), strict=True), 1
        ):
            for index, term in enumerate(terms):
                yield layer, _part(index, len(terms)), term, off or None
            if split.biases.any():
                yield layer, "bias", bias, off or None

    return Table(("layer", "part", "contribution", "off"), rows)


def sweep_table(sweep: Sweep, vocabulary: Vocabulary) -> Table:
    kind, _, off, context, tokens, spans, other = sweep.question
    label, shape = vocabulary.label, sweep.chances.shape[:-1]

    def rows() -> Iterator[Row]:
        for cell in np.ndindex(shape):
            chance, rival = (
                *(None if math.isnan(each) else each for each in sweep.chances[cell].tolist()),
                None,
            )[:2]
            place: Row
            more: Row = ()
            if kind == "words":
                start, end = spans[cell[0]]
                place, more = (start, context[start], label(context[start])), (end - start,)
            elif kind == "removal":
                place = cell[0] + 1, _part(cell[1], shape[1])
            else:
                place, more = (
                    (cell[0] + 1, cell[1]),
                    (label(context[cell[1]]), label(other[cell[1]])),
                )
            yield *place, chance, *[rival] * len(tokens[1:]), *more, off or None

    first = {
        "words": ("position", "token_id", "token"),
        "removal": ("layer", "part"),
        "swap": ("layer", "position"),
    }
    last = {"words": ("length",), "removal": (), "swap": ("token", "other_token")}[kind]
    chances = ("probability", "against_probability")[: len(tokens)]
    return Table((*first[kind], *chances, *last, "off"), rows)
