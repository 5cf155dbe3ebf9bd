"""Scoring the prompt while the user looks."""

from functools import partial

from smolviz.analysis.score import score
from smolviz.analysis.transcript import Prompt, Scored
from smolviz.session.events import Change
from smolviz.session.features.lookahead import AFTER_HANDS_REST
from smolviz.session.session import Session
from smolviz.session.threads.mailbox import Timer
from smolviz.session.threads.worker import batched, without_progress


class Scoring:
    """Keeps the current prompt's scores coming until it has them all."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._timer = Timer(session.mailbox, self._start)
        session.listen(Change.JUMP | Change.MODEL, self._start_soon)

    @property
    def busy(self) -> bool:
        return self._timer.running

    def _start_soon(self) -> None:
        self._session.worker.cancel("scoring")
        self._timer.start(AFTER_HANDS_REST)

    def _start(self) -> None:
        session, prompt = self._session, self._session.history.prompt
        if session.predictor:
            job = batched(without_progress(score(session.predictor.model.engine, prompt)))
            session.worker.submit("scoring", job, partial(self._receive, prompt))

    def _receive(self, prompt: Prompt, items: list[Scored]) -> None:
        for item in items:
            prompt.add(item)
        self._session.emit(Change.SCORES)
