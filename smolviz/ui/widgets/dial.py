"""The temperature dial."""

import math
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QDial

from smolviz.sampling.settings import TEMPERATURE
from smolviz.session.notices import Notices
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.accessibility import announce
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import described

HOTTEST = 2
_START, _SWEEP = 240, -300  # The angles at which QDial reads the mouse.
_TIP = (
    "Low temperature favours the likeliest tokens; high gives unlikely ones more chance. "
    "Drag, scroll, press Up or Down, or click the number and type."
)


@shielded
class Dial(QDial):
    """A ring to drag, around a number to type."""

    def __init__(self, theme: Theme, notices: Notices, on_turn: Callable[[float], object]) -> None:
        super().__init__()
        described(self, "Temperature dial", _TIP)
        self._theme = theme
        self.setRange(0, HOTTEST * 100)
        self.setSingleStep(2)
        self.setMinimumSize(theme.px(130), theme.px(112))
        self.setMaximumHeight(theme.px(160))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.valueChanged.connect(lambda value: on_turn(value / 100))
        self.valueChanged.connect(lambda value: announce(self, f"{value / 100:.2f}"))
        option = replace(TEMPERATURE, limits=(0, HOTTEST), help=_TIP)
        self.field = NumberField(notices, "Temperature", option, on_turn)
        self.field.setParent(self)
        self.field.setObjectName("big")
        self.field.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def show_value(self, temperature: float) -> None:
        with QSignalBlocker(self):
            self.setValue(round(temperature * 100))
        self.field.show_value(temperature)

    def read_out(self) -> str:
        return self.field.text()

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, height = self._theme.px(76), self._theme.px(34)
        top = (self.height() - height) // 2 - self._theme.px(4)
        self.field.setGeometry((self.width() - width) // 2, top, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, centre = self._theme, QRectF(self.rect()).center()
        radius = min(
            self.width() / 2 - theme.px(12), self.height() / 2 - theme.px(12), theme.px(60)
        )
        ring = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        turned = _SWEEP * self.value() / self.maximum()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.card)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            track = theme.chip if theme.name == "high-contrast" else theme.line
            for colour, sweep in ((track, _SWEEP), (theme.accent, turned)):
                pen = QPen(colour, theme.px(10))
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.setPen(pen)
                painter.drawArc(ring, _START * 16, round(sweep * 16))
            angle = math.radians(_START + turned)
            painter.setPen(QPen(theme.ink if self.hasFocus() else theme.accent, theme.px(3)))
            painter.setBrush(theme.card)
            knob = centre + QPointF(math.cos(angle), -math.sin(angle)) * radius
            painter.drawEllipse(knob, theme.px(9), theme.px(9))
            face, bottom = theme.face(12), self.height() - theme.px(8)
            name = theme.face(12 if radius > theme.px(58) else 11 if radius > theme.px(50) else 10)
            name.draw(
                painter, "temperature", centre.x(), centre.y() + theme.px(19), theme.muted, 0.5
            )
            face.draw(painter, "0 greedy", 0, bottom, theme.muted)
            face.draw(painter, f"{HOTTEST} wild", self.width(), bottom, theme.muted, 1)
