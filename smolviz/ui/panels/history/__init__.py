"""The right-hand card: the steps or the branches, over the text so far."""

from PySide6.QtCore import QSize

from smolviz.session.events import Change
from smolviz.session.view import HistoryPage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history.branches import BranchesPanel
from smolviz.ui.panels.history.steps import StepsPanel
from smolviz.ui.panels.history.text_so_far import TextSoFarPanel
from smolviz.ui.panels.pages import Page, Pages
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.widgets.buttons import Choices
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import label

_PAGES: dict[HistoryPage, Page] = {
    "steps": Page("Steps", "One row for each generated token.", StepsPanel),
    "branches": Page("Branches", "Every way that you have gone, from every prompt.", BranchesPanel),
}


class HistoryPanel(Panel):
    """The steps or the branches, over the text so far."""

    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme = self.theme
        self._pages = Pages(context)
        self._choices = Choices((page[:2] for page in _PAGES.values()), self._turn_to)
        head = row(
            theme,
            label("History", "title"),
            None,
            *self._choices.buttons,
            gap=2,
            margins=(11, 6, 6, 0),
        )
        body = column(theme, self._pages, margins=(6, 0, 4, 0))
        above = framed(column(theme, head, (body, 1), gap=2))
        text = TextSoFarPanel(context)
        panes = Panes(context, "history", (above, 7), (text, 3), vertical=True, ruled=True)
        self.setLayout(column(theme, panes, margins=(1, 0, 1, 0)))

    def sizeHint(self) -> QSize:
        return QSize(self.theme.px(min(max(self.window_size.width() * 0.2, 226), 380)), 0)

    def _turn_to(self, index: int) -> None:
        self.session.change_view(history=list(_PAGES)[index])

    def redraw(self) -> None:
        page = self.session.view.history
        self._choices.show_chosen(list(_PAGES).index(page))
        self._pages.turn_to(_PAGES[page].make)
