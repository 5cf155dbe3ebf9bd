"""The card of tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from smolviz.session.events import Change
from smolviz.session.view import Tab
from smolviz.ui.panel import Page, Pages, Panel, Stage
from smolviz.ui.panels.compare import ComparePanel
from smolviz.ui.panels.inside import InsidePanel
from smolviz.ui.panels.next_token import NextTokenPanel
from smolviz.ui.panels.picks import PicksPanel
from smolviz.ui.panels.runs import RunsPanel
from smolviz.ui.panels.surprise import SurprisePanel
from smolviz.ui.widgets.basics import column, described, row, rule, tooltip

TABS: dict[Tab, Page] = {
    "next": Page(
        "Next token", "The chances for the coming token, and the last pick.", NextTokenPanel
    ),
    "picks": Page("1,000 picks", "Draw the next token many times without moving on.", PicksPanel),
    "runs": Page("Runs", "Several continuations of this text, side by side.", RunsPanel),
    "surprise": Page("Surprise", "How well the model expected each token.", SurprisePanel),
    "inside": Page("Inside", "Follow one token through the model.", InsidePanel),
    "compare": Page("Compare", "A second model on the same text.", ComparePanel),
}


class Tabs(Panel):
    follows = Change.VIEW

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.setObjectName("card")
        look = self.look
        self.bar = described(QTabBar(drawBase=False, expanding=False), "Views", "Choose a view.")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.bar.setUsesScrollButtons(False)
        self.bar.setElideMode(Qt.TextElideMode.ElideRight)
        for page in TABS.values():
            self.bar.setTabToolTip(self.bar.addTab(page.name), tooltip(page.tip))
        self.bar.currentChanged.connect(
            lambda index: self.session.change_view(tab=list(TABS)[index])
        )
        self._pages = Pages(stage)
        head = row(look, self.bar, margins=(14, 0, 0, 0))
        body = column(look, self._pages, margins=(14, 8, 12, 8))
        self.setLayout(column(look, head, rule(), (body, 1), gap=0))

    def redraw(self) -> None:
        tab = self.session.view.tab
        self.bar.setCurrentIndex(list(TABS).index(tab))
        self._pages.turn_to(TABS[tab])
