"""What every chart has in common."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QGraphicsScene

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme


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
