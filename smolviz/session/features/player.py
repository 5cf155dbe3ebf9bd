"""Stepping, forcing and auto-play."""

import math
import time
from collections import deque

from smolviz.analysis.generate import full_notice, generate, stop_reason
from smolviz.errors import SmolvizError
from smolviz.sampling.draw import draw, force
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import random_seed
from smolviz.session.events import Change
from smolviz.session.history.tree import Step
from smolviz.session.session import Session
from smolviz.session.threads.mailbox import Timer
from smolviz.session.threads.worker import batched, without_progress

FLAT_OUT = math.inf
SPEEDS = (0.5, 1, 2, 3, 5, 8, 12, 20, 30, FLAT_OUT)
_AFTER_NEW_SETTINGS = 0.1


class Player:
    """Adds tokens to the text: on a press, at a pace, or flat out."""

    def __init__(self, session: Session) -> None:
        self.playing = False
        self.speed: float = 3
        self.limit = 200
        self.stopped_because = ""
        self._session = session
        # Presses wait here for their prediction: a token to force, or None for a draw.
        self._presses: deque[int | None] = deque()
        self._merge = False
        self._advancing = False
        self._last_step = 0
        self._due = 0.0
        self._timer = Timer(session.mailbox, self._tick)
        session.listen(Change.SETTINGS, self._follow_settings)
        session.listen(Change.JUMP, self._interrupt)
        session.listen(Change.NEXT, self._advance)

    @property
    def waiting(self) -> int:
        return len(self._presses)

    @property
    def flat_out(self) -> bool:
        return self.playing and self.speed == FLAT_OUT

    @property
    def can_step(self) -> bool:
        session = self._session
        return bool(session.models.loading or (session.predictor and session.history.context))

    def step(self) -> None:
        if self._session.hidden and self._session.distribution:
            self._session.reveal()
        else:
            self.press(None)

    def press(self, *tokens: int | None) -> None:
        """Append each token, or for None a drawn one, as soon as its prediction is there."""
        if tokens and self.can_step:
            self._session.worker.cancel("play")  # It starts again from the new token.
            self._presses.extend(tokens)
            self._advance()
            if self._presses and not self.playing:
                self._session.emit(Change.PLAYER)  # Back can now take this press away.

    def force_text(self, text: str) -> None:
        if not (predictor := self._session.predictor):
            raise SmolvizError("Text can only be forced while its model is loaded.")
        tokens, limit = (
            predictor.model.encode_continuation(text),
            predictor.model.engine.context_limit,
        )
        if (total := len(self._session.history.context) + len(tokens)) > limit:
            raise SmolvizError(
                f"That would make {total:,} tokens, and {predictor.model.title} reads at most "
                f"{limit:,}."
            )
        self.pause()
        self.press(*tokens)

    def force_at(self, position: int, token: int) -> None:
        """Take another token in place of the one at this position. The old one keeps its branch."""
        self._redo_from(position, token)

    def reroll(self) -> None:
        if self._session.history.steps and self._session.predictor:
            self._session.change_settings(seed=random_seed())
            self._redo_from(len(self._session.history.context) - 1, None)

    def _redo_from(self, position: int, token: int | None) -> None:
        if self._session.predictor and position > 0:
            self._session.keep_first(position)
            self._merge = True
            self.press(token)

    def back(self) -> None:
        node = self._session.history.node
        if self._presses and not self.playing:
            self._presses.pop()
        elif isinstance(node, Step):
            self._session.go_to(node.parent)

    def reset(self) -> None:
        self._session.go_to(self._session.history.prompt)

    def set_pace(self, speed: float, limit: int) -> None:
        changed_limit, self.speed, self.limit = limit != self.limit, speed, limit
        if changed_limit:
            self._session.notices.settle(["limit"])
            self._aim_at_limit()
        if self.playing and not self._presses:
            self._session.worker.cancel("play")
            self._due = time.monotonic()
            self._timer.start(0)
        self._session.emit(Change.PLAYER)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        self.playing, self._merge, self._due = True, False, time.monotonic()
        self._aim_at_limit()
        self._announce("")
        self._tick()

    def pause(self, because: str = "") -> None:
        if self.playing or because:
            self.playing = self._merge = False
            self._presses.clear()
            self._timer.stop()
            self._session.worker.cancel("play")
            self._announce(because)

    def _aim_at_limit(self) -> None:
        made = len(self._session.history.steps)
        self._last_step = self.limit if made < self.limit else made + self.limit

    def _interrupt(self) -> None:
        self._presses.clear()
        self._merge = False
        self.pause()
        self._announce("")

    def _announce(self, because: str) -> None:
        self.stopped_because = because
        self._session.emit(Change.PLAYER)

    def _tick(self) -> None:
        if not self.can_step:
            self.pause()
        elif not self._presses:
            self.press(None)

    def _advance(self) -> None:
        if self._advancing:  # Each step announces a change, which leads back here.
            return
        self._advancing = True
        try:
            while self._presses and self._session.next.cached:
                self._take(self._presses.popleft())
        except BaseException:
            self._interrupt()
            raise
        finally:
            self._advancing = False

    def _take(self, token: int | None) -> None:
        session, history = self._session, self._session.history
        model, distribution = session.model, session.distribution
        assert model and distribution
        if full := full_notice(model, history.context):
            self.pause(full)
            return
        pick = draw(distribution) if token is None else force(distribution, token)
        self._append([pick])
        if self.flat_out:
            self._stream()
        elif self.playing:
            self._due = max(self._due + 1 / self.speed, time.monotonic())
            self._timer.start(self._due - time.monotonic())

    def _append(self, picks: list[Pick]) -> None:
        session, history = self._session, self._session.history
        session.grow(picks, merge=self._merge)
        assert session.model
        self._merge = self.playing
        reason = stop_reason(session.model, history.context, picks[-1].settings, len(history.steps))
        if not self.playing:
            if reason != self.stopped_because:
                self._announce(reason)
        elif reason or len(history.steps) >= self._last_step:
            self.pause(reason or f"it reached your limit of {self.limit:,} tokens")

    # Flat out, the worker runs the loop by itself.

    def _stream(self) -> None:
        session, history = self._session, self._session.history
        assert session.predictor
        numbers = range(len(history.steps), self._last_step)
        picks = generate(session.predictor, history.context, session.settings, numbers)
        session.worker.submit("play", batched(without_progress(picks)), self._receive, self.pause)

    def _receive(self, picks: list[Pick]) -> None:
        try:
            self._append(picks)
        except BaseException:
            self._interrupt()
            raise

    def _follow_settings(self) -> None:
        """Tokens that are drawn but not yet shown are dropped, and the loop starts again."""
        if self.flat_out:
            self._session.worker.cancel("play")
            if not self._timer.running:
                self._timer.start(_AFTER_NEW_SETTINGS)
