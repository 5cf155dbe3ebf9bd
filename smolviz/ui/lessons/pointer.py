"""A ring around the control that a page speaks of."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QLabel, QWidget

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.text import Caption

_MOVING = QEvent.Type.Move, QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide


def named_controls(within: QWidget) -> dict[str, QWidget]:
    shown = (
        each
        for each in within.findChildren(QWidget)
        if each.isVisible() and not isinstance(each, Caption | QLabel)
    )
    return {
        name: each
        for each in shown
        if (name := each.accessibleName().rstrip("▾… ")) not in ("", "Divider")
    }


@shielded
class Pointer(QWidget):
    """It follows its control, and lets every click through."""

    def __init__(self, theme: Theme, frame: QWidget) -> None:
        super().__init__(frame)
        self.target: QWidget | None = None
        self._theme = theme
        self._frame = frame
        self._name = ""
        self._watched: list[QWidget] = []
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._place)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def point_at(self, name: str) -> None:
        if name != self._name or (name and not self.target):
            self._name, self.target = name, None
            self._timer.start()

    def _place(self) -> None:
        if not (self.target and self.target.isVisible()):
            while self._watched:
                self._watched.pop().removeEventFilter(self)
            self.target = widget = (
                named_controls(self._frame).get(self._name) if self._name else None
            )
            while widget and widget is not self._frame:
                self._watched.append(widget)
                widget.installEventFilter(self)
                widget = widget.parentWidget()
        self.setVisible(bool(self.target))
        if self.target:
            edge = self._theme.px(4)
            is_small = self.target.height() < self._theme.px(90)
            area = QRect(self.target.mapTo(self._frame, QPoint()), self.target.size())
            self.setGeometry(area.adjusted(-edge, -edge * is_small, edge, edge * is_small))
            # With a hole in it, a chart's repaints cost no more than before.
            hole = self.rect().adjusted(2 * edge, 2 * edge, -2 * edge, -2 * edge)
            self.setMask(QRegion(self.rect()) - QRegion(hole))
            self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _MOVING:
            self._timer.start()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        width, radius = self._theme.zoom * 2.5, self._theme.px(9)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._theme.second, width))
            painter.drawRoundedRect(
                QRectF(self.rect()).adjusted(width / 2, width / 2, -width / 2, -width / 2),
                radius,
                radius,
            )
