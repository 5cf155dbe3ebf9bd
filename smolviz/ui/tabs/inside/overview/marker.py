"""The dot that stands for a token on its way through the diagram."""

import math
from itertools import accumulate, pairwise

import numpy as np
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPen

from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Point
from smolviz.ui.theme.theme import Theme

type Route = list[tuple[Point, str]]  # Its corners, some named for the stages that they belong to.

_MILLISECONDS = 650


class Marker:
    """It only paints over the picture, so nothing ever waits for it."""

    def __init__(self, canvas: Canvas, theme: Theme) -> None:
        self.route: Route = []
        self._canvas = canvas
        self._theme = theme
        self._from = self._to = self._resting = ""
        self._painted = QRectF()
        self._motion = QVariantAnimation(canvas, duration=_MILLISECONDS)
        self._motion.setKeyValues([(0, 0.0), (1, 1.0)])
        self._motion.setEasingCurve(QEasingCurve.Type.InOutSine)
        self._motion.valueChanged.connect(self._repaint)
        self._motion.finished.connect(self._repaint)
        canvas.paint_over = self._paint

    @property
    def moving(self) -> bool:
        return self._motion.state() == QVariantAnimation.State.Running

    def send_through(self) -> None:
        self._move("", "scores")

    def rest_at(self, stage: str, animate: bool) -> None:
        if stage != self._resting:
            before, self._resting = self._resting, stage
            self._motion.stop()
            if stage and before and animate:
                self._move("" if (before, stage) == ("pick", "tokens") else before, stage)

    def _move(self, start: str, end: str) -> None:
        self._from, self._to = start, end
        self._motion.stop()
        self._motion.start()

    def _area(self) -> QRectF:
        if not (self.route and (self.moving or self._resting)):
            return QRectF()
        points = [point for point, _ in self.route]
        distances = [0, *accumulate(math.dist(*pair) for pair in pairwise(points))]
        stops = {"": 0.0} | {
            name: at for (_, name), at in zip(self.route, distances, strict=True) if name
        }
        along = stops.get(self._to if self.moving else self._resting, distances[-1])
        if self.moving:
            along += (stops.get(self._from, distances[-1]) - along) * (
                1 - self._motion.currentValue()
            )
        scale = self._canvas.scale
        area = QRectF(0, 0, 24 * scale, 24 * scale)
        x, y = (
            float(np.interp(along, distances, axis)) * scale for axis in zip(*points, strict=True)
        )
        area.moveCenter(QPointF(x, y))
        return area

    def _repaint(self) -> None:
        for area in (self._painted, self._area()):
            self._canvas.update(area.toAlignedRect())

    def _paint(self, painter: QPainter) -> None:
        self._painted = area = self._area()
        if area.isValid():
            halo = QColor(self._theme.pick)
            halo.setAlpha(60)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(halo)
            painter.drawEllipse(area.center(), area.width() * 0.46, area.width() * 0.46)
            painter.setPen(QPen(self._theme.card, 1.5))
            painter.setBrush(self._theme.pick)
            painter.drawEllipse(area.center(), area.width() / 4, area.width() / 4)
