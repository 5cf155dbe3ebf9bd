"""The horizontal bar chart that most views use. Its items are made once and updated in place."""

from collections.abc import Callable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QGraphicsScene, QToolTip

from smolviz.ui.charts.bar_layout import Bar, BarLayout, Content
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.basics import ENTER_KEYS, tooltip

_EVERYWHERE = QRectF(0, 0, 100_000, 100_000)


class _Bars(pg.BarGraphItem):
    def __init__(self, theme: Theme) -> None:
        self._no_pen = QPen(Qt.PenStyle.NoPen)
        super().__init__(x0=[0], width=[0], y0=[0], height=[0], pen=self._no_pen)
        self._placed: BarLayout | None = None
        self._radius = theme.px(3)
        colours = {"picked": theme.pick, "pinned": theme.second, "plain": theme.accent}
        colours |= {"removed": theme.faint, "others": theme.faint}
        self._fills = {kind: QBrush(colour) for kind, colour in colours.items()}
        self._roundings = {kind: self._rounding(colour) for kind, colour in colours.items()}

    def _rounding(self, colour: QColor) -> QPen:
        pen = QPen(colour, 2 * self._radius)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        return pen

    def boundingRect(self) -> QRectF:
        """Working out the true bounds takes longer than painting the bars."""
        return _EVERYWHERE

    def place(self, layout: BarLayout) -> None:
        if layout is self._placed:
            return
        self._placed, bars = layout, layout.content.bars
        shapes, pens = [], []
        for bar, (left, top, length, thickness) in zip(bars, layout.boxes(), strict=True):
            # The pen rounds the corners, so the rectangle is smaller by its width.
            inset = self._radius if length > 3 * self._radius else 0
            shapes.append((left + inset, top + inset, length - 2 * inset, thickness - 2 * inset))
            pens.append(self._roundings[bar.kind] if inset else self._no_pen)
        self.setVisible(bool(bars))
        if bars:
            x0, y0, width, height = zip(*shapes, strict=True)
            brushes = [self._fills[bar.kind] for bar in bars]
            self.setOpts(x0=x0, y0=y0, width=width, height=height, pens=pens, brushes=brushes)


@shielded
class _Text(pg.GraphicsObject):
    """Everything but the bars. pyqtgraph's own text items would read a token as HTML."""

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)


@shielded
class BarChart(pg.GraphicsView):
    """Its scene is measured in pixels. Put it in a scroll area if it may have many rows."""

    chosen = Signal(int)
    hovered = Signal(object)

    def __init__(self, theme: Theme, *, tokens: bool = True, value_room: int = 64) -> None:
        super().__init__(background=theme.card)
        self._theme = theme
        self._options = tokens, value_room
        self._layout = self._lay_out(Content())
        self._prepared: tuple[BarLayout, QPixmap] | None = None
        self._pointed: int | None = None
        self._exposed = _EVERYWHERE
        self._bars = _Bars(theme)
        self._text = _Text(lambda painter: self._layout.paint(painter, self._exposed))
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.addItem(self._bars)
        self.addItem(self._text)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        # It asks for its own paint. The scene would ask for a second.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAcceptDrops(False)
        self.setMinimumWidth(theme.px(120))

    @property
    def bars(self) -> Sequence[Bar]:
        return self._layout.content.bars

    @property
    def placeholder(self) -> str:
        return self._layout.content.placeholder

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def row_rect(self, index: int) -> QRectF:
        return self._layout.row_rect(index)

    # Content

    def show_bars(
        self, bars: Sequence[Bar], *, log: bool = False, headings: tuple[str, ...] = ()
    ) -> None:
        self.show_content(Content(bars, log, headings))

    def show_nothing(self, why: str) -> None:
        self.show_content(Content(placeholder=why))

    def show_content(self, content: Content) -> None:
        if content != self._layout.content:
            ready = self._prepared[0] if self._prepared else None
            self._use(ready if ready and ready.content == content else self._lay_out(content))

    def prepare(self, content: Content) -> None:
        """Paint, out of sight, what will probably be shown next."""
        shown = self._layout, self._pointed
        self._layout, self._pointed = self._lay_out(content), None
        try:
            self._prepared = self._layout, self.viewport().grab()
        finally:
            self._layout, self._pointed = shown

    def _lay_out(self, content: Content) -> BarLayout:
        return BarLayout(self._theme, content, self.size(), *self._options)

    def _use(self, layout: BarLayout) -> None:
        left, self._layout = layout.differs_from(self._layout), layout
        self.viewport().update(left, 0, self.width(), self.height())
        self.setMinimumHeight(layout.least_height)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._prepared = None
            self._use(self._lay_out(self._layout.content))

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, picture = self._prepared or (None, None)
        fits_screen = picture and picture.devicePixelRatio() == self.devicePixelRatio()
        if picture and fits_screen and layout is self._layout:
            with QPainter(self.viewport()) as painter:
                painter.drawPixmap(0, 0, picture)
        else:
            self._exposed = QRectF(event.rect())
            self._bars.place(self._layout)
            super().paintEvent(event)
        self._outline_pointed()

    def _outline_pointed(self) -> None:
        if self._pointed is not None and self._key_at(self._pointed) is not None:
            theme, rect = self._theme, self.row_rect(self._pointed)
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.accent, 1))
                painter.drawRoundedRect(
                    rect.adjusted(0.5, 0.5, -0.5, -0.5), theme.px(5), theme.px(5)
                )

    def figure_size(self) -> QSize:
        return QSize(self.size())

    def paint_figure(self, painter: QPainter) -> None:
        self._exposed = area = QRectF(self.rect())
        self._bars.place(self._layout)
        self.scene().render(painter, area, area)

    # Input

    def _key_at(self, index: int | None) -> int | None:
        return self.bars[index].key if index is not None and index < len(self.bars) else None

    def _point_at(self, index: int | None) -> None:
        if index != self._pointed:
            self._pointed = index
            key = self._key_at(index)
            shapes = Qt.CursorShape
            self.viewport().setCursor(
                shapes.ArrowCursor if key is None else shapes.PointingHandCursor
            )
            self.viewport().update()
            self.hovered.emit(key)

    def _choose(self, index: int | None) -> None:
        if (key := self._key_at(index)) is not None:
            self.chosen.emit(key)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._layout.index_at(event.position().y()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(self._layout.index_at(event.position().y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()  # Its first click already chose, and other bars may be there by now.

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
        if move and self.bars:
            start = -1 if self._pointed is None else self._pointed
            self._point_at(min(max(start + move, 0), len(self.bars) - 1))
        elif event.key() in ENTER_KEYS:
            self._choose(self._pointed)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self._layout.index_at(event.pos().y())
            tip = "" if index is None else str(self.bars[index].tip)
            QToolTip.showText(event.globalPos(), tooltip(tip) or self.toolTip(), self)
            return True
        return bool(super().viewportEvent(event))
