"""The roll, and the record of a pick."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from smolviz.sampling.distribution import Distribution, Filter
from smolviz.sampling.prediction import MOST_CANDIDATES, TokenScore
from smolviz.sampling.settings import Settings


def roll_for(seed: int, number: int) -> float:
    """Generated token `number` (from 0) uses that value of `default_rng(seed).random()`."""
    return np.random.Generator(np.random.PCG64(seed).advance(number)).random()


class Candidate(NamedTuple):
    """One row of a chart or a table."""

    token: int | None  # None stands for all the others together.
    rank: int
    logit: float
    model_probability: float
    probability: float
    removed_by: Filter = ""


def with_others(rows: Sequence[Candidate]) -> list[Candidate]:
    """Add the row that brings both totals to 1."""

    def rest(shares: Iterable[float]) -> float:
        left = 1 - math.fsum(shares)
        return left if left > 1e-14 else 0.0  # Less than that is rounding.

    model = rest(row.model_probability for row in rows)
    return [*rows, Candidate(None, 0, 0.0, model, rest(row.probability for row in rows))]


class Shortlist(Struct, frozen=True, gc=False):
    """The part of a distribution worth keeping. Its tuples hold one entry per token."""

    tokens: tuple[int, ...]
    ranks: tuple[int, ...]
    logits: tuple[float, ...]
    probabilities: tuple[float, ...]
    removed_by: tuple[Filter, ...]
    log_total: float

    def __post_init__(self) -> None:
        columns = (self.tokens, self.ranks, self.logits, self.probabilities, self.removed_by)
        if len(set(map(len, columns))) != 1 or not self.tokens:
            raise ValueError("The lists of candidates differ in length")
        if max(self.logits) > self.log_total:
            raise ValueError("A candidate is more than certain")

    def row(self, index: int) -> Candidate:
        logit = self.logits[index]
        return Candidate(
            self.tokens[index],
            self.ranks[index],
            logit,
            math.exp(logit - self.log_total),
            self.probabilities[index],
            self.removed_by[index],
        )

    def rows(self, count: int, also: Iterable[int] = ()) -> list[Candidate]:
        """The top `count`, any of `also` that are not among them, then all the others."""
        top = range(min(count, len(self.tokens)))
        indexes = sorted({*top, *map(self.tokens.index, also)})
        return with_others([self.row(index) for index in indexes])


def shortlist(distribution: Distribution, count: int, also: Iterable[int] = ()) -> Shortlist:
    prediction = distribution.prediction
    tokens = list(dict.fromkeys([*distribution.top(count).tolist(), *also]))
    known = {token: rank for rank, token in enumerate(prediction.top(count).tolist(), 1)}
    ids = np.array(tokens)
    return Shortlist(
        tuple(tokens),
        tuple([known.get(token) or prediction.rank(token) for token in tokens]),
        tuple(prediction.logits[ids].tolist()),
        tuple(distribution.probabilities[ids].tolist()),
        tuple(map(distribution.removed_by, tokens)),
        prediction.log_total,
    )


class Pick(Struct, frozen=True, gc=False):
    """One generated token and everything that led to it. It is never worked out again."""

    token: int
    roll: float | None  # None for a token that the user forced.
    span: tuple[float, float]
    settings: Settings
    score: TokenScore
    candidates: Shortlist

    def __post_init__(self) -> None:
        if self.token not in self.candidates.tokens:
            raise ValueError("The token is missing from its own candidates")

    @property
    def forced(self) -> bool:
        return self.roll is None

    @property
    def probability(self) -> float:
        return self.candidates.probabilities[self.candidates.tokens.index(self.token)]

    def rows(self, count: int) -> list[Candidate]:
        return self.candidates.rows(count, also=[self.token])


def draw(distribution: Distribution, number: int, keep: int = MOST_CANDIDATES) -> Pick:
    """Pick generated token `number` by its roll, recording the `keep` top candidates."""
    roll = roll_for(distribution.settings.seed, number)
    return _record(distribution, distribution.ruler.token_at(roll), roll, keep)


def force(distribution: Distribution, token: int) -> Pick:
    return _record(distribution, token, None, MOST_CANDIDATES)


def _record(distribution: Distribution, token: int, roll: float | None, keep: int) -> Pick:
    return Pick(
        token,
        roll,
        distribution.ruler.span(token),
        distribution.settings,
        distribution.prediction.score(token),
        shortlist(distribution, keep, also=[token]),
    )
