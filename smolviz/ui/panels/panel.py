"""What panels have in common: they redraw once after any burst of changes, and only if visible."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from smolviz.session.events import Callback, Change
from smolviz.session.features.lookahead import Coming
from smolviz.session.preferences import Preferences
from smolviz.session.workbench import Workbench
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme

_PRESENTED_BARS = 6


class Redraws(QObject):
    """The panels that will redraw together, once the changes at hand are made."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)
        self._stale: dict[Panel, None] = {}
        self._panels: list[Panel] = []
        self._endings: list[Callback] = []

    @property
    def pending(self) -> bool:
        return bool(self._stale)

    def follow(self, panel: "Panel") -> None:
        self._panels.append(panel)
        self._endings.append(self._bench.session.listen(panel.follows, partial(self.add, panel)))

    def rehearse(self) -> None:
        if coming := self._bench.lookahead.coming():
            for panel in self._panels:
                if panel.isVisible() and panel not in self._stale:
                    panel.rehearse(coming)

    def add(self, panel: "Panel") -> None:
        if panel not in self._stale and panel.isVisible():
            if not self._stale:
                self._timer.start(0)
            self._stale[panel] = None

    def flush(self) -> None:
        stale, self._stale = self._stale, {}
        for panel in stale:
            if panel.isVisible():
                panel.redraw()

    def end(self) -> None:
        self._stale.clear()
        self._panels.clear()
        while self._endings:
            self._endings.pop()()


@dataclass(frozen=True)
class PanelContext:
    """What the window hands to every panel."""

    bench: Workbench
    theme: Theme
    redraws: Redraws
    actions: dict[str, QAction]
    preferences: Preferences
    presenting: bool


@shielded
class Panel(QFrame):
    follows: ClassVar[Change]

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.context = context
        self.bench = context.bench
        self.session = context.bench.session
        self.theme = context.theme
        context.redraws.follow(self)

    def redraw(self) -> None:
        raise NotImplementedError

    def rehearse(self, coming: Coming) -> None:
        """Do now, while the user looks, the slow part of the redraw after the next Step."""

    @property
    def bar_count(self) -> int:
        bars = self.session.view.bars
        return min(bars, _PRESENTED_BARS) if self.context.presenting else bars

    def why_empty(self) -> str:
        """Why there is no prediction to show, or nothing if one is moments away."""
        session = self.session
        if not session.predictor:
            return (
                "Waiting for the model…"
                if session.models.loading
                else "No model is loaded for this text."
            )
        if not session.history.context:
            return session.history.prompt.hint
        return "Reading the text…" if session.next.progress else ""

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.context.redraws.add(self)
