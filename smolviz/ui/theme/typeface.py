"""Drawing plain text."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QStaticText,
    QTextOption,
    QTransform,
)

_MOST_TEXTS = 4000


class Typeface:
    """A font that remembers the texts it has laid out, which makes a chart quick to repaint."""

    def __init__(self, family: str, size: int, bold: bool) -> None:
        self.font = QFont(family)
        self.font.setPixelSize(size)
        self.font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        self.metrics = QFontMetricsF(self.font)
        self.height = self.metrics.height()
        self._texts: dict[tuple[str, int], tuple[QStaticText, float, float]] = {}

    def width(self, text: str) -> float:
        return self._laid_out(text, 0)[1]

    def wrapped(self, text: str, room: float) -> list[str]:
        """Its lines, broken at spaces."""
        lines = [""]
        for word in text.split(" "):
            if lines[-1] and self.metrics.horizontalAdvance(f"{lines[-1]} {word}") >= room:
                lines.append(word)
            else:
                lines[-1] += f" {word}" if lines[-1] else word
        return lines

    def draw(
        self,
        painter: QPainter,
        text: str,
        x: float,
        y: float,
        colour: QColor,
        anchor: float = 0,
        room: float = 0,
    ) -> float:
        """Centre it on y, with x at its left (`anchor` 0) or right (1). Returns its width."""
        laid_out, width, height = self._laid_out(text, 0)
        if 0 < room < width:
            laid_out, width, height = self._laid_out(text, int(room))
        painter.setFont(self.font)
        painter.setPen(colour)
        painter.drawStaticText(QPointF(round(x - anchor * width), round(y - height / 2)), laid_out)
        return width

    def _laid_out(self, text: str, room: int) -> tuple[QStaticText, float, float]:
        if (text, room) not in self._texts:
            if len(self._texts) > _MOST_TEXTS:
                self._texts.clear()
            shown = (
                self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, room) if room else text
            )
            laid_out = QStaticText(shown)
            laid_out.setTextFormat(Qt.TextFormat.PlainText)
            # A token's leading space stays on its left, even in Arabic.
            option = QTextOption()
            option.setTextDirection(Qt.LayoutDirection.LeftToRight)
            laid_out.setTextOption(option)
            laid_out.prepare(QTransform(), self.font)
            size = laid_out.size()
            self._texts[text, room] = laid_out, size.width(), size.height()
        return self._texts[text, room]
