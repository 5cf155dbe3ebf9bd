"""Qt's table view over rows that a panel describes and paints, only while they are in view."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QRectF,
    QSize,
    Qt,
    Signal,
    SignalInstance,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QFrame,
    QHeaderView,
    QStyleOptionViewItem,
    QTableView,
)

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import ENTER_KEYS, key_direction
from smolviz.ui.widgets.text import tooltip

type _Index = QModelIndex | QPersistentModelIndex
_Roles = Qt.ItemDataRole
_NO_PARENT = QModelIndex()


class Heading(NamedTuple):
    """A column. One with no width takes the room that is left."""

    text: str = ""
    width: int = 0
    tip: str = ""
    right: bool = False


class Rows(Protocol):
    """What a panel gives its table."""

    def cell_text(self, item: int, column: int) -> str: ...

    def cell_tip(self, item: int) -> str: ...

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None: ...


@shielded
class _Model(QAbstractTableModel):
    def __init__(self, rows: Rows, parent: QObject) -> None:
        super().__init__(parent)
        self.rows = rows
        self.headings: Sequence[Heading] = [Heading()]
        self.count = 0
        self.across = 1  # Cards stand several to a row.

    def item_at(self, index: _Index) -> int | None:
        item = index.row() * self.across + index.column() % self.across
        return item if index.isValid() and item < self.count else None

    def reshape(self, count: int, headings: Sequence[Heading], across: int, grown: bool) -> None:
        before, after = self.rowCount(), -(-count // across)
        if (headings, across) != (self.headings, self.across):
            self.beginResetModel()
            self.count, self.headings, self.across = count, headings, across
            self.endResetModel()
        elif after != before:
            grows = after > before
            begin = self.beginInsertRows if grows else self.beginRemoveRows
            begin(_NO_PARENT, min(before, after), max(before, after) - 1)
            self.count = count
            (self.endInsertRows if grows else self.endRemoveRows)()
        self.count = count
        if count and not grown:
            self.dataChanged.emit(self.index(0, 0), self.index(after - 1, len(headings) - 1))

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else -(-self.count // self.across)

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: _Index, role: int = _Roles.DisplayRole) -> str | None:
        if (item := self.item_at(index)) is None:
            return None
        if role == _Roles.DisplayRole:
            return self.rows.cell_text(item, index.column())
        if role == _Roles.AccessibleDescriptionRole:
            return self.rows.cell_tip(item)
        return tooltip(self.rows.cell_tip(item)) if role == _Roles.ToolTipRole else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = 0) -> object:
        if side != Qt.Orientation.Horizontal or section >= len(self.headings):
            return None
        heading, flags = self.headings[section], Qt.AlignmentFlag
        if role == _Roles.TextAlignmentRole:
            return flags.AlignVCenter | (flags.AlignRight if heading.right else flags.AlignLeft)
        if role == _Roles.ToolTipRole:
            return tooltip(heading.tip)
        return heading.text if role == _Roles.DisplayRole else None


@shielded
class _Delegate(QAbstractItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if (item := self._model.item_at(index)) is not None:
            self._model.rows.paint_cell(painter, QRectF(option.rect), item, index.column())

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize()


@shielded
class TableView(QTableView):
    """Its items are whole rows, or cards. They can be clicked, and walked by key."""

    chosen = Signal(int, int)  # the item and the column; -1 from the keyboard
    opened = Signal(int, int)

    def __init__(self, theme: Theme, rows: Rows, placeholder: str = "") -> None:
        super().__init__()
        self.current = -1
        self.placeholder = placeholder
        self._theme = theme
        self._model = _Model(rows, self)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAttribute(
            Qt.WidgetAttribute.WA_OpaquePaintEvent
        )  # It scrolls by copying.
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(theme.px(120), theme.px(50))
        self.verticalHeader().hide()
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setMinimumSectionSize(1)

    @property
    def count(self) -> int:
        return self._model.count

    def show_rows(
        self, count: int, height: int, headings: Sequence[Heading], grown: bool = False
    ) -> None:
        """With `grown`, the rows that it had are as they were."""
        self._show(count, height, headings, 1, grown)

    def show_cards(self, count: int, height: int, across: int = 1) -> None:
        self._show(count, height, [Heading()] * across, across, False)

    def _show(
        self, count: int, height: int, headings: Sequence[Heading], across: int, grown: bool
    ) -> None:
        header, modes = self.horizontalHeader(), QHeaderView.ResizeMode
        if height != self.verticalHeader().defaultSectionSize():
            self.verticalHeader().setDefaultSectionSize(height)
        self.verticalScrollBar().setSingleStep(self._theme.px(28))
        is_new = headings != self._model.headings or not self.count
        changed = self.visualRect(self.index_of(self.count - 1)).top() if grown else 0
        self._model.reshape(count, headings, across, grown)
        for index, heading in enumerate(headings if is_new else ()):
            header.setSectionResizeMode(index, modes.Fixed if heading.width else modes.Stretch)
            header.resizeSection(index, self._theme.px(heading.width))
        header.setVisible(any(heading.text for heading in headings))
        self.updateGeometries()
        self.viewport().update(self.viewport().rect().adjusted(0, changed, 0, 0))

    def doItemsLayout(self) -> None:
        """`_show` has done it. Qt would repaint every row whenever one is added."""

    def index_of(self, item: int) -> QModelIndex:
        return self._model.index(*divmod(item, self._model.across))

    def item_at(self, point: QPoint) -> int | None:
        return self._model.item_at(self.indexAt(point))

    def reveal(self, item: int) -> None:
        """Make it the current item, and bring it into view."""
        self.current = item
        self.scrollTo(index := self.index_of(item))
        self.setCurrentIndex(index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pass_on(event, self.chosen)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pass_on(event, self.opened)

    def _pass_on(self, event: QMouseEvent, signal: SignalInstance) -> None:
        index = self.indexAt(event.position().toPoint())
        item = self._model.item_at(index)
        if item is not None and event.button() == Qt.MouseButton.LeftButton:
            signal.emit(item, index.column())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (move := key_direction(event)) and self.count:
            self.reveal(item := min(max(self.current + move, 0), self.count - 1))
            self.viewport().update()
            self.chosen.emit(item, -1)
        elif event.key() in ENTER_KEYS and 0 <= self.current < self.count:
            self.opened.emit(self.current, -1)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self._theme.card)
            if not self.count:
                area = QRectF(self.viewport().rect())
                self._theme.draw_placeholder(painter, area, self.placeholder)
        super().paintEvent(event)

    def _blocks(self, width: int) -> tuple[int, int, QSize]:
        """A long table goes in blocks, side by side: their count, their rows, and one's size."""
        header, rows = self.horizontalHeader(), self._model.rowCount()
        count = max(1, min(width // max(1, header.length()), rows // 12))
        each = -(-rows // count)
        height = (
            each * self.verticalHeader().defaultSectionSize() + header.height() * header.isVisible()
        )
        return count, each, QSize(max(1, header.length()), max(1, height))

    def figure_size(self, width: int) -> QSize:
        return self._blocks(width)[2].expandedTo(QSize(width, 0))

    def paint_figure(self, painter: QPainter, size: QSize) -> None:
        """Every row, under the headings. The columns keep their proportions."""
        model, theme, header = self._model, self._theme, self.horizontalHeader()
        count, each, block = self._blocks(size.width())
        enlarged = min(size.width() / count / block.width(), size.height() / block.height(), 1.8)
        painter.scale(enlarged, enlarged)
        gap = theme.px(18)
        stretch = min((size.width() / enlarged - gap * (count - 1)) / count / block.width(), 1.5)
        top, height = (
            header.height() * header.isVisible(),
            self.verticalHeader().defaultSectionSize(),
        )
        for at, (column, heading) in itertools.product(range(count), enumerate(model.headings)):
            left = (at * block.width() + header.sectionPosition(column)) * stretch + at * gap
            width = header.sectionSize(column) * stretch
            x = left + (width - theme.px(4) if heading.right else theme.px(4))
            theme.face(12).draw(
                painter, heading.text, x, top / 2, theme.muted, heading.right, width
            )
            for row in range(min(each, model.rowCount() - at * each)):
                if (item := model.item_at(model.index(at * each + row, column))) is not None:
                    model.rows.paint_cell(
                        painter, QRectF(left, top + row * height, width, height), item, column
                    )
