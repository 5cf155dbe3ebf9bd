"""Tokens as chips that wrap and scroll. Only the rows in view are painted."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)

from smolviz.model.engines.engine import Context, shared_length
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.pointable import Pointable

_MOST_FIGURE_ROWS = 24


class Chip(NamedTuple):
    fill: QColor
    ink: QColor
    caption: str = ""  # in place of the id
    outline: QColor | None = None
    dashed: bool = False


@shielded
class Chips(Pointable):
    def __init__(self, theme: Theme, style_for: Callable[[int], Chip], size: float = 17) -> None:
        super().__init__()
        self.tokens: Context = ()
        self.labels: list[str] = []
        self._theme = theme
        self._style_for = style_for
        self._face = theme.face(size, mono=True)
        self._small = theme.face(11)
        self._chip_height = theme.px(size * 2)
        self._row_height = self._chip_height + theme.px(21)
        self._vocabulary = Vocabulary(0)
        self._divider = 0
        self._rows_allowed = 1, 1
        self._lefts: list[float] = []
        self._widths: list[float] = []
        self._rows: list[int] = []
        self._characters: dict[int, tuple[int, str]] = {}
        self._laid_out_width = 0
        self.setFixedHeight(self._row_height)

    def show_tokens(self, vocabulary: Vocabulary, tokens: Context, divider: int) -> None:
        """`divider` is where the prompt ends."""
        same = shared_length(self.tokens, tokens) if vocabulary is self._vocabulary else 0
        if divider != self._divider:
            same = min(same, divider, self._divider)
        changed = tokens != self.tokens
        self._vocabulary, self.tokens, self._divider = vocabulary, tokens, divider
        self.count = len(tokens)
        self._measure(same)
        self._lay_out(same)
        if changed and tokens:
            self.reveal(len(tokens) - 1)
        self.repaint_changed(self._style_for)

    @property
    def row_count(self) -> int:
        return self._rows[-1] + 1 if self._rows else 1

    def allow_rows(self, most: int, least: int = 1) -> None:
        if (least, most) != self._rows_allowed:
            self._rows_allowed = least, most
            self._lay_out_again()

    def prepare(self, token: int) -> None:
        """Lay out the words of a chip that will probably come next."""
        self._face.width(self._vocabulary.label(token))
        self._small.width(str(token))

    def reveal(self, position: int) -> None:
        self.scroll_to(self._rows[position] * self._row_height, self._row_height)

    def rect_of(self, position: int) -> QRectF:
        top = self._rows[position] * self._row_height - self.verticalScrollBar().value() + 1
        return QRectF(self._lefts[position], top, self._widths[position], self._chip_height)

    def area_of(self, index: int) -> QRect:
        margin = self._theme.px(9)
        below = self._row_height - self._chip_height - 1
        return self.rect_of(index).toAlignedRect().adjusted(-margin, -1, margin, below)

    def in_view(self) -> range:
        return self._between(self.verticalScrollBar().value(), self.height())

    def _between(self, top: int, height: int) -> range:
        first, last = top // self._row_height, (top + height - 1) // self._row_height
        return range(bisect_left(self._rows, first), bisect_right(self._rows, last))

    def index_at(self, point: QPoint) -> int | None:
        line = (point.y() + self.verticalScrollBar().value()) // self._row_height
        for position in range(bisect_left(self._rows, line), bisect_right(self._rows, line)):
            if 0 <= point.x() - self._lefts[position] <= self._widths[position]:
                return position
        return None

    # Layout

    def _measure(self, start: int) -> None:
        del self.labels[start:], self._widths[start:]
        self._characters = {at: found for at, found in self._characters.items() if at < start}
        advance, padding = self._face.metrics.horizontalAdvance("m"), self._theme.px(18)
        narrowest = self._theme.px(34)
        for position in range(start, len(self.tokens)):
            label = self._vocabulary.label(self.tokens[position])
            width = advance * len(label)
            if not label.lstrip("·↵").isascii():
                width = self._face.metrics.horizontalAdvance(label)
                if found := self._vocabulary.finished_character(self.tokens, position):
                    self._characters[position] = found
            self.labels.append(label)
            self._widths.append(max(narrowest, round(width) + padding))

    def _lay_out(self, start: int) -> None:
        theme = self._theme
        self._laid_out_width = self.width()
        room, gap, divide = self.width() - theme.px(12), theme.px(6), theme.px(9)
        # A lone row would be nearly empty after each wrap, so then the wraps count from the end.
        is_lone = self._rows_allowed[1] == 1
        wraps = self._wraps_from_end(room - divide, gap) if is_lone else set()
        if is_lone and (wraps or self.row_count > 1):
            start = 0
        if start < len(self._rows) or self._characters:
            self.viewport().update()
        del self._lefts[start:], self._rows[start:]
        x, line = 1.0, 0
        if start:
            x, line = self._lefts[-1] + self._widths[start - 1] + gap, self._rows[-1]
        for position in range(start, len(self.tokens)):
            x += divide * (position == self._divider)
            if position and (position in wraps if wraps else x + self._widths[position] > room):
                x, line = 1.0, line + 1
            self._lefts.append(x)
            self._rows.append(line)
            x += self._widths[position] + gap
        self._fit()

    def _wraps_from_end(self, room: float, gap: float) -> set[int]:
        wraps, taken = set(), 0.0
        for position in reversed(range(len(self._widths))):
            if taken and taken + self._widths[position] >= room:
                wraps.add(position + 1)
                taken = 0
            taken += self._widths[position] + gap
        return wraps

    def _fit(self) -> None:
        least, most = self._rows_allowed
        self.setFixedHeight(min(max(self.row_count, least), most) * self._row_height)
        self.set_content_height(self.row_count * self._row_height, self._row_height // 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.width() != self._laid_out_width:
            self._lay_out_again()

    def _lay_out_again(self) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.value() == bar.maximum()
        self._lay_out(0)
        if at_end:
            bar.setValue(bar.maximum())

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self._theme.card)
            region = event.region()
            self._paint(
                painter, [at for at in self.in_view() if region.intersects(self.area_of(at))]
            )

    def figure_size(self) -> QSize:
        return QSize(self.width(), min(self.row_count, _MOST_FIGURE_ROWS) * self._row_height)

    def paint_figure(self, painter: QPainter) -> None:
        """All the rows, or as many as a slide can take from those in view."""
        bar, height = self.verticalScrollBar(), self.figure_size().height()
        top = min(bar.value(), bar.maximum() + self.height() - height)
        top -= top % self._row_height
        painter.translate(0, bar.value() - top)
        self._paint(painter, self._between(top, height))

    def _paint(self, painter: QPainter, positions: Sequence[int]) -> None:
        theme = self._theme
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for position in positions:
            rect, chip, token = (
                self.rect_of(position),
                self._style_for(position),
                self.tokens[position],
            )
            special = self._vocabulary.piece(token).special
            outline = chip.outline or (theme.muted if special else None)
            pen = QPen(outline or chip.fill, theme.px(2 if chip.outline else 1))
            pen.setStyle(Qt.PenStyle.DashLine if chip.dashed else Qt.PenStyle.SolidLine)
            painter.setPen(pen if outline else Qt.PenStyle.NoPen)
            painter.setBrush(chip.fill)
            painter.drawRoundedRect(rect, theme.px(7), theme.px(7))
            middle, below = rect.center(), rect.bottom() + theme.px(10)
            self._face.draw(painter, self.labels[position], middle.x(), middle.y(), chip.ink, 0.5)
            caption = chip.caption or (f"special {token}" if special else str(token))
            self._small.draw(
                painter, caption, middle.x(), below, theme.muted, 0.5, rect.width() + theme.px(6)
            )
            if position == self._divider and self._lefts[position] > 1:
                bar = QRectF(
                    rect.left() - theme.px(8), rect.top(), 1.5, rect.height() + theme.px(14)
                )
                painter.fillRect(bar, theme.faint)
        for position in range(positions[0], positions[-1] + 4) if positions else ():
            if position in self._characters:
                self._join(painter, position)

    def _join(self, painter: QPainter, position: int) -> None:
        """Show that several chips are one character: bridge their gaps, and name it."""
        theme = self._theme
        first, character = self._characters[position]
        for each in range(first + 1, position + 1):
            rect = self.rect_of(each)
            bridge = QRectF(rect.left() - theme.px(10), rect.center().y() - 2, theme.px(14), 4)
            painter.fillRect(bridge, theme.accent)
        corner = self.rect_of(position).bottomLeft() + QPoint(-theme.px(3), theme.px(5))
        painter.setPen(QPen(theme.accent, 1))
        painter.setBrush(theme.card)
        painter.drawEllipse(corner, theme.px(12), theme.px(12))
        theme.face(15).draw(painter, character, corner.x(), corner.y(), theme.ink, 0.5)
