"""A bar chart's words. pyqtgraph's own text items would read a token as HTML."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget

from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.theme.typeface import Typeface

_WIDTH_FOR_OPTIONAL_CELLS = 385


@shielded
class BarLabels(pg.GraphicsWidget):
    """The columns to the left of the bars, and the notes at their ends, in the scene's pixels."""

    def __init__(self, theme: Theme, tokens: bool) -> None:
        super().__init__()
        self.width_needed = 0.0
        self.pointed: int | None = None
        self._theme = theme
        self._tokens = tokens
        self._content = Content()
        self._rows: list[QRectF] = []
        self._ends: list[tuple[float, float]] = []
        self._size = 13.0
        self._label_room = self._measured_at = 0.0
        self._columns: list[tuple[int, float]] = []  # each shown column, and its right edge

    def measure(self, content: Content, row_height: float) -> None:
        """Choose the type and the columns, which decide where the bars begin."""
        theme, bars, width = self._theme, content.bars, self.size().width()
        self._content = content
        # Type grows with the rows, but only where the chart is also wide enough for it.
        height, across = row_height / theme.zoom, width / theme.zoom
        self._size = size = max(
            13 + (height >= 24 and across > 330), min(26, height // 2, across // 42)
        )
        widest = max((self._label_face(bar).width(bar.label) for bar in bars), default=0)
        # Given room, it only grows, so that the bars do not shift with every new set of labels.
        before = (
            self._label_room if width == self._measured_at and across > 280 else theme.px(size * 5)
        )
        self._label_room = edge = min(max(before, widest + 2), max(width * 0.4, theme.px(96)))
        self._measured_at = width
        columns = list(zip(*((*bar.cells, bar.value) for bar in bars), strict=True))
        numbers, gap = (
            theme.face(size - 0.5, bold=True),
            theme.px(size * (0.8 if across > 330 else 0.55)),
        )
        headings = content.headings or ("",)
        widths = [
            gap + max(*map(numbers.width, ("0.000%", max(texts, key=len))), self._small.width(name))
            for texts, name in zip(columns, headings, strict=False)
        ]
        is_narrow = across < _WIDTH_FOR_OPTIONAL_CELLS
        first = len(widths) - 1 if content.optional_cells and is_narrow else 0
        self._columns = [(at, edge := edge + widths[at]) for at in range(first, len(widths))]
        self.width_needed = edge + theme.px(size - 3)

    def place(self, rows: list[QRectF], ends: list[tuple[float, float]]) -> None:
        """`ends` are those of each row's bar, and of any range beyond it."""
        self._rows, self._ends = rows, ends

    @property
    def _small(self) -> Typeface:
        return self._theme.face(min(max(11.5, self._size * 0.8), 15))

    def _label_face(self, bar: Bar) -> Typeface:
        mono = self._tokens and bar.kind != "others"
        return self._theme.face(self._size, mono=mono, bold=bar.kind == "picked")

    def paint(self, painter: QPainter, _option: object, viewport: QWidget | None = None) -> None:
        theme, content = self._theme, self._content
        if not self._rows:
            theme.draw_placeholder(painter, self.rect(), content.placeholder)
            return
        for index, edge in self._columns if content.headings else ():
            y = self._rows[0].top() / 2
            self._small.draw(painter, content.headings[index], edge, y, theme.muted, 1)
        exposed = QRectF(viewport.visibleRegion().boundingRect()) if viewport else self.rect()
        for index, rect in enumerate(self._rows):
            if rect.intersects(exposed):
                self._paint_row(painter, content.bars[index], rect.center().y(), *self._ends[index])
        if viewport and self.pointed is not None and self.pointed < len(self._rows):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.accent, 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            outline = self._rows[self.pointed].adjusted(0.5, 0.5, -0.5, -0.5)
            painter.drawRoundedRect(outline, theme.px(5), theme.px(5))

    def _paint_row(self, painter: QPainter, bar: Bar, y: float, end: float, reach: float) -> None:
        theme, room, gap = self._theme, self._label_room, self._theme.px(6)
        inks = {"picked": theme.pick, "pinned": theme.second, "plain": theme.ink}
        ink, texts = inks.get(bar.kind, theme.muted), (*bar.cells, bar.value)
        self._label_face(bar).draw(painter, bar.label, room, y, ink, 1, room)
        for index, edge in self._columns:
            is_value = index == len(bar.cells)
            face = theme.face(self._size - 0.5, bold=is_value and bool(bar.cells))
            face.draw(painter, texts[index], edge, y, ink if is_value else theme.muted, 1)
        y -= 0.11 * self._rows[0].height() * (bar.reference is not None)  # clear of the grey bar
        for note in bar.notes:
            width = self._small.width(note) + gap
            if width <= self.size().width() - reach:
                colour = theme.muted if bar.kind == "plain" else ink
                self._small.draw(painter, note, reach + gap, y, colour)
                break
            goes_inside = self._rows[0].height() > theme.px(30) or bar.share == 1
            if goes_inside and width + gap <= end - self.width_needed:
                self._small.draw(painter, note, end - gap, y, theme.on_accent, 1)
                break
