"""What panels have in common: they redraw once after any burst of changes, and only if visible."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from smolviz.session.events import Callback, Change
from smolviz.session.player import FLAT_OUT
from smolviz.session.preferences import Preferences
from smolviz.session.workbench import Workbench
from smolviz.ui.look import Look
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.basics import column

# While the model streams, painting more often than this only takes its cores away.
_STREAMING_GAP = 0.1
_PRESENTED_BARS = 6
_STREAMED = Change.TEXT | Change.NEXT | Change.SELECTION | Change.SCORES | Change.RUNS


class Redraws(QObject):
    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self._stale: dict[Panel, None] = {}
        self._endings: list[Callback] = []
        self._last = 0.0
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.flush)

    @property
    def pending(self) -> bool:
        return self._timer.isActive()

    def follow(self, panel: "Panel") -> None:
        listen = self._bench.session.listen
        self._endings += [
            listen(panel.follows & _STREAMED, partial(self._mark_streamed, panel)),
            listen(panel.follows & ~_STREAMED, partial(self.mark, panel)),
        ]

    def mark(self, panel: "Panel", wait: float = 0) -> None:
        if panel.isVisible():
            self._stale[panel] = None
            if not self._timer.isActive() or not wait:
                self._timer.start(max(0, round((self._last + wait - time.monotonic()) * 1000)))

    def _mark_streamed(self, panel: "Panel") -> None:
        player = self._bench.player
        streaming = player.playing and player.speed == FLAT_OUT
        self.mark(panel, _STREAMING_GAP if streaming else panel.slowest_gap())

    def flush(self) -> None:
        self._last = time.monotonic()
        stale, self._stale = self._stale, {}
        for panel in stale:
            if panel.isVisible():
                panel.redraw()

    def end(self) -> None:
        self._timer.stop()
        self._stale.clear()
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

    def slowest_gap(self) -> float:
        """Seconds that this panel's streamed changes may wait."""
        return 0

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stage.redraws.mark(self)


class Page(NamedTuple):
    name: str
    tip: str
    make: Callable[[Stage], Panel]


class Pages(QWidget):
    """One panel of several. Each is built when first shown, which keeps the launch quick."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._built: dict[Page, Panel] = {}
        self._box = column(stage.look)
        self.setLayout(self._box)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def turn_to(self, page: Page) -> None:
        for other, panel in self._built.items():
            if other is not page:
                panel.hide()
        if page not in self._built:
            self._built[page] = page.make(self._stage)
            self._box.addWidget(self._built[page])
        self._built[page].show()
