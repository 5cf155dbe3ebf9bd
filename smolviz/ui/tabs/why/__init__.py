"""The Why tab: a question about one token, and four experiments that answer it."""

from smolviz.session.events import Change
from smolviz.session.view import WhyPage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.why.part import PartCard
from smolviz.ui.tabs.why.part_map import MapCard
from smolviz.ui.tabs.why.question import QuestionPanel
from smolviz.ui.tabs.why.swap import SwapCard
from smolviz.ui.tabs.why.words import WordsCard
from smolviz.ui.widgets.layouts import column

_ROOM_FOR_ALL = 1150, 790  # the tab's width, and the window's height


class WhyTab(TabPanel):
    """All the experiments at once or, with less room, a page for each."""

    title = "Why"
    tip = "Find by experiment which words and which parts of the model make a token likely."
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._question = QuestionPanel(context)
        self._words, self._part = WordsCard(context), PartCard(context)
        self._map, self._swap = MapCard(context), SwapCard(context)
        self._left = Panes(context, "why left", (self._words, 6), (self._part, 5), vertical=True)
        self._right = Panes(context, "why right", (self._map, 6), (self._swap, 5), vertical=True)
        self._both = Panes(context, "why", (self._left, 4), (self._right, 7))
        self.setLayout(column(self.theme, self._question, (self._both, 1), gap=6))
        context.filling.changed.connect(self.redraw_soon)

    def redraw(self) -> None:
        (width, height), filling = _ROOM_FOR_ALL, self.context.filling
        is_one_page = filling.on and not filling.target
        has_room = self.width() >= self.theme.px(width) and self.window_size.height() >= height

        has_room &= not is_one_page

        def shows(*pages: WhyPage) -> bool:
            return has_room or self.session.view.why_page in pages

        self._question.offer_pages(not has_room)
        self._left.want(self._words, shows("words"))
        self._left.want(self._part, shows("parts"))
        self._right.want(self._map, shows("parts"))
        self._right.want(self._swap, shows("swap"))
        self._both.want(self._left, shows("words", "parts"))
        self._both.want(self._right, shows("parts", "swap"))


TAB = WhyTab
