"""Passes made while the user looks: for the coming tokens, and for a hovered bar."""

from smolviz.analysis.generate import generate
from smolviz.session.events import Change
from smolviz.session.features.player import Player
from smolviz.session.session import Session
from smolviz.session.threads.mailbox import Timer

_PICKS = 3  # The third pick needs the predictions after the first two.
_AFTER_PAINT = 0.02
AFTER_HANDS_REST = 0.12  # A moving dial or a typing hand would make every guess wrong.


class Lookahead:
    """The roll is known beforehand, so the generation loop can run before Step is pressed."""

    def __init__(self, session: Session, player: Player) -> None:
        self._session = session
        self._player = player
        self._hovered: int | None = None
        self._guess_timer = Timer(session.mailbox, self._guess)
        self._hover_timer = Timer(session.mailbox, self._guess_hovered)
        session.listen(Change.TEXT, lambda: self._start_after(_AFTER_PAINT))
        session.listen(Change.JUMP | Change.SETTINGS, lambda: self._start_after(AFTER_HANDS_REST))

    @property
    def busy(self) -> bool:
        return self._guess_timer.running or self._hover_timer.running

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
            picks = generate(session.predictor, history.context, session.settings, numbers, keep=1)
            session.worker.submit("ahead", (None for _ in picks))  # The predictor remembers them.

    def _guess_hovered(self) -> None:
        predictor, context = self._session.predictor, self._session.history.context
        if self._hovered is None or not predictor or not context:
            return
        engine = predictor.model.engine
        if len(context) < engine.context_limit and self._hovered < engine.vocabulary_size:
            self._session.worker.submit("hover", predictor.predict((*context, self._hovered)))
