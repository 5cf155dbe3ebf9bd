"""What the window hands to every panel and dialog."""

from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from smolviz.session.events import Callback, Change
from smolviz.session.preferences import Preferences
from smolviz.session.workbench import Workbench
from smolviz.ui.theme.theme import Theme

_HOLD_MILLISECONDS = 200
_STEP = Change.TEXT | Change.NEXT | Change.SELECTION


class Redraws(QObject):
    """The widgets that will redraw together, once the changes at hand are made."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)
        self._stale: dict[QWidget, Callback] = {}
        self._endings: list[Callback] = []
        # A control that moves during fast play comes first. Panels that it does not affect wait.
        self._hold = QTimer(self, singleShot=True, interval=_HOLD_MILLISECONDS)
        self._hold.timeout.connect(self._release)
        self._held: dict[QWidget, Callback] = {}
        bench.session.listen(Change.SETTINGS, self._start_holding)

    @property
    def pending(self) -> bool:
        return bool(self._stale)

    def follow(self, changes: Change, widget: QWidget, redraw: Callback) -> None:
        def note_step() -> None:
            is_holding = self._hold.isActive() and self._bench.player.playing
            if is_holding and Change.SETTINGS not in changes:
                self._held[widget] = redraw
            else:
                self.add(widget, redraw)

        listen = self._bench.session.listen
        self._endings.append(listen(changes & _STEP, note_step))
        self._endings.append(listen(changes & ~_STEP, partial(self.add, widget, redraw)))

    def add(self, widget: QWidget, redraw: Callback) -> None:
        if widget not in self._stale and widget.isVisible():
            if not self._stale:
                self._timer.start(0)
            self._stale[widget] = redraw

    def _start_holding(self) -> None:
        if self._bench.player.playing and not self._hold.isActive():
            self._hold.start()

    def _release(self) -> None:
        while self._held:
            self.add(*self._held.popitem())

    def flush(self) -> None:
        stale, self._stale = self._stale, {}
        for widget, redraw in stale.items():
            if widget.isVisible():
                redraw()

    def end(self) -> None:
        self._stale.clear()
        self._held.clear()
        while self._endings:
            self._endings.pop()()


class Filling(QObject):
    """Whether a view fills the screen: a tab without its side panes, or one pane alone."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.on = False
        self.target: QWidget | None = None

    def start(self, target: QWidget | None = None) -> None:
        self.on, self.target = True, target
        self.changed.emit()

    def stop(self) -> None:
        if self.on:
            self.on, self.target = False, None
            self.changed.emit()

    def toggle(self) -> None:
        (self.stop if self.on else self.start)()


@dataclass
class PanelContext:
    """The state that panels show, and how to show it. A new theme means new panels."""

    bench: Workbench
    redraws: Redraws
    filling: Filling
    theme: Theme
    presenting: bool = False  # with fewer controls, which a presented lesson keeps
    actions: dict[str, QAction] = field(default_factory=dict)

    @property
    def preferences(self) -> Preferences:
        return self.bench.preferences
