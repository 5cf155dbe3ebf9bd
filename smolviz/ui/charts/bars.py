"""The horizontal bar chart that most views use. Its items are made once and updated in place."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QToolTip

from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bar_labels import BarLabels
from smolviz.ui.charts.plot import Plot
from smolviz.ui.shield import shielded
from smolviz.ui.theme.colours import blend
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.accessibility import announce
from smolviz.ui.widgets.buttons import ENTER_KEYS, key_direction
from smolviz.ui.widgets.text import tooltip

_DECADES = 6
_AXIS_HEIGHT = 20
_LEAST_ROW = 17
_NO_PEN = QPen(Qt.PenStyle.NoPen)


class _Bars(pg.BarGraphItem):
    def __init__(self, colour: QColor) -> None:
        super().__init__(x0=[], x1=[], y0=[], height=[], pen=_NO_PEN, brush=colour)

    def show_rows(self, start: float, ends: dict[float, float], height: float) -> None:
        """`ends` has each bar's end, by its top."""
        self.setVisible(bool(ends))
        if ends:
            self.setOpts(x0=start, x1=list(ends.values()), y0=list(ends), height=height)

    def boundingRect(self) -> QRectF:
        """Any chart's range. Working out the true bounds takes longer than painting the bars."""
        return QRectF(-_DECADES - 1, 0, _DECADES + 3, 100_000)


@shielded
class BarChart(Plot):
    """Values run along x, and y is in pixels. Put it in a scroll area if it may have many rows."""

    chosen = Signal(int)
    hovered = Signal(object)

    def __init__(self, theme: Theme, *, tokens: bool = True) -> None:
        self.content = Content()
        super().__init__(theme, "", "")
        self._frame: object = None
        self._row_height = 1.0
        self._pointed: int | None = None
        colours = {"plain": theme.accent, "picked": theme.pick, "pinned": theme.second}
        colours["others"] = blend(theme.card, theme.accent, 0.45)
        # Bars of one colour are drawn in one call.
        self.bar_items = {kind: _Bars(colour) for kind, colour in colours.items()}
        self._references = _Bars(theme.faint)
        self._ranges = pg.ErrorBarItem(pen=pg.mkPen(theme.ink, width=theme.px(1.5)))
        self._labels = BarLabels(theme, tokens)
        plot = self.plotItem
        for item in (*self.bar_items.values(), self._references, self._ranges):
            plot.vb.addItem(item, ignoreBounds=True)
        self.scene().addItem(self._labels)
        plot.invertY()
        plot.showAxes((False, True, False, False), showValues=(False, True, False, False))
        for side in ("left", "right", "bottom"):
            plot.getAxis(side).unlinkFromView()
        plot.getAxis("top").setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        plot.getAxis("top").setStyle(hideOverlappingLabels=theme.px(20), tickTextOffset=1)
        # It asks for its own paint. The scene would ask for a second.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setMinimumWidth(theme.px(200))

    @property
    def bars(self) -> Sequence[Bar]:
        return self.content.bars

    def row_rect(self, index: int) -> QRectF:
        top = self.plotItem.vb.geometry().top() + index * self._row_height
        return QRectF(0, top, self.width(), self._row_height)

    def figure_size(self, width: int) -> QSize:
        return (
            super()
            .figure_size(width)
            .expandedTo(QSize(self._theme.px(330), self._theme.px(22 + 21 * len(self.bars))))
        )

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        axis = self.plotItem.getAxis("top")
        usual = axis.cacheMode()
        axis.setCacheMode(QGraphicsItem.CacheMode.NoCache)  # A figure needs its text as text.
        super().paint_figure(painter, size)
        axis.setCacheMode(usual)

    def read_out(self) -> str:
        return ". ".join(map(self.content.spoken, self.bars)) or self.content.placeholder

    # Content

    def show_nothing(self, why: str) -> None:
        self.show_content(Content(placeholder=why))

    def show_content(self, content: Content) -> None:
        if content != self.content:
            self.content = content
            self.setMinimumHeight(self._theme.px(_AXIS_HEIGHT + _LEAST_ROW * len(self.bars)))
            self._fit()

    def _x(self, share: float) -> float:
        """A value's place on the axis."""
        if self.content.axis == "log":
            return max(math.log10(share), -_DECADES) if share > 0 else -_DECADES
        return max(share, 0)

    def _plot(self, pixel: float) -> None:
        """`pixel` is one pixel's width on the axis. No value above 0 is too thin to see."""
        bars, start, step = self.bars, self._x(0), self._row_height

        def end(share: float) -> float:
            return max(self._x(share), start + 2 * pixel * (share > 0))

        top, height = (0.15, 0.7) if bars[0].reference is None else (0.1, 0.58)
        rows = [(index * step, bar) for index, bar in enumerate(bars)]
        for kind, item in self.bar_items.items():
            ends = {y + top * step: end(bar.share) for y, bar in rows if bar.kind == kind}
            item.show_rows(start, ends, height * step)
        ends = {y + 0.72 * step: end(bar.reference) for y, bar in rows if bar.reference}
        self._references.show_rows(start, ends, 0.16 * step)
        ranges = [(y + 0.39 * step, *bar.likely) for y, bar in rows if bar.likely]
        self._ranges.setVisible(bool(ranges))
        if ranges:
            y, low, high = np.array(ranges).T
            self._ranges.setData(x=low, y=y, left=0, right=high - low, beam=step / 4)

    def _fit(self) -> None:
        theme, plot, content = self._theme, self.plotItem, self.content
        plot.setVisible(bool(self.bars))
        self._labels.resize(self.width(), self.height())
        has_headings = content.axis != "none" or content.headings
        above = theme.px(_AXIS_HEIGHT) if has_headings else 0
        room = max(1, self.height() - above - 1)
        tallest = max(theme.px(44), self.width() / 14)
        self._row_height = min(tallest, room / max(1, len(self.bars)))
        self._labels.measure(content, self._row_height)
        left = self._labels.width_needed
        span = max(1, self.width() - left - theme.px(16))
        if self.bars:
            if (frame := (self.size(), left, above, content.axis, content.top)) != self._frame:
                self._frame, axis = frame, plot.getAxis("top")
                axis.setVisible(content.axis != "none")
                axis.setHeight(above)
                axis.setTicks([self._ticks(span / theme.zoom)])
                top = above if content.axis == "none" else 0
                plot.layout.setContentsMargins(left, top, theme.px(16), 1)
                plot.layout.activate()
                plot.setGeometry(QRectF(self.rect()))  # The old margins may have kept it too wide.
                across = self._x(0), self._x(content.top)
                plot.setRange(xRange=across, yRange=(0, room), padding=0)
            self._plot((self._x(content.top) - self._x(0)) / span)
        self._place_labels()

    def _ticks(self, span: float) -> list[tuple[float, str]]:
        top = self.content.top
        if self.content.axis == "log":
            powers = (-6, -4, -2, 0) if span > 220 else (-4, -2, 0) if span > 130 else (-4, 0)
            return [(power, f"{10.0 ** (power + 2):g}%") for power in powers]
        count = 4 if span > 320 else 2 if span > 90 else 1
        shares = [top * index / count for index in range(count + 1)]
        is_percent = self.content.axis == "percent"
        return [
            (each, f"{each * 100:g}%" if is_percent and each else f"{each:g}") for each in shares
        ]

    def _place_labels(self) -> None:
        area, start, end = self.plotItem.vb.geometry(), self._x(0), self._x(self.content.top)

        def pixel(share: float) -> float:
            return float(area.left() + area.width() * (self._x(share) - start) / (end - start))

        ends = [
            (pixel(bar.share), pixel(max((bar.share, *(bar.likely or ()))))) for bar in self.bars
        ]
        first, step = self.row_rect(0), self._row_height
        self._labels.place([first.translated(0, row * step) for row in range(len(ends))], ends)
        self.viewport().update()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph calls it with None while it is being built.
            self._fit()

    # Input

    def _index_at(self, y: float) -> int | None:
        index = math.floor((y - self.row_rect(0).top()) / self._row_height)
        return index if 0 <= index < len(self.bars) else None

    def token_at(self, y: float) -> int | None:
        return None if (index := self._index_at(y)) is None else self.bars[index].token

    def _key_at(self, index: int | None) -> int | None:
        return self.bars[index].key if index is not None and index < len(self.bars) else None

    def _point_at(self, index: int | None, *, by_key: bool = False) -> None:
        if index != self._pointed:
            self._pointed, key = index, self._key_at(index)
            shapes = Qt.CursorShape
            self.viewport().setCursor(
                shapes.ArrowCursor if key is None else shapes.PointingHandCursor
            )
            self._labels.pointed = index if by_key or key is not None else None
            self.viewport().update()
            self.hovered.emit(key)

    def _choose(self, index: int | None) -> None:
        if (key := self._key_at(index)) is not None:
            self.chosen.emit(key)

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

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (move := key_direction(event)) and self.bars:
            start = -1 if self._pointed is None else self._pointed
            self._point_at(index := min(max(start + move, 0), len(self.bars) - 1), by_key=True)
            announce(self, self.content.spoken(self.bars[index]))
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
