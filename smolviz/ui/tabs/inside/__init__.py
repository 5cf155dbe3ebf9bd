"""The Inside tab: the path that a token takes, one idea at a time."""

from smolviz.session.events import Change
from smolviz.session.view import InsidePage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.pages import Page, Pages
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.tabs.inside.attention import AttentionPanel
from smolviz.ui.tabs.inside.cost import CostPanel
from smolviz.ui.tabs.inside.embedding import EmbeddingPanel
from smolviz.ui.tabs.inside.layers import LayersPanel
from smolviz.ui.tabs.inside.lens import LensPanel
from smolviz.ui.tabs.inside.weights import WeightsPanel
from smolviz.ui.widgets.buttons import Choices
from smolviz.ui.widgets.layouts import card, column, row

_PAGES: dict[InsidePage, Page] = {
    "weights": Page("Weights", "What the model's file holds.", WeightsPanel),
    "embedding": Page("Embedding", "The numbers that a token starts as.", EmbeddingPanel),
    "layers": Page("Layers", "How those numbers change, layer by layer.", LayersPanel),
    "attention": Page("Attention", "Which earlier tokens this one reads.", AttentionPanel),
    "lens": Page("Prediction", "The prediction after each layer (the logit lens).", LensPanel),
    "cost": Page("Cost", "What the cache saves.", CostPanel),
}


class InsideTab(TabPanel):
    """The chips, which choose a token, over one page about it."""

    title = "Inside"
    tip = "Follow one token through the model."
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, change = self.theme, self.session.change_view
        self._choices = Choices(
            (page[:2] for page in _PAGES.values()), lambda index: change(inside=list(_PAGES)[index])
        )
        self._pages = Pages(context)
        pages = card(theme, row(theme, *self._choices.buttons, None, gap=2), (self._pages, 1))
        tokens = TokensPanel(context, rows=2)
        self.setLayout(column(theme, Panes(context, "inside", tokens, (pages, 1), vertical=True)))

    def redraw(self) -> None:
        current = self.session.view.inside
        self._choices.show_chosen(list(_PAGES).index(current))
        self._pages.turn_to(_PAGES[current].make)


TAB = InsideTab
