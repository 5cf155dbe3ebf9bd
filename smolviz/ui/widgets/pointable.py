"""A scrolling view of numbered items that can be clicked, walked by key, and hovered."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from smolviz.ui.shield import shielded
from smolviz.ui.widgets.basics import ENTER_KEYS, tooltip


@shielded
class Pointable(QAbstractScrollArea):
    chosen = Signal(int)
    activated = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.current = -1
        self.pressed_at = QPoint(-1, -1)
        self.tip_for: Callable[[int], str] = lambda _: ""
        self._appearances: dict[int, object] = {}
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def index_at(self, point: QPoint) -> int | None:
        raise NotImplementedError

    def in_view(self) -> range:
        raise NotImplementedError

    def area_of(self, index: int) -> QRect:
        """All that an item may paint."""
        raise NotImplementedError

    def repaint_changed(self, appearance: Callable[[int], object]) -> None:
        """Repaint only the items that look different from last time."""
        before, self._appearances = self._appearances, {at: appearance(at) for at in self.in_view()}
        for index, now in self._appearances.items():
            if before.get(index) != now:
                self.viewport().update(self.area_of(index))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().scroll(dx, dy)

    def scroll_to(self, top: int, height: int) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(min(top, max(bar.value(), top + height - self.height())))

    def set_content_height(self, height: int, step: int) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, height - self.height()))
        bar.setPageStep(self.height())
        bar.setSingleStep(step)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._pressed(event)) is not None:
            self.chosen.emit(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self._pressed(event)) is not None:
            self.activated.emit(index)

    def _pressed(self, event: QMouseEvent) -> int | None:
        self.pressed_at = event.position().toPoint()
        is_left = event.button() == Qt.MouseButton.LeftButton
        return self.index_at(self.pressed_at) if is_left else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.pressed_at = QPoint(-1, -1)
        move = (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
        if move and self.count:
            self.chosen.emit(min(max(self.current + move, 0), self.count - 1))
        elif event.key() in ENTER_KEYS and 0 <= self.current < self.count:
            self.activated.emit(self.current)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self.index_at(event.pos())
            if index is not None and (tip := self.tip_for(index)):
                QToolTip.showText(event.globalPos(), tooltip(tip), self)
                return True
        return super().viewportEvent(event)
