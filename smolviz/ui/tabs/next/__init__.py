"""The first tab: what comes next, the last pick, and the roll."""

from PySide6.QtWidgets import QSizePolicy

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history import HistoryPanel
from smolviz.ui.panels.history.text_so_far import TextSoFarPanel
from smolviz.ui.panels.last_pick import LastPickPanel
from smolviz.ui.panels.pages import Pages
from smolviz.ui.panels.panel import Panel, TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling import sampling_pane
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.tabs.next.chain import ChainPanel
from smolviz.ui.tabs.next.chart import MATH_WIDTH, NextChartPanel
from smolviz.ui.tabs.next.roll import RollPanel
from smolviz.ui.widgets.layouts import column, framed

_LAST_PICK_WIDTH = 350


class _Charts(Panel):
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, coming, roll = self.theme, NextChartPanel(context), RollPanel(context)
        coming.options.setFixedHeight(roll.sizeHint().height())  # It keeps the charts level.
        self._last = framed(column(theme, (LastPickPanel(context), 1), roll, gap=0))
        self._panes = Panes(context, "next charts", (coming, 13), (self._last, 12), ruled=True)
        self._panes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._chain = Pages(context)
        self._chain.hide()
        self.setLayout(column(theme, self._panes, self._chain, margins=(12, 8, 12, 8)))
        self.setMinimumSize(theme.px(MATH_WIDTH + 26), theme.px(200))

    def redraw(self) -> None:
        shows_chain = self.session.view.show_chain
        self._panes.setVisible(not shows_chain)
        self._chain.setVisible(shows_chain)
        if shows_chain:
            self._chain.turn_to(ChainPanel)
        needed = MATH_WIDTH + _LAST_PICK_WIDTH if self.session.view.show_math else 480
        self._panes.want(self._last, self.width() >= self.theme.px(needed))


class NextTokenTab(TabPanel):
    """The text over the dial and the two charts, with the history beside them."""

    title = "Next token"
    tip = "The chances for the coming token, and the last pick."
    has_prompt = True
    follows = Change.LESSON | Change.DRAFT | Change.TEXT

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        tokens = TokensPanel(context, with_prompt=True)
        lower = Panes(context, "next lower", sampling_pane(context), (_Charts(context), 1))
        self._text = framed(
            column(self.theme, TextSoFarPanel(context, "↵"), margins=(1, 4, 1, 1)), "card"
        )
        self._top = Panes(context, "next text", (tokens, 5), (self._text, 3))
        main = Panes(context, "next main", self._top, (lower, 1), vertical=True)
        self._history = HistoryPanel(context)
        self._panes = Panes(context, "next", (main, 1), self._history)
        self.setLayout(column(self.theme, self._panes))

    def redraw(self) -> None:
        page = self.bench.lessons.page
        self._panes.want(
            self._history, not (page or self.bench.author.draft or self.context.presenting)
        )
        self._top.want(self._text, bool(page and (page.clicks or self.session.history.steps)))


TAB = NextTokenTab
