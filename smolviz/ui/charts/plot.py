"""What every chart has in common."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsScene

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.layouts import resized


@shielded
class Plot(pg.PlotWidget):
    """A plot in the theme's colours that does not zoom or pan, and can be saved as a figure."""

    clicked = Signal(float, float)

    def __init__(self, theme: Theme, across: str, up: str) -> None:
        super().__init__(background=theme.card, enableMenu=False)
        self._theme = theme
        self._axis_names = across, up
        self.setAcceptDrops(False)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # It has few items.
        self.setMinimumSize(theme.px(120), theme.px(90))
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(0, 2, theme.px(10), theme.px(4))
        self.plotItem.setMouseEnabled(False, False)
        for side, name in (("bottom", across), ("left", up), ("top", "")):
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

    def name_across(self, name: str) -> None:
        self._axis_names, axis = (name, self._axis_names[1]), self.plotItem.getAxis("bottom")
        axis.setLabel(name, **axis.labelStyle)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self.clicked.emit(point.x(), point.y())

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def figure_size(self, width: int) -> QSize:
        return QSize(
            max(width, self._theme.px(240)), max(self.minimumHeight(), self._theme.px(150))
        )

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        """Its pens are measured in the device's pixels, so they are widened to match."""
        scale, curves = painter.transform().m11(), self.plotItem.listDataItems()
        axes = [self.plotItem.getAxis(side) for side in ("left", "bottom", "top")]
        others = [each for each in self.scene().items() if isinstance(each, pg.InfiniteLine)]
        pens = (
            {each: each.opts["pen"] for each in curves}
            | {each: each.pen() for each in axes}
            | {each: each.pen for each in others}
        )
        wide = {item: QPen(pg.mkPen(pen)) for item, pen in pens.items()}
        for item, pen in wide.items():
            pen.setWidthF(scale * self._theme.zoom * (2.5 if item in curves else 1.2))
        with resized(self, size):
            self._use_pens(wide)
            # On screen, dots are stamped from a sheet of small pictures. A figure draws them.
            parts = [part for each in curves for part in (each.curve, each.scatter)]
            for part in parts:
                part.setExportMode(True, {"antialias": True, "resolutionScale": scale})
            self.scene().prepareForPaint()
            self.scene().render(painter, QRectF(self.rect()), QRectF(self.rect()))
            for part in parts:
                part.setExportMode(False)
            self._use_pens(pens)

    def _use_pens(self, pens: dict[Any, QPen]) -> None:
        for item, pen in pens.items():
            item.setPen(pen)
            if isinstance(item, pg.AxisItem):  # It gives its label that pen's colour too.
                item.setTextPen(self._theme.muted)
