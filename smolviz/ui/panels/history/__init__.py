"""The right-hand card: the steps or the branches, over the text so far."""

from PySide6.QtCore import QSize

from smolviz.session.events import Change
from smolviz.session.view import HistoryPage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history.branches import BranchesPanel
from smolviz.ui.panels.history.conversation import ConversationPanel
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
_CHAT = Page("Messages", "The conversation, and the box for your next message.", ConversationPanel)


class HistoryPanel(Panel):
    """The steps or the branches, over the text so far."""

    follows = Change.VIEW | Change.JUMP | Change.MODEL

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme = self.theme
        self._pages = Pages(context)
        self._choices = Choices((page[:2] for page in (*_PAGES.values(), _CHAT)), self._turn_to)
        head = row(
            theme,
            label("History", "title"),
            None,
            self._choices.buttons[-1],
            *self._choices.buttons[:-1],
            gap=2,
            margins=(11, 6, 6, 0),
        )
        body = column(theme, self._pages, margins=(6, 0, 4, 0))
        above = framed(column(theme, head, (body, 1), gap=2))
        self._text, self._is_chat = TextSoFarPanel(context), False
        self._panes = Panes(
            context, "history", (above, 7), (self._text, 3), vertical=True, ruled=True
        )
        self.setLayout(column(theme, self._panes, margins=(1, 0, 1, 0)))

    def sizeHint(self) -> QSize:
        return QSize(
            self.theme.px(
                min(
                    max(
                        self.window_size.width() * (0.25 if self._is_chat else 0.2),
                        284 if self._is_chat else 226,
                    ),
                    380,
                )
            ),
            0,
        )

    def _turn_to(self, index: int) -> None:
        if index == len(_PAGES):
            self.session.change_view(show_chat=True)
        else:
            view = self.session.view
            self.session.change_view(
                history=list(_PAGES)[index], show_chat=view.show_chat and not self._is_chat
            )

    def redraw(self) -> None:
        view, is_chat = self.session.view, self.session.history.prompt.chat
        if is_chat != self._is_chat:
            self._is_chat = is_chat
            self.updateGeometry()
        page = _CHAT if is_chat and view.show_chat else _PAGES[view.history]
        self._choices.buttons[-1].setVisible(is_chat)
        self._choices.show_chosen([*_PAGES.values(), _CHAT].index(page))
        self._pages.turn_to(page.make)
        self._panes.want(self._text, page is not _CHAT)
