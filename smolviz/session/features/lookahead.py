"""Work done while the user looks: the coming tokens, a hovered bar, and the prompt's scores."""

from functools import partial
from typing import NamedTuple

from smolviz.analysis.generate import generate
from smolviz.analysis.predictor import distribution_of
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import Pick
from smolviz.session.events import Change, Timer
from smolviz.session.features.player import Player, next_pick
from smolviz.session.session import Session
from smolviz.session.threads.worker import batched

_PICKS = 3  # The third pick needs the predictions after the first two.
_AFTER_PAINT = 0.02
_AFTER_HANDS_REST = 0.12  # A moving dial or a typing hand would make every guess wrong.


class Coming(NamedTuple):
    """The pick that Step would make now, and the distribution that would follow it."""

    pick: Pick
    distribution: Distribution


class Lookahead:
    """The roll is known beforehand, so the generation loop can run before Step is pressed."""

    def __init__(self, session: Session, player: Player) -> None:
        self._session = session
        self._player = player
        self._hovered: int | None = None
        self._guess_timer = Timer(session.mailbox, self._guess)
        self._hover_timer = Timer(session.mailbox, self._guess_hovered)
        self._score_timer = Timer(session.mailbox, self._score)
        session.listen(Change.TEXT, lambda: self._start_after(_AFTER_PAINT))
        session.listen(Change.JUMP | Change.SETTINGS, lambda: self._start_after(_AFTER_HANDS_REST))
        session.listen(Change.JUMP | Change.MODEL, self._score_soon)

    @property
    def busy(self) -> bool:
        return self._guess_timer.running or self._hover_timer.running or self._score_timer.running

    def coming(self) -> Coming | None:
        session, history = self._session, self._session.history
        if not session.predictor or not session.distribution:
            return None
        pick = next_pick(session.distribution, len(history.steps))
        cached = session.predictor.known((*history.context, pick.token))
        return Coming(pick, distribution_of(cached, session.settings)) if cached else None

    def hover(self, token: int | None) -> None:
        if token != self._hovered:
            self._hovered = token
            self._session.worker.cancel("hover")
            self._hover_timer.start(_AFTER_PAINT * 3)

    def _start_after(self, delay: float) -> None:
        self._session.worker.cancel("hover")
        self._session.worker.cancel("ahead")
        self._guess_timer.start(delay)

    def _guess(self) -> None:
        session, history = self._session, self._session.history
        if session.predictor and history.context and not self._player.flat_out:
            numbers = range(len(history.steps), len(history.steps) + _PICKS)
            rounds = generate(
                session.predictor, history.context, [session.settings], numbers, keep=1
            )
            guessed = partial(session.emit, Change.AHEAD)
            session.worker.submit("ahead", (None for _ in rounds), on_end=guessed)

    def _guess_hovered(self) -> None:
        predictor, context = self._session.predictor, self._session.history.context
        if self._hovered is None or not predictor or not context:
            return
        engine = predictor.model.engine
        if len(context) < engine.context_limit and self._hovered < engine.vocabulary_size:
            self._session.worker.submit("hover", predictor.predict((*context, self._hovered)))

    def _score_soon(self) -> None:
        self._session.worker.cancel("scoring")
        self._score_timer.start(_AFTER_HANDS_REST)

    def _score(self) -> None:
        session, prompt = self._session, self._session.history.prompt
        if session.predictor:
            scoring = batched(session.predictor.score(prompt.tokens, prompt.scores))
            session.worker.submit("scoring", scoring, lambda _: session.emit(Change.SCORES))
