"""A widget for a diagram, whose parts can be pointed at, clicked, and walked by key."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing, Kept, Spot, blank_picture
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.accessibility import announce
from smolviz.ui.widgets.buttons import ENTER_KEYS, key_direction
from smolviz.ui.widgets.layouts import resized
from smolviz.ui.widgets.text import tooltip

_MOST_ENLARGED = 2


@shielded
class Canvas(QWidget):
    """`draw` makes the whole picture, once after each `refresh`.

    With more room than `roomy`, the picture is enlarged.
    """

    def __init__(
        self, theme: Theme, draw: Callable[[Drawing, Box], None], roomy: tuple[int, int]
    ) -> None:
        super().__init__()
        self.paint_over: Callable[[QPainter], None] = lambda _: None  # for anything that moves
        self._theme = theme
        self._draw = draw
        self._roomy = roomy
        self._picture: QPixmap | None = None
        self._state: object = None
        self._kept: dict[str, Kept] = {}
        self._texts: list[str] = []
        self._spots: list[Spot] = []
        self._marked = ""  # the name of the spot under the pointer, or of the one keyed to
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def refresh(self, state: object = None) -> None:
        """Given the `state` that it is drawn from, it is drawn again only if that has changed."""
        if state is None or state != self._state:
            self._picture, self._state = None, state
            self.update()

    @property
    def enlarged(self) -> float:
        (width, height), zoom = self._roomy, self._theme.zoom
        most = min(self.width() / width, self.height() / height) / zoom
        return min(max(1, math.floor(most * 12) / 12), _MOST_ENLARGED)

    @property
    def scale(self) -> float:
        return self._theme.zoom * self.enlarged

    @property
    def spots(self) -> list[Spot]:
        self._current()
        return self._spots

    @property
    def text(self) -> str:
        self._current()
        return " ".join(self._texts)

    def read_out(self) -> str:
        return self.text

    def rect_of(self, spot: Spot) -> QRect:
        return QRectF(*(side * self.scale for side in spot.box)).toAlignedRect()

    # Painting

    def figure_size(self, width: int) -> QSize:
        wide, high = map(self._theme.px, self._roomy)
        return QSize(max(width, round(0.78 * wide)), high)

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        with resized(self, size):
            self._paint(painter, None)
        self.refresh()

    def _paint(self, painter: QPainter, kept: dict[str, Kept] | None) -> None:
        drawing = Drawing(painter, self._theme, self.enlarged, kept)
        self._draw(drawing, Box(0, 0, self.width() / self.scale, self.height() / self.scale))
        self._texts, self._spots = drawing.texts, drawing.spots

    def _current(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        if self._picture is None or self._picture.devicePixelRatio() != ratio:
            self._picture = blank_picture(self.size(), ratio, self._theme)
            with QPainter(self._picture) as painter:
                self._paint(painter, self._kept)
        return self._picture

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self._current()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if spot := self._named(self._marked):
                painter.setPen(QPen(self._theme.ink if self.hasFocus() else self._theme.faint, 1))
                painter.drawRoundedRect(
                    QRectF(self.rect_of(spot)).adjusted(-1.5, 0.5, 1.5, -0.5), 3, 3
                )
            self.paint_over(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._picture, self._spots, self._kept = (
            None,
            [],
            {},
        )  # Spots hold on to their model's weights.

    # Input

    def _at(self, point: QPoint) -> Spot | None:
        x, y = point.x() / self.scale, point.y() / self.scale
        return next((spot for spot in reversed(self.spots) if spot.box.holds(x, y)), None)

    def _named(self, name: str) -> Spot | None:
        return next((spot for spot in self.spots if spot.name == name), None) if name else None

    def _mark(self, spot: Spot | None) -> None:
        self._marked = spot.name if spot else ""
        self.update()

    def _show_tip(self, spot: Spot) -> None:
        area = self.rect_of(spot)
        QToolTip.showText(self.mapToGlobal(area.bottomLeft()), tooltip(spot.explain()), self)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self._at(event.position().toPoint())
        if (spot.name if spot else "") != self._marked:
            self._mark(spot)
            shapes = Qt.CursorShape
            self.setCursor(
                shapes.PointingHandCursor if spot and spot.action else shapes.ArrowCursor
            )
            if spot and not spot.action:  # A control's tip waits, or it would cover its neighbours.
                self._show_tip(spot)
            else:
                QToolTip.hideText()

    def leaveEvent(self, event: QEvent) -> None:
        self._mark(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._mark(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot = self._at(event.position().toPoint())
        if spot and spot.action and event.button() == Qt.MouseButton.LeftButton:
            spot.action()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        spots, spot = self.spots, self._named(self._marked)
        if (move := key_direction(event)) and spots:
            spot = spots[(spots.index(spot) + move if spot else min(move, 0)) % len(spots)]
            self._mark(spot)
            self._show_tip(spot)
            announce(self, spot.explain())
        elif event.key() in ENTER_KEYS and spot and spot.action:
            spot.action()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (spot := self._at(event.pos())):
            self._show_tip(spot)
            return True
        return super().event(event)
