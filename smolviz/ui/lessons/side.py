"""The pane beside the tabs: a lesson's page, or its editor."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.lessons.editor import EditorPanel
from smolviz.ui.lessons.page import LessonPanel
from smolviz.ui.lessons.pointer import Pointer
from smolviz.ui.panels.pages import Pages
from smolviz.ui.panels.panel import Panel
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.layouts import column


@shielded
class SidePanel(Panel):
    """Neither is built until it is wanted."""

    follows = ~Change(0)  # The control to point at can come with any change.

    def __init__(self, context: PanelContext, frame: QWidget) -> None:
        super().__init__(context)
        self._frame = frame
        self._pages = Pages(context)
        self.setLayout(column(self.theme, self._pages))
        self.pointer: Pointer | None = None
        self.setMinimumWidth(self.theme.px(276))

    def sizeHint(self) -> QSize:
        return QSize(self.theme.px(min(max(self.window_size.width() * 0.255, 276), 370)), 0)

    def redraw(self) -> None:
        author = self.bench.author
        if page := author.page if author.draft else self.bench.lessons.page:
            self._pages.turn_to(EditorPanel if author.draft else LessonPanel)
            self.pointer = self.pointer or Pointer(self.theme, self._frame)
            self.pointer.point_at(page.point)

    def hideEvent(self, event: QHideEvent) -> None:
        if self.pointer:
            self.pointer.point_at("")
