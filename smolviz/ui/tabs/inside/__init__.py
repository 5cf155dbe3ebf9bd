"""The Inside tab: one diagram of the whole model, over the stage that is open."""

from smolviz.session.events import Change
from smolviz.session.view import InsidePage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.pages import Pages
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.layer.attention import AttentionPanel
from smolviz.ui.tabs.inside.layer.feed_forward import FeedForwardPanel
from smolviz.ui.tabs.inside.layer.heads import HeadsPanel
from smolviz.ui.tabs.inside.layer.position import PositionPanel
from smolviz.ui.tabs.inside.layer.whole import WholeLayerPanel
from smolviz.ui.tabs.inside.overview import OverviewPanel
from smolviz.ui.tabs.inside.overview.headings import STAGE_PAGES
from smolviz.ui.tabs.inside.page import StagePanel
from smolviz.ui.tabs.inside.stages.cost import CostPanel
from smolviz.ui.tabs.inside.stages.drift import DriftPanel
from smolviz.ui.tabs.inside.stages.embedding import EmbeddingPanel
from smolviz.ui.tabs.inside.stages.lens import LensPanel
from smolviz.ui.tabs.inside.stages.positions import PositionsPanel
from smolviz.ui.tabs.inside.stages.scores import ScoresPanel
from smolviz.ui.tabs.inside.stages.tokens import TokenisingPanel
from smolviz.ui.tabs.inside.stages.weights import WeightsPanel
from smolviz.ui.tabs.inside.walk import WalkPanel
from smolviz.ui.widgets.buttons import Button, Choices
from smolviz.ui.widgets.layouts import column, framed, row

_PAGES: dict[InsidePage, type[StagePanel]] = {
    "tokens": TokenisingPanel,
    "embedding": EmbeddingPanel,
    "drift": DriftPanel,
    "layers": WholeLayerPanel,
    "attention": AttentionPanel,
    "heads": HeadsPanel,
    "position": PositionPanel,
    "neurons": FeedForwardPanel,
    "scores": ScoresPanel,
    "lens": LensPanel,
    "positions": PositionsPanel,
    "weights": WeightsPanel,
    "cost": CostPanel,
}


class InsideTab(TabPanel):
    """The overview, the buttons for the open stage's pages, and one page."""

    title = "Inside"
    tip = "Follow one token through the model."
    follows = Change.VIEW | Change.PLAYER

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, change = self.theme, self.session.change_view
        self._choices = Choices(
            ((page.name, page.tip) for page in _PAGES.values()),
            lambda index: change(inside=list(_PAGES)[index]),
        )
        *staged, weights, cost = self._choices.buttons
        walk = Button.of(context.actions["walk"], "Walk through", "offer")
        self._buttons = framed(row(theme, *staged, None, weights, cost, walk, gap=2))
        self._walk, self._pages = WalkPanel(context), Pages(context)
        self._pages.setMinimumHeight(theme.px(156))
        parts = self._buttons, self._walk, (self._pages, 1)
        self._opened: object = None
        self._stage = framed(column(theme, *parts, gap=1, margins=(10, 4, 10, 5)), "card")
        self._panes = Panes(
            context, "diagram", (OverviewPanel(context), 43), (self._stage, 57), vertical=True
        )
        self.setLayout(column(theme, self._panes))
        context.filling.changed.connect(self.redraw_soon)

    def redraw(self) -> None:
        current, is_walking = self.session.view.inside, bool(self.bench.walk.stage)
        filling, opened = self.context.filling, (current, self.session.view.layer, is_walking)
        if opened != self._opened and not filling.target:  # It must come back into sight.
            filling.stop()
        self._opened = opened
        self._panes.want(self._stage, not filling.on or filling.target is not None)
        siblings = next((pages for pages in STAGE_PAGES if current in pages), ())
        for page, button in zip(_PAGES, self._choices.buttons, strict=True):
            button.setVisible(page in (*siblings, "weights", "cost"))
        self._choices.show_chosen(list(_PAGES).index(current))
        self._buttons.setVisible(not is_walking)
        self._walk.setVisible(is_walking)
        self._pages.turn_to(_PAGES[current])


TAB = InsideTab
