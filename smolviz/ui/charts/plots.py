"""Line plots and heat maps."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from smolviz.sampling.prediction import Floats
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme

_MOST_DOTS = 64


class Line(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    colour: QColor
    dashed: bool = False


@shielded
class _Plot(pg.PlotWidget):
    clicked = Signal(float, float)

    def __init__(self, theme: Theme, across: str, up: str) -> None:
        super().__init__(background=theme.card, enableMenu=False)
        self._theme = theme
        self.setAcceptDrops(False)
        self.setMinimumSize(theme.px(120), theme.px(90))
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(0, 2, theme.px(10), 0)
        self.plotItem.setMouseEnabled(False, False)
        for side, name in (("bottom", across), ("left", up)):
            axis = self.plotItem.getAxis(side)
            axis.setPen(theme.faint)
            axis.setTextPen(theme.muted)
            axis.setTickFont(theme.face(11).font)
            axis.setStyle(maxTickLevel=0, tickLength=theme.px(3))
            axis.enableAutoSIPrefix(False)
            if name:
                axis.setLabel(
                    name, **{"font-size": f"{theme.px(12)}px", "color": theme.muted.name()}
                )

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self.clicked.emit(point.x(), point.y())

    def figure_size(self) -> QSize:
        return QSize(self.size())

    def paint_figure(self, painter: QPainter) -> None:
        area = QRectF(self.rect())
        # On screen, dots are stamped from a sheet of small pictures. A figure draws them.
        dots = [
            curve.scatter for curve in self.plotItem.listDataItems() if hasattr(curve, "scatter")
        ]
        for each in dots:
            each.setExportMode(True, {"antialias": True})
        self.scene().prepareForPaint()
        self.scene().render(painter, area, area)
        for each in dots:
            each.setExportMode(False)


class LinePlot(_Plot):
    def __init__(
        self, theme: Theme, across: str, up: str, *, log: bool = False, whole_x: bool = True
    ) -> None:
        super().__init__(theme, across, up)
        self.lines: Sequence[Line] = ()
        self._log = log
        self._whole_x = whole_x
        self._curves: list[Any] = []
        self._key = pg.LabelItem(justify="left", size=f"{theme.px(12)}px")
        self.plotItem.layout.removeItem(self.plotItem.titleLabel)
        self.plotItem.layout.addItem(self._key, 0, 0, 1, 2)
        self.plotItem.layout.setRowFixedHeight(0, theme.px(24))
        self._marker = pg.InfiniteLine(pen=pg.mkPen(theme.pick, width=theme.px(1.5)))
        self._marker.hide()
        self.plotItem.addItem(self._marker, ignoreBounds=True)
        if log:
            ticks = [(power, f"{10**power:,g}") for power in range(-3, 6)]
            self.plotItem.getAxis("left").setTicks([ticks])

    def rank_upwards(self) -> None:
        self.plotItem.invertY()

    def show_lines(self, lines: Sequence[Line], marker: float | None = None) -> None:
        theme, self.lines = self._theme, lines
        while len(self._curves) < len(lines):
            self._curves.append(self.plotItem.plot())
        for curve in self._curves[len(lines) :]:
            curve.setData([], [])
        for curve, line in zip(self._curves, lines, strict=False):
            x, y = np.asarray(line.x, float), np.asarray(line.y, float)
            few = len(x) <= _MOST_DOTS
            # Qt strokes a wide, dashed or smoothed line slowly, so a long one is plain.
            style = Qt.PenStyle.DashLine if line.dashed and few else Qt.PenStyle.SolidLine
            curve.setData(
                x,
                np.log10(np.maximum(y, 1e-6)) if self._log else y,
                pen=pg.mkPen(line.colour, width=theme.px(2) if few else 1, style=style),
                antialias=few,
                symbol=("s" if line.dashed else "o") if len(x) <= 16 else None,
                symbolSize=theme.px(7),
                symbolBrush=line.colour,
                symbolPen=None,
            )
        across = np.concatenate([[], *(np.asarray(line.x, float) for line in lines)])
        low, high = (across.min(), across.max()) if len(across) else (0, 1)
        self.plotItem.setXRange(low, high)
        spacing = (1, 1) if self._whole_x and high - low <= 12 else (None, None)
        self.plotItem.getAxis("bottom").setTickSpacing(*spacing)
        names = (
            f"<span style='color: {line.colour.name()}'>"
            f"{'┅' if line.dashed else '━'}&nbsp;{html.escape(line.name)}</span>"
            for line in lines
        )
        self._key.setText(" &nbsp; ".join(names))
        self._key.setMinimumWidth(0)
        self._marker.setVisible(marker is not None)
        self._marker.setPos(marker or 0)


class HeatMap(_Plot):
    def __init__(self, theme: Theme, across: str, up: str, colours: Sequence[QColor]) -> None:
        super().__init__(theme, across, up)
        self.values: Floats = np.zeros((0, 0))
        self._image = pg.ImageItem(axisOrder="row-major")
        self._image.setColorMap(pg.ColorMap(None, list(colours)))
        self._frame = pg.PlotCurveItem(pen=pg.mkPen(theme.ink, width=theme.px(2)))
        self.plotItem.addItem(self._image)
        self.plotItem.addItem(self._frame, ignoreBounds=True)

    def show_as_grid(self) -> None:
        """Read like a page, with no axes."""
        self.plotItem.invertY()
        self.plotItem.showAxes(False)

    def show_values(
        self,
        values: Floats,
        levels: tuple[float, float],
        first: tuple[int, int] = (0, 0),
        framed: QRectF | None = None,
    ) -> None:
        """`first` numbers the first column and row. Cells are centred on their numbers."""
        self.values = values
        rows, columns = values.shape
        area = QRectF(first[0] - 0.5, first[1] - 0.5, columns, rows)
        self._image.setImage(values, levels=levels)
        self._image.setRect(area)
        self.plotItem.setRange(area, padding=0.005)
        for side, count in (("bottom", columns), ("left", rows)):
            spacing = (1, 1) if count <= 12 else (None, None)
            self.plotItem.getAxis(side).setTickSpacing(*spacing)
        self._frame.setVisible(framed is not None)
        if framed:
            left, top, right, bottom = framed.left(), framed.top(), framed.right(), framed.bottom()
            self._frame.setData([left, right, right, left, left], [top, top, bottom, bottom, top])
