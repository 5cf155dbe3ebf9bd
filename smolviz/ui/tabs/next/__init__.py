"""The first tab: what comes next, the last pick, and the roll."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history import HistoryPanel
from smolviz.ui.panels.history.text_so_far import TextSoFarPanel
from smolviz.ui.panels.last_pick import LastPickPanel
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling import SamplingPanel
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.tabs.next.chart import NextChartPanel
from smolviz.ui.tabs.next.roll import RollPanel
from smolviz.ui.widgets.layouts import card, column, framed


class NextTokenTab(TabPanel):
    """The text over the dial and the two charts, with the history beside them."""

    title = "Next token"
    tip = "The chances for the coming token, and the last pick."
    has_prompt = True
    follows = Change.VIEW | Change.LESSON

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        coming, roll = NextChartPanel(context), RollPanel(context)
        coming.options.setFixedHeight(roll.sizeHint().height())  # It keeps the charts level.
        self._last = framed(column(theme, (LastPickPanel(context), 1), roll, gap=0))
        self._charts = Panes(context, "next charts", (coming, 13), (self._last, 12), ruled=True)
        self._charts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        side: QWidget = SamplingPanel(context)
        if context.presenting:
            readable = TextSoFarPanel(context)
            readable.setObjectName("card")
            side = Panes(context, "next side", (side, 1), (readable, 1), vertical=True)
        lower = Panes(context, "next lower", side, (card(theme, self._charts), 1))
        tokens = TokensPanel(context, with_prompt=True)
        main = Panes(context, "next main", tokens, (lower, 1), vertical=True)
        self._history = HistoryPanel(context)
        self._all = Panes(context, "next", (main, 1), self._history)
        self.setLayout(column(theme, self._all))

    def redraw(self) -> None:
        in_lesson, view = self.bench.lessons.lesson is not None, self.session.view
        self._all.want(self._history, not (in_lesson or self.context.presenting))
        beside = 300 if in_lesson else 0 if self.context.presenting else 240
        fits_math = self.window_size.width() - beside > 1020
        self._charts.want(self._last, fits_math or not view.show_math)


TAB = NextTokenTab
