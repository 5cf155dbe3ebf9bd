"""Labels and tooltips. Their text is always plain."""

import html
import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML, so a token such as <b> must be escaped."""
    spacing = "pre" if "\n" in text else "pre-wrap"
    return f"<qt><p style='white-space: {spacing}'>{html.escape(text)}</p></qt>" if text else ""


def qt_length(text: str) -> int:
    """Qt counts positions in UTF-16, where an emoji takes two."""
    return len(text.encode("utf-16-le")) // 2


def described[Control: QWidget](control: Control, name: str, tip: str) -> Control:
    control.setAccessibleName(name)
    control.setToolTip(tooltip(tip))
    return control


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # A long word must not widen the window.
    return widget


@shielded
class Caption(QWidget):
    """Words that change often. Unlike a label, it never makes the window lay itself out."""

    def __init__(
        self,
        theme: Theme,
        *,
        size: float = 12.5,
        bold: bool = False,
        anchor: int = 0,
        lines: int = 1,
        on_card: bool = True,
    ) -> None:
        super().__init__()
        self._wordings: tuple[str, ...] = ("",)
        self._shown = [""]
        self._face = theme.face(size, bold=bold)
        self._plain = self._colour = theme.ink if bold else theme.muted
        self._anchor = anchor
        self._lines = lines
        self._ground = theme.card if on_card else theme.window
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedHeight(math.ceil(lines * self._face.height) + theme.px(2))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    @property
    def text(self) -> str:
        return " ".join(self._shown)

    def say(self, *wordings: str, colour: QColor | None = None) -> None:
        """Show the first wording that fits. The tooltip has the first of all."""
        if (wordings, colour or self._plain) != (self._wordings, self._colour):
            self._wordings, self._colour = wordings, colour or self._plain
            described(self, wordings[0], wordings[0])
            self._fit()

    def _fit(self) -> None:
        for wording in self._wordings:
            if (width := self._face.width(wording)) <= self.width():
                lines = [wording]
                break
            if width > 1.02 * self._lines * self.width() and wording != self._wordings[-1]:
                continue  # It cannot fit, and wrapping is slow.
            lines = self._face.wrapped(wording, self.width())
            if len(lines) <= self._lines:
                break
        last = self._lines - 1
        self._shown = [*lines[:last], *filter(None, [" ".join(lines[last:])])]
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(10, self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        x, height = self.width() * self._anchor, self.height() / self._lines
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self._ground)
            for index, line in enumerate(self._shown):
                y = (index + 0.5) * height
                self._face.draw(painter, line, x, y, self._colour, self._anchor, self.width())
