"""The Train tab: random numbers become a model, on a text of one's choice."""

from typing import get_args

from smolviz.session.events import Change
from smolviz.session.view import TrainPage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.pages import Page, Pages
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.train.checkpoints import CheckpointsPanel
from smolviz.ui.tabs.train.controls import ControlsPanel
from smolviz.ui.tabs.train.learning import LearningPanel
from smolviz.ui.tabs.train.one_step import OneStepPanel
from smolviz.ui.tabs.train.tokenizer import TokenizerPanel
from smolviz.ui.widgets.buttons import Choices
from smolviz.ui.widgets.layouts import card, column, row

_PAGES: dict[TrainPage, Page] = {
    "tokenizer": Page(
        "Tokenizer", "The merges that are learned from the text first.", TokenizerPanel
    ),
    "learning": Page("Learning", "The loss, and what each checkpoint writes.", LearningPanel),
    "step": Page("One step, slowly", "How one sentence moves the weights.", OneStepPanel),
}


class TrainTab(TabPanel):
    """The controls, beside one page and the slider of checkpoints."""

    title = "Train"
    tip = "Watch a small model learn from a text, and then use it."
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, pages = self.theme, get_args(TrainPage)
        self._choices = Choices(
            (page[:2] for page in _PAGES.values()),
            lambda index: self.session.change_view(train_page=pages[index]),
        )
        self._pages = Pages(context)
        buttons = row(theme, *self._choices.buttons, None, gap=2)
        results = card(theme, buttons, (self._pages, 1), CheckpointsPanel(context))
        self.setLayout(column(theme, Panes(context, "train", ControlsPanel(context), (results, 1))))

    def redraw(self) -> None:
        current = self.session.view.train_page
        self._choices.show_chosen(list(_PAGES).index(current))
        self._pages.turn_to(_PAGES[current].make)


TAB = TrainTab
