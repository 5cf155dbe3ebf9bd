"""The whole vocabulary laid end to end from 0 to 1, and the needle where a roll landed."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.ui.shield import shielded
from smolviz.ui.theme.colours import blend, ink_on
from smolviz.ui.theme.theme import Theme

_NARROWEST = 0.004  # Thinner stretches merge into the grey between the others.


class Stretch(NamedTuple):
    """The part of the strip that belongs to one token."""

    start: float
    end: float
    label: str


def stretches(distribution: Distribution, vocabulary: Vocabulary) -> list[Stretch]:
    return [
        Stretch(*distribution.ruler.span(token), vocabulary.label(token))
        for token in np.flatnonzero(distribution.probabilities > _NARROWEST).tolist()
    ]


class Band(NamedTuple):
    """The stretches that are wide enough to see, and the one that the roll landed in."""

    stretches: list[Stretch]
    landed: Stretch | None = None


@shielded
class Strip(QWidget):
    """One band, or two: the record, and under it what other settings would have done."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.bands: list[Band] = []
        self.roll: float | None = None
        self._theme = theme
        self._shades = [blend(theme.card, theme.accent, share) for share in (0.55, 0.35)]
        self._face = theme.face(12, mono=True)
        self.setFixedHeight(theme.px(32))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_bands(self, bands: list[Band], roll: float | None) -> None:
        if (bands, roll) != (self.bands, self.roll):
            self.bands, self.roll = bands, roll
            self.update()

    def read_out(self) -> str:
        def spoken(stretch: Stretch) -> str:
            return f"{stretch.label} from {stretch.start:.3f} to {stretch.end:.3f}"

        lines = [] if self.roll is None else [f"The roll is {self.roll:.3f}."]
        for band, verb in zip(self.bands, ("The pick is", "Now it would be"), strict=False):
            lines += [f"{verb} {spoken(band.landed)}."] if band.landed else []
        for band in self.bands[:1]:
            widest = sorted(band.stretches, key=lambda each: each.start - each.end)[:10]
            lines.append(f"The widest stretches: {', '.join(map(spoken, sorted(widest)))}.")
        return " ".join(lines)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme.card)
            self.paint_figure(painter, self.size())

    def figure_size(self, width: int) -> QSize:
        return QSize(width, self.height())

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        theme, face = self._theme, self._theme.face(12)
        side, margin = theme.px(14), theme.px(0 if len(self.bands) > 1 else 4)
        size = size.boundedTo(QSize(size.width(), 3 * self.height()))
        whole = QRectF(0, 0, size.width(), size.height()).adjusted(side, margin, -side, -margin)
        face.draw(painter, "0", 0, whole.center().y(), theme.muted)
        face.draw(painter, "1", size.width(), whole.center().y(), theme.muted, 1)
        bands = self.bands or [Band([])]
        height = (whole.height() + 2) / len(bands)
        for index, band in enumerate(bands):
            area = QRectF(whole.left(), whole.top() + index * height, whole.width(), height - 2)
            painter.fillRect(area, theme.chip)
            for number, stretch in enumerate(band.stretches):
                if stretch != band.landed:
                    self._fill(painter, area, stretch, self._shades[number % 2])
            if band.landed:
                self._fill(painter, area, band.landed, theme.second if index else theme.pick)
        if self.roll is not None:
            x = whole.left() + self.roll * whole.width()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(QRectF(x - theme.px(1), 0, theme.px(2), size.height()), theme.ink)

    def _fill(self, painter: QPainter, area: QRectF, stretch: Stretch, colour: QColor) -> None:
        left = area.left() + stretch.start * area.width()
        width = max(1, (stretch.end - stretch.start) * area.width())
        painter.fillRect(QRectF(left, area.top(), width, area.height()), colour)
        if width > self._theme.px(14) and self._face.width(stretch.label) < width - 4:
            x, y = left + width / 2, area.center().y()
            if self.roll is not None and stretch.start <= self.roll <= stretch.end:
                needle = area.left() + self.roll * area.width()
                start, room = max(
                    (left, needle - left), (needle, left + width - needle), key=itemgetter(1)
                )
                x = start + room / 2 if self._face.width(stretch.label) < room - 4 else x
            self._face.draw(painter, stretch.label, x, y, ink_on(colour), 0.5)
