"""Tokens as chips that wrap and scroll. Only the rows in view are painted."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import (
    QColor,
    QCursor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from smolviz.formatting import counted
from smolviz.model.engines.engine import Context, shared_length
from smolviz.model.text.vocabulary import Vocabulary, label_of
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.accessibility import announce
from smolviz.ui.widgets.buttons import ENTER_KEYS, key_direction
from smolviz.ui.widgets.layouts import resized
from smolviz.ui.widgets.text import tooltip

_ENLARGEMENTS = (3, 2.2, 1.6, 1.25)  # for a short text in a pane with room to spare
_MOST_ENLARGED = 200


class ChipStyle(NamedTuple):
    """How one chip is painted."""

    fill: QColor
    ink: QColor
    caption: str = ""  # in place of the id
    outline: QColor | None = None
    dashed: bool = False


@shielded
class Chips(QAbstractScrollArea):
    """A text's tokens, each over its id. They can be clicked, and walked by key."""

    chosen = Signal(int)
    opened = Signal(int)

    def __init__(
        self, theme: Theme, style_for: Callable[[int], ChipStyle], size: float = 16
    ) -> None:
        super().__init__()
        self.tokens: Context = ()
        self.labels: list[str] = []
        self.current = -1
        self.tip_for: Callable[[int], str] = lambda position: self.labels[position]
        self.paint_key: Callable[[QPainter], None] | None = None  # a figure's colour scale
        self._theme = theme
        self._style_for = style_for
        self._usual_size = size
        self._use_size(size)
        self._usual_row = self._row_height
        self._vocabulary = Vocabulary(0)
        self._divider = 0
        self._rows_wanted = 1, 1
        self._lefts: list[float] = []
        self._widths: list[float] = []
        self._rows: list[int] = []
        self._painted: dict[tuple[QRect, str, int], ChipStyle] = {}
        # For each token that ends a character of several: the first of them, and what they spell.
        self.joins: dict[int, tuple[int, str]] = {}
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_tokens(self, vocabulary: Vocabulary, tokens: Context, divider: int) -> None:
        """`divider` is where the prompt ends."""
        same = shared_length(self.tokens, tokens) if vocabulary is self._vocabulary else 0
        if divider != self._divider:
            same = min(same, divider, self._divider)
        changed = tokens != self.tokens
        self._vocabulary, self.tokens, self._divider = vocabulary, tokens, divider
        if changed or same < len(tokens):
            self._measure(same)
            self._arrange(same)
        if changed and tokens:
            self.reveal(len(tokens) - 1)
        self._repaint_changed()

    def _repaint_changed(self) -> None:
        """A step changes two chips of perhaps a hundred."""
        before = self._painted
        self._painted = {
            (self._area_of(at), self.labels[at], at): self._style_for(at) for at in self.in_view()
        }
        for key in before.keys() | self._painted.keys():
            if before.get(key) != self._painted.get(key):
                self.viewport().update(key[0])

    def _repaint_all(self) -> None:
        self._repaint_changed()  # It notes what will be on screen.
        self.viewport().update()

    def _area_of(self, position: int) -> QRect:
        """All that a chip may paint."""
        margin, below = self._theme.px(10), self._row_height - self._chip_height - 1
        return self.rect_of(position).toAlignedRect().adjusted(-margin, -1, margin, below)

    @property
    def row_count(self) -> int:
        return self._rows[-1] + 1 if self._rows else 1

    def want_rows(self, most: int, least: int = 1) -> None:
        """How tall it asks to be. Its pane may be given more."""
        if (least, most) != self._rows_wanted:
            self._rows_wanted = least, most
            self._arrange_again()
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        least, most = self._rows_wanted
        return QSize(1, min(max(self.row_count, least), most) * self._usual_row)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._theme.px(120), self._usual_row)

    def reveal(self, position: int) -> None:
        bar, top = self.verticalScrollBar(), self._rows[position] * self._row_height
        bar.setValue(min(top, max(bar.value(), top + self._row_height - self.height())))

    def rect_of(self, position: int) -> QRectF:
        top = self._rows[position] * self._row_height - self.verticalScrollBar().value() + 1
        return QRectF(self._lefts[position], top, self._widths[position], self._chip_height)

    def in_view(self) -> range:
        return self._between(self.verticalScrollBar().value(), self.height())

    def _between(self, top: int, height: int) -> range:
        first, last = top // self._row_height, (top + height - 1) // self._row_height
        return range(bisect_left(self._rows, first), bisect_right(self._rows, last))

    def item_at(self, point: QPoint) -> int | None:
        for position in self._between(point.y() + self.verticalScrollBar().value(), 1):
            if 0 <= point.x() - self._lefts[position] <= self._widths[position]:
                return position
        return None

    def read_out(self) -> str:
        shown = (
            f"{self.labels[at]}{self._spelled(at)} ({self._caption(at, self._style_for(at))})"
            for at in self.in_view()
        )
        return f"{counted(len(self.tokens), 'token')}. In view: {', '.join(shown)}"

    # Layout

    def _use_size(self, size: float) -> None:
        theme, small = self._theme, 11 + max(0, size - 16) * 0.45
        self._size = size
        self._face, self._small = theme.face(size, mono=True), theme.face(small)
        self._chip_height = theme.px(size * 2)
        self._row_height = self._chip_height + theme.px(small + 8)

    def _measure(self, start: int) -> None:
        del self.labels[start:], self._widths[start:]
        self.joins = {at: found for at, found in self.joins.items() if at < start}
        metrics, padding = self._face.metrics, self._theme.px(self._size + 2)
        advance, narrowest = metrics.horizontalAdvance("m"), self._theme.px(self._size * 2.2)
        for position in range(start, len(self.tokens)):
            label = self._vocabulary.label(token := self.tokens[position])
            width = advance * len(label)
            if not label.lstrip("·↵").isascii():
                if found := self._vocabulary.finished_character(self.tokens, position):
                    self.joins[position] = found
                width = metrics.horizontalAdvance(label + self._spelled(position))
            elif self._vocabulary.piece(token).special:
                width = max(width, self._small.width(f"special {token}") - padding)
            self.labels.append(label)
            self._widths.append(max(narrowest, round(width) + padding))

    def _spelled(self, position: int) -> str:
        """What a chip adds to its label, if it finishes a character."""
        if position not in self.joins:
            return ""
        return f" = {label_of(self.joins[position][1].encode())}"

    def _arrange(self, start: int) -> None:
        hint = self.sizeHint()
        is_enlarged = self._size != self._usual_size or self.height() > hint.height()
        has_room = is_enlarged and len(self.tokens) <= _MOST_ENLARGED
        for factor in (*_ENLARGEMENTS, 1) if has_room else (1,):
            if self._size != self._usual_size * factor:
                self._use_size(self._usual_size * factor)
                self._measure(start := 0)
            self._lay_out(start)
            fits_across = max(self._widths, default=0) < self.viewport().width()
            if fits_across and self.row_count * self._row_height <= self.height():
                break
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self.row_count * self._row_height - self.height()))
        bar.setPageStep(self.height())
        bar.setSingleStep(self._row_height // 3)
        if self.sizeHint() != hint:
            self.updateGeometry()

    def _lay_out(self, start: int) -> None:
        theme = self._theme
        room, gap, divide = self.width() - theme.px(12), theme.px(6), theme.px(9)
        # A lone row would be nearly empty after each wrap, so then the wraps count from the end.
        is_lone = self._rows_wanted[1] == 1 and self.height() < 2 * self._row_height
        wraps = self._wraps_from_end(room - divide, gap) if is_lone else set()
        if is_lone:
            start = 0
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

    def _wraps_from_end(self, room: float, gap: float) -> set[int]:
        wraps, taken = set(), 0.0
        for position in reversed(range(len(self._widths))):
            if taken and taken + self._widths[position] >= room:
                wraps.add(position + 1)
                taken = 0
            taken += self._widths[position] + gap
        return wraps

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_again()

    def _arrange_again(self) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.value() == bar.maximum()
        self._arrange(0)
        if at_end:
            bar.setValue(bar.maximum())
        self._repaint_all()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._repaint_all()

    # Input

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pass_on(event, self.chosen)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pass_on(event, self.opened)

    def _pass_on(self, event: QMouseEvent, signal: SignalInstance) -> None:
        position = self.item_at(event.position().toPoint())
        if position is not None and event.button() == Qt.MouseButton.LeftButton:
            signal.emit(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (move := key_direction(event)) and self.tokens:
            self.current = min(max(self.current + move, 0), len(self.tokens) - 1)
            self.reveal(self.current)
            announce(self, self.tip_for(self.current))
            self.chosen.emit(self.current)
        elif event.key() in ENTER_KEYS and 0 <= self.current < len(self.tokens):
            self.opened.emit(self.current)
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        is_tip = isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip
        if is_tip and (position := self.item_at(cast(QHelpEvent, event).pos())) is not None:
            QToolTip.showText(QCursor.pos(), tooltip(self.tip_for(position)), self)
            return True
        return super().viewportEvent(event)

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self._theme.card)
            region = event.region()
            self._paint(
                painter, [at for at in self.in_view() if region.intersects(self._area_of(at))]
            )

    def figure_size(self, width: int) -> QSize:
        scrolled = self.verticalScrollBar().value()
        with resized(self, QSize(width, self._usual_row)):
            height = self.row_count * self._row_height
        self.verticalScrollBar().setValue(scrolled)
        return QSize(width, height + self._theme.px(22) * bool(self.paint_key))

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        bar, scrolled = self.verticalScrollBar(), self.verticalScrollBar().value()
        if self.paint_key:
            self.paint_key(painter)
            painter.translate(0, self._theme.px(22))
            size -= QSize(0, self._theme.px(22))
        with resized(self, size):
            bar.setValue(0)
            self._paint(painter, range(len(self.tokens)))
        bar.setValue(scrolled)

    def _caption(self, position: int, style: ChipStyle) -> str:
        token = self.tokens[position]
        return style.caption or f"{'special ' * self._vocabulary.piece(token).special}{token}"

    def _paint(self, painter: QPainter, positions: Sequence[int]) -> None:
        theme, radius = self._theme, self._chip_height / 5
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for position in positions:
            rect, style = self.rect_of(position), self._style_for(position)
            special = self._vocabulary.piece(self.tokens[position]).special
            outline = style.outline or (theme.muted if special else None)
            pen = QPen(outline or style.fill, theme.px(2 if style.outline else 1))
            pen.setStyle(Qt.PenStyle.DashLine if style.dashed else Qt.PenStyle.SolidLine)
            painter.setPen(pen if outline else Qt.PenStyle.NoPen)
            painter.setBrush(style.fill)
            painter.drawRoundedRect(rect, radius, radius)
            middle, label = rect.center(), self.labels[position] + self._spelled(position)
            self._face.draw(painter, label, middle.x(), middle.y(), style.ink, 0.5)
            below = rect.bottom() + (self._row_height - self._chip_height) / 2 - 1
            caption, room = self._caption(position, style), rect.width() + theme.px(6)
            self._small.draw(painter, caption, middle.x(), below, theme.muted, 0.5, room)
            if position == self._divider and self._lefts[position] > 1:
                left = rect.left() - theme.px(8)
                painter.fillRect(QRectF(left, rect.top(), 1.5, below - rect.top()), theme.faint)
        for last in range(positions[0], positions[-1] + 4) if positions else ():
            for position in range(self.joins[last][0] + 1, last + 1) if last in self.joins else ():
                rect = self.rect_of(position)  # A bridge shows that the chips are one character.
                bridge = QRectF(rect.left() - theme.px(9), rect.center().y() - 2, theme.px(12), 4)
                painter.fillRect(bridge, theme.accent)
