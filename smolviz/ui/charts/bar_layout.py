"""Where the parts of a bar chart go, in pixels, and how its words and marks are painted."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from smolviz.ui.theme.theme import Theme

Kind = Literal["plain", "picked", "pinned", "removed", "others"]
_DECADES = 6


class Bar(NamedTuple):
    label: str
    share: float  # of the chart's width
    value: str
    kind: Kind = "plain"
    mark: float | None = None
    notes: tuple[str, ...] = ()  # wordings of one note, the longest first
    tip: object = ""  # made into text only when it is shown
    key: int | None = None  # what a click on it gives
    cells: tuple[str, ...] = ()
    likely: tuple[float, float] | None = None


class Content(NamedTuple):
    bars: Sequence[Bar] = ()
    log: bool = False
    headings: tuple[str, ...] = ()
    placeholder: str = ""


class BarLayout:
    def __init__(
        self, theme: Theme, content: Content, size: QSize, tokens: bool, value_room: int
    ) -> None:
        self.content, self.size = content, size
        self._theme = theme
        bars, width = content.bars, size.width()
        self._width = width
        self._top = theme.px(18) if bars and (content.headings or content.log) else 0
        self.least_height = self._top + theme.px(17) * len(bars)
        self._row_height = min(theme.px(44), (size.height() - self._top) / max(1, len(bars)))
        label_size, value_size = (14.5, 13.5) if self._row_height >= theme.px(24) else (13, 12.5)
        inks = {"picked": theme.pick, "pinned": theme.second, "plain": theme.ink}
        self._styles = {
            kind: (
                theme.face(label_size, mono=tokens and kind != "others", bold=kind == "picked"),
                theme.face(value_size, bold=kind == "picked"),
                inks.get(kind, theme.muted),
            )
            for kind in {bar.kind for bar in bars}
        }
        self._small = theme.face(12)
        widest = max((self._styles[bar.kind][0].width(bar.label) for bar in bars), default=0)
        # Coarse steps keep the bars from shifting with every new set of labels.
        stride, usual = theme.px(24), theme.px(96 if width > theme.px(300) else 72)
        wanted = max(usual, math.ceil(widest / stride) * stride)
        self._label_room = min(wanted, max(width * 0.4, theme.px(60 if tokens else 96)))
        self._cell_width, self._gap = theme.px(68), theme.px(6)
        self._left = self._label_room + theme.px(10) + self._cell_width * len(content.headings)
        self._span = max(1.0, width - self._left - theme.px(value_room))
        self._make_room_for_notes()

    def row_rect(self, index: int) -> QRectF:
        return QRectF(0, self._top + index * self._row_height, self._width, self._row_height)

    def index_at(self, y: float) -> int | None:
        index = math.floor((y - self._top) / max(1, self._row_height))
        return index if 0 <= index < len(self.content.bars) else None

    def boxes(self) -> list[tuple[float, float, float, float]]:
        """Each bar's left, top, length and thickness. No chance above 0 is too thin to see."""
        return [
            (
                self._left,
                self._top + (index + 0.17) * self._row_height,
                max(self._length(bar.share), 1.5) if bar.share > 0 else 0,
                self._row_height * 0.66,
            )
            for index, bar in enumerate(self.content.bars)
        ]

    def differs_from(self, other: "BarLayout") -> int:
        """How far from the left the two begin to differ. The dial leaves the labels alone."""

        def labels(layout: BarLayout) -> object:
            bars, *rest = layout.content
            return layout.size, layout._label_room, rest, [(bar.label, bar.kind) for bar in bars]

        return math.ceil(self._label_room) + 1 if labels(self) == labels(other) else 0

    def _length(self, share: float) -> float:
        if self.content.log:
            share = 1 + math.log10(share) / _DECADES if share > 0 else 0
        return max(0, share) * self._span

    def _make_room_for_notes(self) -> None:
        """Shorten the bars for a brief wording, but never to less than half."""
        shortest = self._span / 2
        for bar in self.content.bars:
            if bar.notes and (end := self._length(max(bar.share, bar.mark or 0))):
                value = self._styles[bar.kind][1].width(bar.value)
                room = self._width - self._left - value - 2 * self._gap
                briefly = map(self._small.width, bar.notes[1:] or bar.notes)
                spans = (self._span * (room - note) / end for note in briefly)
                span = next((span for span in spans if span >= shortest), shortest)
                self._span = min(self._span, span)

    # Painting

    def paint(self, painter: QPainter, area: QRectF) -> None:
        """All that lies in `area`, except the bars themselves."""
        bars, _, _, placeholder = self.content
        if not bars:
            whole = QRectF(0, 0, self._width, self.size.height())
            self._theme.draw_placeholder(painter, whole, placeholder)
            return
        self._paint_headings(painter)
        top, bottom, with_labels = area.top(), area.bottom(), area.left() < self._label_room
        for index, bar in enumerate(bars):
            y = self._top + (index + 0.5) * self._row_height
            if top - self._row_height / 2 < y < bottom + self._row_height / 2:
                self._paint_row(painter, bar, y, with_labels)

    def _paint_headings(self, painter: QPainter) -> None:
        theme, y = self._theme, self._top / 2
        for index, heading in enumerate(self.content.headings, 1):
            x = self._label_room + index * self._cell_width
            self._small.draw(painter, heading, x, y, theme.muted, 1)
        if self.content.log:
            ticks = (1e-6, "0.0001%", 0), (1e-3, "0.1%", 0.5), (1, "100%", 0.2)
            for share, name, anchor in ticks if self._span > theme.px(140) else ticks[::2]:
                x = self._left + self._length(share)
                painter.fillRect(QRectF(x, self._top - theme.px(3), 1, theme.px(4)), theme.faint)
                self._small.draw(painter, name, x, y - theme.px(2), theme.muted, anchor)

    def _paint_row(self, painter: QPainter, bar: Bar, y: float, with_label: bool) -> None:
        theme, (label_face, value_face, ink) = self._theme, self._styles[bar.kind]
        if with_label:
            label_face.draw(painter, bar.label, self._label_room, y, ink, 1, self._label_room)
        for index, cell in enumerate(bar.cells, 1):
            x = self._label_room + index * self._cell_width
            theme.face(13).draw(painter, cell, x, y, ink, 1)
        end = self._length(bar.share)
        if bar.likely:
            low, high = map(self._length, bar.likely)
            painter.fillRect(QRectF(self._left + low, y - 1, high - low, 2), theme.ink)
            end = max(end, high)
        if bar.mark is not None:
            at, height = self._length(bar.mark), self._row_height
            # On a small bar a full tick would hide it, so there the tick is a notch below.
            is_clear = abs(at - end) > 3 * theme.zoom or end > 8 * theme.zoom
            top, length = (-0.42, 0.84) if is_clear else (0.33, 0.1)
            left = self._left + at - theme.zoom
            tick = QRectF(left, y + top * height, 2 * theme.zoom, length * height)
            painter.fillRect(tick, theme.ink if is_clear else theme.muted)
            end = max(end, at)
        x = self._left + end + self._gap
        x += value_face.draw(painter, bar.value, x, y, ink) + self._gap - 1
        for note in bar.notes:
            if self._small.width(note) <= self._width - x:
                self._small.draw(painter, note, x, y, theme.muted if bar.kind == "plain" else ink)
                break
