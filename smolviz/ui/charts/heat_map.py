"""A grid of numbers as colours."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from smolviz.sampling.prediction import Floats, best
from smolviz.ui.charts.plot import Plot
from smolviz.ui.theme.theme import Theme

_SPOKEN_CELLS = 10


class HeatMap(Plot):
    """One cell for each number, on a colour scale."""

    def __init__(self, theme: Theme, across: str, up: str, colours: Sequence[QColor]) -> None:
        super().__init__(theme, across, up)
        self.values: Floats = np.zeros((0, 0))
        self._first = 0, 0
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
        self.values, self._first = values, first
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

    def read_out(self) -> str:
        if not self.values.size:
            return ""
        across, up = (
            name or usual for name, usual in zip(self._axis_names, ("column", "row"), strict=True)
        )
        rows, columns = self.values.shape
        cells = (
            divmod(each, columns) for each in best(self.values.ravel(), _SPOKEN_CELLS).tolist()
        )
        highest = "; ".join(
            f"{across} {x + self._first[0]}, {up} {y + self._first[1]}: {self.values[y, x]:.3g}"
            for y, x in cells
        )
        return f"{columns} by {rows} cells, from {self.values.min():.3g} up. The highest: {highest}"
