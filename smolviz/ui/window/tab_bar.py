"""The card of tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from smolviz.session.events import Change
from smolviz.session.view import Tab
from smolviz.ui.panels.pages import Maker, Pages
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.tabs.compare import ComparePanel
from smolviz.ui.tabs.inside import InsidePanel
from smolviz.ui.tabs.next import NextTokenPanel
from smolviz.ui.tabs.picks import PicksPanel
from smolviz.ui.tabs.runs import RunsPanel
from smolviz.ui.tabs.surprise import SurprisePanel
from smolviz.ui.widgets.basics import column, described, row, rule, tooltip

TABS: dict[Tab, tuple[str, str]] = {
    "next": ("Next token", "The chances for the coming token, and the last pick."),
    "picks": ("1,000 picks", "Draw the next token many times without moving on."),
    "runs": ("Runs", "Several continuations of this text, side by side."),
    "surprise": ("Surprise", "How well the model expected each token."),
    "inside": ("Inside", "Follow one token through the model."),
    "compare": ("Compare", "A second model on the same text."),
}
_MAKERS: dict[Tab, Maker] = {
    "next": NextTokenPanel,
    "picks": PicksPanel,
    "runs": RunsPanel,
    "surprise": SurprisePanel,
    "inside": InsidePanel,
    "compare": ComparePanel,
}


class Tabs(Panel):
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme = self.theme
        self.bar = described(QTabBar(drawBase=False, expanding=False), "Views", "Choose a view.")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.bar.setUsesScrollButtons(False)
        self.bar.setElideMode(Qt.TextElideMode.ElideRight)
        for name, tip in TABS.values():
            self.bar.setTabToolTip(self.bar.addTab(name), tooltip(tip))
        self.bar.currentChanged.connect(
            lambda index: self.session.change_view(tab=list(TABS)[index])
        )
        self._pages = Pages(context)
        head = row(theme, self.bar, margins=(14, 0, 0, 0))
        body = column(theme, self._pages, margins=(14, 8, 12, 8))
        self.setLayout(column(theme, head, rule(), (body, 1), gap=0))

    def redraw(self) -> None:
        tab = self.session.view.tab
        self.bar.setCurrentIndex(list(TABS).index(tab))
        self._pages.turn_to(_MAKERS[tab])
