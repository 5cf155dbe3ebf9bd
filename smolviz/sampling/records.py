"""What is kept of a distribution and of a pick."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.settings import Settings

_MOST_DEMOTED = 3
_WATCHED_FOR_DEMOTION = 10


class Candidate(NamedTuple):
    """One row of a chart or a table."""

    token: int | None  # None stands for all the others together.
    rank: int
    logit: float
    model_probability: float
    probability: float
    removed_by: str = ""
    penalised: bool = False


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
    removed_by: tuple[str, ...]
    log_total: float
    penalised: tuple[int, ...] = ()  # the ids whose scores a penalty changed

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
            self.tokens[index] in self.penalised,
        )

    def demoted(self, count: int) -> list[int]:
        """The model's favourites that a penalty has pushed out of the top `count`."""
        below = sorted(zip(self.ranks[count:], self.tokens[count:], strict=True))
        return [token for rank, token in below if rank <= count and token in self.penalised][
            :_MOST_DEMOTED
        ]

    def rows(self, count: int, also: Iterable[int] = ()) -> list[Candidate]:
        """The top `count`, any of `also` that are not among them, then all the others."""
        top = range(min(count, len(self.tokens)))
        indexes = sorted({*top, *map(self.tokens.index, also)})
        return with_others([self.row(index) for index in indexes])


def shortlist(distribution: Distribution, count: int, also: Iterable[int] = ()) -> Shortlist:
    prediction = distribution.prediction
    favourites = distribution.penalised(prediction.top(min(count, _WATCHED_FOR_DEMOTION)))
    tokens = list(dict.fromkeys([*distribution.top(count).tolist(), *also, *favourites]))
    known = {token: rank for rank, token in enumerate(prediction.top(count).tolist(), 1)}
    ids = np.array(tokens)
    return Shortlist(
        tuple(tokens),
        tuple([known.get(token) or prediction.rank(token) for token in tokens]),
        tuple(prediction.logits[ids].tolist()),
        tuple(distribution.probabilities[ids].tolist()),
        tuple(map(distribution.removed_by, tokens)),
        prediction.log_total,
        tuple(distribution.penalised(ids)),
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
