"""Scoring the prompt while the user looks."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from smolviz.analysis.replies import reply_spans
from smolviz.analysis.score import score
from smolviz.analysis.transcript import Prompt, Scored
from smolviz.model.engines.engine import Engine
from smolviz.session.events import Change
from smolviz.session.features.lookahead import AFTER_HANDS_REST
from smolviz.session.session import Session
from smolviz.session.threads.mailbox import Timer
from smolviz.session.threads.worker import batched, without_progress

if TYPE_CHECKING:
    from smolviz.model.model import Model


def _scores_of(prompt: Prompt, engine: Engine) -> Iterator[tuple[Prompt, list[Scored]] | None]:
    batches = batched(without_progress(score(engine, prompt)))
    return ((prompt, items) if items else None for items in batches)


def _replies_of(model: Model, prompt: Prompt) -> Iterator[list[range] | None]:
    spans = []
    for span in reply_spans(model, prompt):
        spans.append(span)
        yield None
    yield spans


class Scoring:
    """Keeps the current prompt's scores coming until it has them all."""

    def __init__(self, session: Session) -> None:
        self.replies: list[range] | None = None  # in a chat's prompt, once they are found
        self._session = session
        self._timer = Timer(session.mailbox, self._start)
        session.listen(Change.JUMP | Change.MODEL, self._start_soon)

    @property
    def busy(self) -> bool:
        return self._timer.running

    def _start_soon(self) -> None:
        self._session.worker.cancel("scoring")
        self._session.worker.cancel("replies")
        self._session.rescored = self.replies = None
        self._timer.start(AFTER_HANDS_REST)

    def _start(self) -> None:
        session, history, off = self._session, self._session.history, self._session.settings.off
        if not (session.predictor and session.whole_predictor):
            return
        if history.prompt.chat and history.context:
            job = _replies_of(session.predictor.model, history.prompt)
            session.worker.submit("replies", job, self._receive_replies)
        jobs: list[tuple[Prompt, Engine]] = []
        if off or any(step.pick.settings.off for step in history.steps):
            session.rescored = Prompt(history.prompt.model, "", tokens=history.context, off=off)
            jobs.append((session.rescored, session.predictor.model.engine))
        jobs.append((history.prompt, session.whole_predictor.model.engine))  # These are saved.
        session.worker.submit("scoring", chain(*(_scores_of(*job) for job in jobs)), self._receive)

    def _receive_replies(self, spans: list[range]) -> None:
        self.replies = spans
        self._session.emit(Change.SCORES)

    def _receive(self, result: tuple[Prompt, list[Scored]]) -> None:
        prompt, items = result
        for item in items:
            prompt.add(item)
        self._session.emit(Change.SCORES)
