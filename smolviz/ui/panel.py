"""What panels have in common: they redraw once after any burst of changes, and only if visible."""

import time
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from smolviz.session.events import Callback, Change
from smolviz.session.preferences import Preferences
from smolviz.session.workbench import Workbench
from smolviz.ui.look import Look
from smolviz.ui.shield import shielded

# While the model streams, painting more often than this only takes its cores away.
_STREAMING_GAP = 0.125
_PRESENTED_BARS = 6
_STREAMED = Change.TEXT | Change.NEXT | Change.SELECTION | Change.SCORES | Change.RUNS


class _Batch:
    """Panels that will redraw together."""

    def __init__(self, parent: QObject, gap: float) -> None:
        self.timer = QTimer(parent, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.flush)
        self.stale: dict[Panel, None] = {}
        self._gap = gap
        self._last = 0.0

    def add(self, panel: "Panel") -> None:
        if panel not in self.stale and panel.isVisible():
            self.stale[panel] = None
            if not self.timer.isActive():
                self.timer.start(max(0, round((self._last + self._gap - time.monotonic()) * 1000)))

    def flush(self) -> None:
        self._last = time.monotonic()
        stale, self.stale = self.stale, {}
        for panel in stale:
            if panel.isVisible():
                panel.redraw()


class Redraws(QObject):
    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self.now = _Batch(self, 0)
        self.soon = _Batch(self, _STREAMING_GAP)
        self._endings: list[Callback] = []

    @property
    def pending(self) -> bool:
        return self.now.timer.isActive() or self.soon.timer.isActive()

    def follow(self, panel: "Panel") -> None:
        listen = self._bench.session.listen
        self._endings += [
            listen(panel.follows & _STREAMED, partial(self._add_streamed, panel)),
            listen(panel.follows & ~_STREAMED, partial(self.now.add, panel)),
        ]

    def _add_streamed(self, panel: "Panel") -> None:
        streaming = self._bench.player.flat_out or panel.is_streaming()
        (self.soon if streaming else self.now).add(panel)

    def hurry(self) -> None:
        """When a stream ends, its last state does not wait."""
        if self.soon.stale and not self._bench.player.playing:
            self.soon.timer.start(0)

    def end(self) -> None:
        for batch in (self.now, self.soon):
            batch.timer.stop()
            batch.stale.clear()
        while self._endings:
            self._endings.pop()()


@dataclass(frozen=True)
class Stage:
    """What the window hands to every panel."""

    bench: Workbench
    look: Look
    redraws: Redraws
    actions: dict[str, QAction]
    preferences: Preferences
    presenting: bool


@shielded
class Panel(QFrame):
    follows: ClassVar[Change]

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage = stage
        self.bench = stage.bench
        self.session = stage.bench.session
        self.look = stage.look
        stage.redraws.follow(self)

    def redraw(self) -> None:
        raise NotImplementedError

    @property
    def bar_count(self) -> int:
        bars = self.session.view.bars
        return min(bars, _PRESENTED_BARS) if self.stage.presenting else bars

    def why_empty(self) -> str:
        """Why there is no prediction to show, or nothing if one is moments away."""
        session = self.session
        if not session.predictor:
            return (
                "Waiting for the model…"
                if session.models.loading
                else "No model is loaded for this text."
            )
        if not session.work.context:
            return session.work.prompt.hint
        return "Reading the text…" if session.next.progress else ""

    def is_streaming(self) -> bool:
        """Whether this panel's news is coming faster than is worth painting."""
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stage.redraws.now.add(self)
