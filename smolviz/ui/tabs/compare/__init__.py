"""The Compare tab: two models at one token or over a whole text, and whole answers."""

from functools import partial

from PySide6.QtWidgets import QMenu

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import ROUNDINGS
from smolviz.session.events import Change
from smolviz.session.view import ComparePage
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.models import ModelPicker
from smolviz.ui.panels.banners import ModelBanners
from smolviz.ui.panels.pages import Page, Pages
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling import sampling_pane
from smolviz.ui.tabs.compare.answers import AnswersPanel
from smolviz.ui.tabs.compare.next_token import NextTokenPanel
from smolviz.ui.tabs.compare.whole_text import WholeTextPanel
from smolviz.ui.widgets.buttons import Button, Choices, Switch
from smolviz.ui.widgets.layouts import card, column, row

_PAIRS = {
    "Base against Instruct": (DEFAULT_MODEL, f"{DEFAULT_MODEL}-Instruct"),
    "SmolLM2-135M against the toy": (DEFAULT_MODEL, "toy"),
    "Trained against untrained": ("toy", "toy-untrained"),
}
_PAGES: dict[ComparePage, Page] = {
    "next": Page("Next token", "What each model expects next, and how it goes on.", NextTokenPanel),
    "text": Page("Whole text", "Where in the text the two models differ.", WholeTextPanel),
    "answers": Page(
        "Answers", "The chances of whole answers, after several wordings.", AnswersPanel
    ),
}


class CompareTab(TabPanel):
    """The choice of a second model, over one page."""

    title = "Compare"
    tip = "A second model on the same text, and the chances of whole answers."
    follows = Change.COMPARE | Change.VIEW | Change.LOADING | Change.TEXT

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, compare, change = self.theme, self.bench.compare, self.session.change_view
        self._banners = ModelBanners(theme, compare.slot, compare.choose)
        self._choices = Choices(
            (page[:2] for page in _PAGES.values()), lambda at: change(compare_page=list(_PAGES)[at])
        )
        self._pages = Pages(context)
        pairs = Button("Good pairs ▾", "Load two models that are worth comparing.", style="quiet")
        pairs.setMenu(menu := QMenu(pairs))
        for name, models in _PAIRS.items():
            menu.addAction(name, partial(self._load_pair, *models))
        self._base = menu.addAction("This adapter against its base", compare.choose_the_base)
        menu.addSection("What does quantising do?")
        for rounding, bits in ROUNDINGS.items():
            menu.addAction(
                f"This model against itself, quantised to {bits} bits ({rounding})",
                partial(compare.round_the_first, rounding),
            )
        self._choose_button = choose = Button(
            "Choose the second model…", "Pick the model to compare with.", self._choose, "quiet"
        )
        self._chat = Switch(
            "Chat template", "Give the second model the prompt as a chat message.", compare.set_chat
        )
        head = row(theme, *self._choices.buttons, None, self._chat, pairs, choose, gap=2)
        both = card(
            theme, head, self._banners.loading.frame, self._banners.failure.frame, (self._pages, 1)
        )
        self._sampling = sampling_pane(context)
        self._panes = Panes(context, "compare", self._sampling, (both, 1))
        self.setLayout(column(theme, self._panes))

    def _load_pair(self, first: str, second: str) -> None:
        self.session.switch_model(first)
        self.bench.compare.choose(second)

    def _choose(self) -> None:
        ModelPicker(
            self.context,
            self,
            self.bench.compare.slot,
            self.bench.compare.choose,
            "Choose the second model",
        ).open()

    def redraw(self) -> None:
        compare, page = self.bench.compare, self.session.view.compare_page
        self._banners.redraw()
        self._choose_button.say(
            "Choose the second model…" if self.width() > self.theme.px(900) else "Second model…"
        )
        self._chat.setVisible(
            bool(page == "next" and compare.slot.model and compare.slot.model.chat)
        )
        self._base.setVisible(bool(self.session.model and self.session.model.base))
        self._chat.setChecked(compare.chat)
        # The other pages show the models' own chances.
        self._panes.want(self._sampling, page == "next" and self.has_room_for_sampling)
        self._choices.show_chosen(list(_PAGES).index(page))
        self._pages.turn_to(_PAGES[page].make)


TAB = CompareTab
