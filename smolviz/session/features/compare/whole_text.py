"""Both models along the whole text, and what each expected at one token of it."""

import time
from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from smolviz.analysis.compare.surprise import (
    Reading,
    Surprise,
    Totals,
    added_bytes,
    share_tokens,
    surprises,
)
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Prediction
from smolviz.session.events import Change
from smolviz.session.features.compare.second import Compare
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry

if TYPE_CHECKING:
    from smolviz.model.model import Model

_BETWEEN_NEWS = 0.25
_TOP = 12


class Compared(NamedTuple):
    """As far as the two have read."""

    context: Context
    found: list[Surprise]
    totals: Totals
    shares_tokens: bool

    @property
    def is_whole(self) -> bool:
        return len(self.found) == len(self.context)

    def gap(self, position: int) -> float | None:
        """In bits. Above 0, the second model was more surprised."""
        _, bits, other, *_ = self.found[position] if position < len(self.found) else Surprise(0)
        return None if bits is None or other is None else other - bits

    def most_different(self, count: int) -> list[int]:
        sizes = {at: abs(gap) for at in range(len(self.found)) if (gap := self.gap(at)) is not None}
        return sorted(sizes, key=lambda at: -sizes[at])[:count]


class Candidate(NamedTuple):
    """A token's chance by each model, where that has such a token."""

    label: str
    first: float | None
    second: float | None


class Both(NamedTuple):
    """The real token, and then the two models' favourites by turns."""

    position: int
    candidates: list[Candidate]


def _compare(first: Model, second: Model, context: Context) -> Iterator[Compared | None]:
    made, due = Compared(context, [], Totals(True), share_tokens(first, second)), 0.0
    for surprise in surprises(Reading.of_tokens(first, context), second):
        if surprise:
            made.found.append(surprise)
            made.totals.add(surprise, len(first.tokenizer.piece(surprise.token).data))
        elif time.monotonic() > due:
            due = time.monotonic() + _BETWEEN_NEWS
            yield made._replace(found=made.found.copy(), totals=copy(made.totals))
        else:
            yield None
    yield made


def _their_tokens(first: Model, second: Model, context: Context, position: int) -> Context:
    """The second model's, up to the same byte."""
    if share_tokens(first, second):
        return context[:position]
    ours = Reading.of_tokens(first, context)
    tokens = tuple((theirs := Reading.of_text(second, ours.text)).tokens())
    wanted = (
        sum(len(first.tokenizer.piece(each).data) for each in context[:position])
        - added_bytes(ours)
        + added_bytes(theirs)
    )
    ends = list(accumulate(len(second.tokenizer.piece(each).data) for each in tokens))
    if wanted not in ends:
        raise SmolvizError("The second model has no token that starts here.")
    return tokens[: ends.index(wanted) + 1]


def _both(
    first: Model, second: Model, context: Context, position: int
) -> Iterator[Progress | Both]:
    if not position:
        raise SmolvizError("Nothing comes before the first token.")
    sides = []
    for model, tokens in (
        (first, context[:position]),
        (second, _their_tokens(first, second, context, position)),
    ):
        if len(tokens) >= model.engine.context_limit:
            raise SmolvizError(
                f"This is past the {model.engine.context_limit:,} tokens that {model.title} reads "
                "at once."
            )
        yield from model.engine.read(tokens)
        sides.append((model.tokenizer, Prediction(model.engine.logits(tokens)[0])))
    tops = [
        [(side, token) for token in each.top(_TOP).tolist()] for side, (_, each) in enumerate(sides)
    ]
    rows: dict[str, Candidate] = {}
    for side, token in [
        (0, context[position]),
        *(each for pair in zip(*tops, strict=False) for each in pair),
    ]:
        label, data = sides[side][0].label(token), sides[side][0].piece(token).data
        ids = (
            token
            if token < words.size and words.piece(token).data == data
            else words.token_for(data.decode(errors="replace"))
            for words, _ in sides
        )
        chances = (
            None if own is None else float(each.probabilities([own])[0])
            for own, (_, each) in zip(ids, sides, strict=True)
        )
        rows.setdefault(label, Candidate(label, *chances))
    yield Both(position, list(rows.values()))


class WholeText:
    """It is worked out only while its page is open."""

    def __init__(self, session: Session, compare: Compare) -> None:
        announce = partial(session.emit, Change.COMPARE)
        self.compared: Inquiry[Compared] = Inquiry(session.worker, "whole text", announce)
        self.both: Inquiry[Both] = Inquiry(session.worker, "both", announce)
        self._session = session
        self._compare = compare
        session.listen(Change.TEXT | Change.VIEW | Change.COMPARE | Change.SELECTION, self._ask)

    def _ask(self) -> None:
        session, second = self._session, self._compare.slot.model
        view, context = session.view, session.history.context
        if not (session.predictor and second and context) or (view.tab, view.compare_page) != (
            "compare",
            "text",
        ):
            self.compared.ask(None)
            self.both.ask(None)
            return
        self.compared.ask(partial(_compare, session.predictor.model, second, context))
        done, position = self.compared.result, session.selected
        if position is None and done and done.is_whole:
            position = min(
                done.most_different(2), key=lambda at: at == 1, default=None
            )  # 1 is seldom typical.
        job = partial(_both, session.predictor.model, second, context, position or 0)
        self.both.ask(None if position is None else job)
