"""The horizontal bar chart that most views use. Its items are made once and updated in place."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from smolviz.ui.look import Look, Typeface
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.basics import ENTER_KEYS, tooltip

Kind = Literal["plain", "picked", "pinned", "removed", "others"]
_DECADES = 6


class Bar(NamedTuple):
    label: str
    share: float  # of the chart's width
    value: str
    kind: Kind = "plain"
    mark: float | None = None
    notes: tuple[str, ...] = ()  # wordings of one note, the longest first
    tip: str = ""
    key: int | None = None  # what a click on it gives
    cells: tuple[str, ...] = ()
    likely: tuple[float, float] | None = None


_EVERYWHERE = QRectF(0, 0, 100_000, 100_000)


class _Bars(pg.BarGraphItem):
    def boundingRect(self) -> QRectF:
        """Working out the true bounds takes longer than painting the bars."""
        return _EVERYWHERE


@shielded
class _Text(pg.GraphicsObject):
    """Everything but the bars. pyqtgraph's own text items would read a token as HTML."""

    def __init__(self, chart: "BarChart") -> None:
        super().__init__()
        self._paint = chart.paint_text

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)


@shielded
class BarChart(pg.GraphicsView):
    """Its scene is measured in pixels. Put it in a scroll area if it may have many rows."""

    chosen = Signal(int)
    hovered = Signal(object)

    def __init__(self, look: Look, *, tokens: bool = True, value_room: int = 64) -> None:
        super().__init__(background=look.card)
        self.bars: Sequence[Bar] = ()
        self.placeholder = ""
        self.headings: tuple[str, ...] = ()
        self._look = look
        self._tokens = tokens
        self._value_room = look.px(value_room)
        self._log = False
        self._pointed: int | None = None
        self._top = self._row_height = self._label_room = self._left = self._span = 1.0
        self._radius = look.px(3)
        colours = {"picked": look.pick, "pinned": look.second, "plain": look.accent}
        self._colours = colours | {"removed": look.faint, "others": look.faint}
        self._brushes = {kind: QBrush(colour) for kind, colour in self._colours.items()}
        self._pens = {kind: self._rounding(colour) for kind, colour in self._colours.items()}
        self.item = _Bars(x0=[0], width=[0], y0=[0], height=[0], pen=QPen(Qt.PenStyle.NoPen))
        self._text = _Text(self)
        self.addItem(self.item)
        self.addItem(self._text)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        # It asks for its own paint. The scene would ask for a second.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAcceptDrops(False)
        self.setMinimumWidth(look.px(120))

    def _rounding(self, colour: QColor) -> QPen:
        pen = QPen(colour, 2 * self._radius)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        return pen

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def show_bars(
        self, bars: Sequence[Bar], *, log: bool = False, headings: tuple[str, ...] = ()
    ) -> None:
        if (bars, log, headings) != (self.bars, self._log, self.headings) or self.placeholder:
            self.bars, self._log, self.headings, self.placeholder = bars, log, headings, ""
            self._arrange()

    def show_nothing(self, why: str) -> None:
        if self.bars or why != self.placeholder:
            self.bars, self.headings, self.placeholder = (), (), why
            self._arrange()

    def row_rect(self, index: int) -> QRectF:
        return QRectF(0, self._top + index * self._row_height, self.width(), self._row_height)

    # Geometry

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._arrange()

    def _face(self, bar: Bar) -> Typeface:
        is_token = self._tokens and bar.kind != "others"
        size = 14.5 if self._row_height >= self._look.px(24) else 13
        return self._look.face(size, mono=is_token, bold=bar.kind == "picked")

    def _value_face(self, bar: Bar) -> Typeface:
        size = 13.5 if self._row_height >= self._look.px(24) else 12.5
        return self._look.face(size, bold=bar.kind == "picked")

    def _length(self, share: float) -> float:
        if self._log:
            share = 1 + math.log10(share) / _DECADES if share > 0 else 0
        return max(0, share) * self._span

    def _make_room_for_notes(self) -> None:
        for bar in self.bars:
            if bar.notes:
                text = self._value_face(bar).width(bar.value) + self._look.face(12).width(
                    bar.notes[-1]
                )
                room = self.width() - self._left - text - self._look.px(12)
                if (end := self._length(max(bar.share, bar.mark or 0))) > room > 0:
                    self._span *= room / end

    def _arrange(self) -> None:
        look, bars = self._look, self.bars
        self._top = look.px(18) if self.bars and (self.headings or self._log) else 0
        self.setMinimumHeight(round(self._top) + look.px(17) * len(bars))
        self._row_height = min(look.px(44), (self.height() - self._top) / max(1, len(bars)))
        widest = max((self._face(bar).width(bar.label) for bar in bars), default=0)
        # Coarse steps keep the bars from shifting with every new set of labels.
        stride = look.px(24)
        wanted = max(
            look.px(96 if self.width() > look.px(300) else 72), math.ceil(widest / stride) * stride
        )
        self._label_room = min(wanted, max(self.width() * 0.4, look.px(60 if self._tokens else 96)))
        self._left = self._label_room + look.px(10) + look.px(68) * len(self.headings)
        self._span = max(1, self.width() - self._left - self._value_room)
        self._make_room_for_notes()
        shapes, pens = [], []
        for index, bar in enumerate(bars):
            length, thickness = self._length(bar.share), self._row_height * 0.66
            top = self._top + (index + 0.17) * self._row_height
            # The pen rounds the corners, so the rectangle is smaller by its width.
            inset = self._radius if length > 3 * self._radius else 0
            length = max(length, 1.5) if bar.share > 0 else 0
            shapes.append(
                (self._left + inset, top + inset, length - 2 * inset, thickness - 2 * inset)
            )
            pens.append(self._pens[bar.kind] if inset else QPen(Qt.PenStyle.NoPen))
        self.item.setVisible(bool(bars))
        if bars:
            x0, y0, width, height = zip(*shapes, strict=True)
            brushes = [self._brushes[bar.kind] for bar in bars]
            self.item.setOpts(x0=x0, y0=y0, width=width, height=height, pens=pens, brushes=brushes)
        self.viewport().update()

    # Painting

    def paint_text(self, painter: QPainter) -> None:
        look = self._look
        if not self.bars:
            look.draw_placeholder(painter, QRectF(self.rect()), self.placeholder)
        small, cell_width = look.face(12), look.px(68)
        for index, heading in enumerate(self.headings, 1):
            x = self._label_room + index * cell_width
            small.draw(painter, heading, x, self._top / 2, look.muted, 1)
        if self._log and self.bars:
            for share, name in ((1e-6, "0.0001%"), (1e-3, "0.1%"), (1, "100%")):
                x = self._left + self._length(share)
                painter.fillRect(QRectF(x, self._top - look.px(3), 1, look.px(4)), look.faint)
                small.draw(painter, name, x, self._top / 2 - look.px(2), look.muted, 0.5)
        seen = QRectF(self.viewport().visibleRegion().boundingRect())
        on_screen = painter.device().devType() == self.devType()
        for index, bar in enumerate(self.bars):
            rect = self.row_rect(index)
            if rect.intersects(seen) or not on_screen:
                self._paint_row(painter, bar, rect, on_screen and index == self._pointed)

    def _paint_row(self, painter: QPainter, bar: Bar, rect: QRectF, pointed: bool) -> None:
        look, y, height = self._look, rect.center().y(), rect.height()
        if pointed and bar.key is not None:
            painter.setPen(QPen(look.accent, 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), look.px(5), look.px(5))
        special = {"picked": look.pick, "pinned": look.second, "plain": look.ink}
        ink = special.get(bar.kind, look.muted)
        self._face(bar).draw(painter, bar.label, self._label_room, y, ink, 1, self._label_room)
        for index, cell in enumerate(bar.cells, 1):
            look.face(13).draw(painter, cell, self._label_room + index * look.px(68), y, ink, 1)
        end = self._length(bar.share)
        if bar.likely:
            low, high = map(self._length, bar.likely)
            painter.fillRect(QRectF(self._left + low, y - 1, high - low, 2), look.ink)
            end = max(end, high)
        if bar.mark is not None:
            at = self._length(bar.mark)
            # On a small bar a full tick would hide it, so there the tick is a notch below.
            is_clear = abs(at - end) > look.px(3) or end > look.px(8)
            top, length = (-0.42, 0.84) if is_clear else (0.33, 0.1)
            tick = QRectF(
                self._left + at - look.zoom, y + top * height, 2 * look.zoom, length * height
            )
            painter.fillRect(tick, look.ink if is_clear else look.muted)
            end = max(end, at)
        x = self._left + end + look.px(6)
        x += self._value_face(bar).draw(painter, bar.value, x, y, ink) + look.px(5)
        if bar.notes:
            face = look.face(12)
            fitting = (note for note in bar.notes if face.width(note) <= self.width() - x)
            colour = look.muted if bar.kind == "plain" else ink
            face.draw(painter, next(fitting, bar.notes[-1]), x, y, colour)

    def figure_size(self) -> QSize:
        return QSize(self.size())

    def paint_figure(self, painter: QPainter) -> None:
        area = QRectF(self.rect())
        self.scene().render(painter, area, area)

    # Input

    def _index_at(self, y: float) -> int | None:
        index = math.floor((y - self._top) / self._row_height)
        return index if 0 <= index < len(self.bars) else None

    def _point_at(self, index: int | None) -> None:
        if index != self._pointed:
            self._pointed = index
            key = None if index is None else self.bars[index].key
            shapes = Qt.CursorShape
            self.viewport().setCursor(
                shapes.ArrowCursor if key is None else shapes.PointingHandCursor
            )
            self.viewport().update()
            self.hovered.emit(key)

    def _choose(self, index: int | None) -> None:
        if index is not None and index < len(self.bars) and self.bars[index].key is not None:
            self.chosen.emit(self.bars[index].key)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position().y()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(self._index_at(event.position().y()))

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
            index = self._index_at(event.pos().y())
            tip = "" if index is None else self.bars[index].tip
            QToolTip.showText(event.globalPos(), tooltip(tip) or self.toolTip(), self)
            return True
        return bool(super().viewportEvent(event))
