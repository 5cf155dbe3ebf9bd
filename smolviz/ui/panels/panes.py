"""Panes that can be resized, and that make way for one which fills the screen."""

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget

from smolviz.ui.context import PanelContext
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.text import described

_SHOWN_OR_HIDDEN = Qt.WidgetAttribute.WA_WState_ExplicitShowHide
_REARRANGING = (QEvent.Type.LayoutRequest, QEvent.Type.Resize, QEvent.Type.Show)


@shielded
class _Handle(QSplitterHandle):
    """A grip, which shows that it can be dragged, and inside a card a line too."""

    def __init__(self, panes: QSplitter, theme: Theme, ruled: bool) -> None:
        super().__init__(panes.orientation(), panes)
        described(self, "Divider", "Drag to resize the panes.")
        self._theme = theme
        self._ruled = ruled

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, upright = self._theme, self.orientation() == Qt.Orientation.Horizontal
        marks = [(1, max(self.width(), self.height()), theme.line)] * self._ruled
        with QPainter(self) as painter:
            for thickness, length, colour in [*marks, (3, theme.px(24), theme.faint)]:
                mark = QRect(0, 0, *((thickness, length) if upright else (length, thickness)))
                mark.moveCenter(self.rect().center())
                painter.fillRect(mark, colour)


@shielded
class Panes(QSplitter):
    """A pane given with a stretch shares the room. One without is a side pane of its own size."""

    def __init__(
        self,
        context: PanelContext,
        name: str,
        *panes: QWidget | tuple[QWidget, int],
        vertical: bool = False,
        ruled: bool = False,
    ) -> None:
        self._stretches: dict[QWidget, int] = {}
        super().__init__(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
        self._context = context
        self._name = name
        self._unwanted: set[QWidget] = set()
        self._ruled = ruled
        self.setChildrenCollapsible(False)
        self.setHandleWidth(context.theme.px(15 if ruled else 8))
        stretches = dict(pane if isinstance(pane, tuple) else (pane, 0) for pane in panes)
        for pane in stretches:
            self.addWidget(pane)
        self._shown, self._stretches = list(stretches), stretches
        self.splitterMoved.connect(self._remember)
        context.filling.changed.connect(self._show_wanted)
        self._show_wanted()

    def createHandle(self) -> QSplitterHandle:
        return _Handle(self, self._context.theme, self._ruled)

    def want(self, pane: QWidget, wanted: bool) -> None:
        if wanted == (pane in self._unwanted):
            self._unwanted ^= {pane}
            self._show_wanted()

    def _show_wanted(self) -> None:
        filling = self._context.filling
        wanted = [pane for pane in self._stretches if pane not in self._unwanted]
        if filling.on:
            target = filling.target
            holding = [
                pane for pane in wanted if target and (pane is target or pane.isAncestorOf(target))
            ]
            is_stacked = self.orientation() == Qt.Orientation.Vertical  # The text above stays.
            wanted = holding or [pane for pane in wanted if self._stretches[pane] or is_stacked]
        self._shown = wanted
        for pane in self._stretches:
            # Showing a new pane by hand would draw it before it is in a window.
            if pane not in wanted or pane.testAttribute(_SHOWN_OR_HIDDEN):
                pane.setVisible(pane in wanted)
        self._arrange()

    @property
    def _key(self) -> str:
        """Each set of panes has its own sizes."""
        shown = "".join(str(self.indexOf(pane)) for pane in self._shown)
        return f"{self._name} {shown}{', presented' * self._context.presenting}"

    def _remember(self) -> None:
        sizes, preferences = self.sizes(), self._context.preferences
        preferences.panes = preferences.panes | {self._key: [size / sum(sizes) for size in sizes]}

    def _arrange(self) -> None:
        def extent(size: QSize) -> int:
            return size.height() if self.orientation() == Qt.Orientation.Vertical else size.width()

        room = extent(self.size()) - self.handleWidth() * (len(self._shown) - 1)
        shares = self._context.preferences.panes.get(self._key, [])
        if len(shares) == self.count():
            sizes = [share * room for share in shares]
        else:
            sides = {
                pane: extent(pane.sizeHint()) for pane in self._shown if not self._stretches[pane]
            }
            total = sum(self._stretches[pane] for pane in self._shown)
            unit = (room - sum(sides.values())) / max(1, total)
            sizes = [sides.get(pane, unit * stretch) for pane, stretch in self._stretches.items()]
        self.setSizes([max(1, round(size)) for size in sizes])

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in _REARRANGING and self._stretches:
            self._arrange()
        return handled
