"""A model's scores along a text that may be longer than its context."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context, Engine
from smolviz.model.text.tokenizer import Tokenizer
from smolviz.sampling.prediction import Floats, Ids

LONGEST_WINDOW = 8192  # A longer one costs gigabytes, and changes a loss very little.
_LOGITS_AT_ONCE = 6_000_000
_PIECE, _LEAD = 20_000, 16  # characters
_BETWEEN_WORDS = re.compile(r"(?<=\w)(?= \w)|(?<=\S\n)(?=\w)")


class Stretch(NamedTuple):
    """Some tokens, each with the logits that the model gave just before it."""

    tokens: Ids
    logits: Floats


class Expected(NamedTuple):
    """A stretch's softmax, in parts: its log is `gaps - log_totals`."""

    gaps: Floats
    log_totals: Floats
    weights: Floats  # exp(gaps)
    surprisal_bits: Floats


def tokens_of(tokenizer: Tokenizer, text: str) -> Iterator[int]:
    """Those of `encode`, made a piece at a time. Each piece is read after the last one's end."""
    start, lead = 0, ""
    while start < len(text):
        found = _BETWEEN_WORDS.search(text, start + _PIECE)
        end = found.start() if found else len(text)
        known = len(tokenizer.encode(lead)) if lead else 0
        yield from tokenizer.encode(lead + text[start:end])[known:]
        start, lead = end, text[end - _LEAD : end]


def stretches(
    engine: Engine, tokens: Iterable[int], window: int, start: Context = ()
) -> Iterator[Stretch | None]:
    """Every token from the second on, once. A window begins with the last one's second half.

    `start` goes before every window but the first, which has its own. None comes between passes.
    """
    stream, at_once = iter(tokens), max(1, _LOGITS_AT_ONCE // engine.vocabulary_size)
    held = tuple(islice(stream, 1))
    while new := tuple(islice(stream, window - len(held))):
        done, held = len(held), held + new
        for first in range(done, len(held), at_once):
            end = min(first + at_once, len(held))
            yield from (None for _ in engine.read(held[:-1]))
            yield Stretch(np.array(held[first:end]), engine.logits(held[: end - 1], end - first))
        held = (*start[: window // 4], *held[-(window // 2) :])


def expected(stretch: Stretch) -> Expected:
    gaps = stretch.logits
    gaps -= gaps.max(axis=1, keepdims=True)
    weights = np.exp(gaps)
    log_totals = np.log(weights.sum(axis=1).astype(np.float64))
    if not np.isfinite(log_totals).all():
        raise SmolvizError("The model's scores are not numbers: its weights are damaged.")
    own = gaps[np.arange(len(gaps)), stretch.tokens]
    return Expected(gaps, log_totals, weights, (log_totals - own) / np.log(2))
