"""Line plots."""

import html
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from smolviz.ui.charts.plot import Plot
from smolviz.ui.theme.theme import Theme

_MOST_DOTS = 64
_SPOKEN_POINTS = 40


class Line(NamedTuple):
    """One named series of points."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: QColor
    dashed: bool = False


class LinePlot(Plot):
    """Lines under their key, and perhaps an upright marker."""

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
        self.plotItem.layout.setRowFixedHeight(0, theme.px(22))
        self._marker = pg.InfiniteLine(pen=pg.mkPen(theme.pick, width=theme.px(1.5)))
        self._marker.hide()
        self.plotItem.addItem(self._marker, ignoreBounds=True)
        if log:
            ticks = [(power, f"{10**power:,g}") for power in range(-3, 6)]
            self.plotItem.getAxis("left").setTicks([ticks])
            self.plotItem.getAxis("left").setWidth(theme.px(70))
            self.plotItem.setLimits(minYRange=2.1)  # At least two ticks then show.

    def read_out(self) -> str:
        spoken = []
        for line in self.lines:
            points = list(
                zip(np.asarray(line.x).tolist(), np.asarray(line.y).tolist(), strict=True)
            )
            stride = max(1, math.ceil(len(points) / _SPOKEN_POINTS))
            values = "; ".join(f"{x:g}: {y:,.5g}" for x, y in points[::stride])
            spoken.append(f"{line.name}{f', one point in {stride}' * (stride > 1)}. {values}.")
        across, up = self._axis_names
        return " ".join([f"{up} by {across}.", *spoken])

    def rank_upwards(self) -> None:
        self.plotItem.invertY()

    def show_lines(
        self, lines: Sequence[Line], marker: float | None = None, span: Sequence[float] = ()
    ) -> None:
        """The axis across takes in `span` as well as the lines."""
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
        across = np.concatenate([span, *(np.asarray(line.x, float) for line in lines)])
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
