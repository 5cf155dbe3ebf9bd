"""The Inside tab: the path that a token takes, one idea at a time."""

from functools import partial

from smolviz.session.events import Change
from smolviz.session.view import InsidePage
from smolviz.ui.panel import Page, Pages, Panel, Stage
from smolviz.ui.panels.inside.attention import AttentionPanel
from smolviz.ui.panels.inside.cost import CostPanel
from smolviz.ui.panels.inside.embedding import EmbeddingPanel
from smolviz.ui.panels.inside.layers import LayersPanel
from smolviz.ui.panels.inside.lens import LensPanel
from smolviz.ui.panels.inside.weights import WeightsPanel
from smolviz.ui.widgets.basics import Button, column, row

_PAGES: dict[InsidePage, Page] = {
    "weights": Page("Weights", "What the model's file holds.", WeightsPanel),
    "embedding": Page("Embedding", "The numbers that a token starts as.", EmbeddingPanel),
    "layers": Page("Layers", "How those numbers change, layer by layer.", LayersPanel),
    "attention": Page("Attention", "Which earlier tokens this one reads.", AttentionPanel),
    "lens": Page("Prediction", "The prediction after each layer (the logit lens).", LensPanel),
    "cost": Page("Cost", "What the cache saves.", CostPanel),
}


class InsidePanel(Panel):
    follows = Change.VIEW

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._buttons = {
            key: Button(page.name, page.tip, partial(self._turn_to, key), "choice")
            for key, page in _PAGES.items()
        }
        for button in self._buttons.values():
            button.setCheckable(True)
        self._pages = Pages(stage)
        self.setLayout(
            column(
                self.look, row(self.look, *self._buttons.values(), None, gap=2), (self._pages, 1)
            )
        )

    def _turn_to(self, key: InsidePage) -> None:
        self.session.change_view(inside=key)
        self.redraw()

    def redraw(self) -> None:
        current = self.session.view.inside
        for key, button in self._buttons.items():
            button.setChecked(key == current)
        self._pages.turn_to(_PAGES[current])
