"""The temperature dial."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QDial

from smolviz.session.notices import Notices
from smolviz.ui.look import Look
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.basics import described
from smolviz.ui.widgets.number_field import NumberField

HOTTEST = 2
_START, _SWEEP = 240, -300  # The angles at which QDial reads the mouse.
_TIP = (
    "Low temperature favours the likeliest tokens; high gives unlikely ones more chance. "
    "Drag, scroll, press Up or Down, or click the number and type."
)


@shielded
class Dial(QDial):
    def __init__(self, look: Look, notices: Notices, on_turn: Callable[[float], object]) -> None:
        super().__init__()
        described(self, "Temperature dial", _TIP)
        self._look = look
        self.setRange(0, HOTTEST * 100)
        self.setSingleStep(2)
        self.setMinimumSize(look.px(140), look.px(134))
        self.setMaximumHeight(look.px(170))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.valueChanged.connect(lambda value: on_turn(value / 100))
        self.field = NumberField(notices, "Temperature", _TIP, (0, HOTTEST), on_turn, whole=False)
        self.field.setParent(self)
        self.field.setObjectName("big")
        self.field.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def show_value(self, temperature: float) -> None:
        self.blockSignals(True)
        self.setValue(round(temperature * 100))
        self.blockSignals(False)
        self.field.show_value(temperature)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, height = self._look.px(80), self._look.px(36)
        top = (self.height() - height) // 2 - self._look.px(4)
        self.field.setGeometry((self.width() - width) // 2, top, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, centre = self._look, QRectF(self.rect()).center()
        radius = min(self.width(), self.height()) / 2 - look.px(14)
        ring = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        turned = _SWEEP * self.value() / self.maximum()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), look.card)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            track = look.chip if look.theme == "high-contrast" else look.line
            for colour, sweep in ((track, _SWEEP), (look.accent, turned)):
                pen = QPen(colour, look.px(11))
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.setPen(pen)
                painter.drawArc(ring, _START * 16, round(sweep * 16))
            angle = math.radians(_START + turned)
            painter.setPen(QPen(look.ink if self.hasFocus() else look.accent, look.px(3)))
            painter.setBrush(look.card)
            knob = centre + QPointF(math.cos(angle), -math.sin(angle)) * radius
            painter.drawEllipse(knob, look.px(10), look.px(10))
            face, bottom = look.face(12), self.height() - look.px(8)
            name = look.face(12 if radius > look.px(58) else 11)
            name.draw(painter, "temperature", centre.x(), centre.y() + look.px(19), look.muted, 0.5)
            face.draw(painter, "0 greedy", 0, bottom, look.muted)
            face.draw(painter, f"{HOTTEST} wild", self.width(), bottom, look.muted, 1)
