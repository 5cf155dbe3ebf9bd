"""A long list or grid whose cells are painted by a function, and only while in view."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QPoint, QRect, QRectF, QSize
from PySide6.QtGui import (
    QPainter,
    QPaintEvent,
    QResizeEvent,
)

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.pointable import Pointable


@shielded
class Cells(Pointable):
    def __init__(self, theme: Theme, paint: Callable[[QPainter, QRectF, int], None]) -> None:
        super().__init__()
        self.placeholder = ""
        self._theme = theme
        self._paint = paint
        self._columns = 1
        self._height = 1

    def show_cells(
        self, count: int, height: int, columns: int = 1, *, repaint: bool = True
    ) -> None:
        """Without `repaint`, the caller follows up with `repaint_changed`."""
        if repaint or count < self.count or not self.count:
            self.viewport().update()
        self.count, self._height, self._columns = count, height, columns
        self._fit()

    def reveal(self, index: int) -> None:
        self.scroll_to(index // self._columns * self._height, self._height)

    def rect_of(self, index: int) -> QRectF:
        line, place = divmod(index, self._columns)
        width = self.viewport().width() / self._columns
        top = line * self._height - self.verticalScrollBar().value()
        return QRectF(place * width, top, width, self._height)

    def area_of(self, index: int) -> QRect:
        return self.rect_of(index).toAlignedRect()

    def in_view(self) -> range:
        top = self.verticalScrollBar().value()
        first, last = top // self._height, (top + self.height()) // self._height + 1
        return range(first * self._columns, min(last * self._columns, self.count))

    def index_at(self, point: QPoint) -> int | None:
        line = (point.y() + self.verticalScrollBar().value()) // self._height
        index = line * self._columns + point.x() * self._columns // self.viewport().width()
        return index if 0 <= index < self.count else None

    def _fit(self) -> None:
        self.set_content_height(-(-self.count // self._columns) * self._height, self._theme.px(28))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self._theme.card)
            self._paint_cells(
                painter,
                [at for at in self.in_view() if event.region().intersects(self.area_of(at))],
            )

    def figure_size(self) -> QSize:
        return self.viewport().size()

    def paint_figure(self, painter: QPainter) -> None:
        self._paint_cells(painter, self.in_view())

    def _paint_cells(self, painter: QPainter, indexes: Iterable[int]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index in indexes:
            self._paint(painter, self.rect_of(index), index)
        if not self.count:
            self._theme.draw_placeholder(painter, QRectF(self.viewport().rect()), self.placeholder)
