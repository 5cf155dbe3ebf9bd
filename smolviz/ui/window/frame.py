"""What surrounds the tabs: the toolbar, the tab bar, banners, a lesson's page and the status."""

from PySide6.QtCore import Qt

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.lessons.side import SidePanel
from smolviz.ui.panels.banners import Banners
from smolviz.ui.panels.pages import Pages
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs import all_tabs
from smolviz.ui.widgets.layouts import column
from smolviz.ui.window.status import StatusPanel
from smolviz.ui.window.tab_bar import TabBar
from smolviz.ui.window.toolbar import Toolbar


class Frame(Panel):
    """All that is in the window. The tab on view has whatever room is left."""

    follows = Change.VIEW | Change.LESSON | Change.DRAFT

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        # A click on anything but a text field then hands the keys back to Step and Play.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._tabs = all_tabs()
        toolbar, self._status = Toolbar(context, self._tabs), StatusPanel(context)
        self._pages, self._lesson = Pages(context), SidePanel(context, self)
        self._panes = Panes(context, "lesson", (self._pages, 1), self._lesson)
        self._body = column(theme, Banners(context), (self._panes, 1), gap=0)
        parts = toolbar, TabBar(context, self._tabs), (self._body, 1), self._status
        self.setLayout(column(theme, *parts, gap=0))
        self.setMinimumSize(theme.px(880), theme.px(470))
        context.filling.changed.connect(self.redraw_soon)

    def hasHeightForWidth(self) -> bool:
        """Wrapped labels would otherwise make the whole window scroll before it is full."""
        return False

    def redraw(self) -> None:
        filled, margin = self.context.filling.on, self.theme.px(8)
        has_status = not (filled or self.context.presenting)
        self._status.setVisible(has_status)
        self._body.setContentsMargins(margin, margin, margin, 0 if has_status else margin)
        self._panes.want(self._lesson, bool(self.bench.lessons.lesson or self.bench.author.draft))
        self._pages.turn_to(self._tabs[self.session.view.tab])
