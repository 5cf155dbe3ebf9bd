"""The right-hand card: the steps or the branches, over the text so far."""

from functools import partial

from smolviz.session.events import Change
from smolviz.ui.panel import Page, Pages, Panel, Stage
from smolviz.ui.panels.branches import BranchesPanel
from smolviz.ui.panels.steps import StepsPanel
from smolviz.ui.panels.text_so_far import TextSoFarPanel
from smolviz.ui.widgets.basics import Button, column, label, row, rule

_PAGES = (
    Page("Steps", "One row for each generated token.", StepsPanel),
    Page("Branches", "Every way that you have gone, from every prompt.", BranchesPanel),
)


class HistoryPanel(Panel):
    follows = Change(0)

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.setObjectName("card")
        look = self.look
        self._page = _PAGES[0]
        self._pages = Pages(stage)
        self._buttons = [
            Button(page.name, page.tip, partial(self._turn_to, page), "choice") for page in _PAGES
        ]
        for button in self._buttons:
            button.setCheckable(True)
        head = row(
            look, label("History", "title"), None, *self._buttons, gap=2, margins=(14, 7, 8, 0)
        )
        body = column(look, self._pages, margins=(6, 0, 4, 0))
        self.setLayout(column(look, head, (body, 7), rule(), (TextSoFarPanel(stage), 3), gap=4))

    def _turn_to(self, page: Page) -> None:
        self._page = page
        self.redraw()

    def redraw(self) -> None:
        self._pages.turn_to(self._page)
        for button, page in zip(self._buttons, _PAGES, strict=True):
            button.setChecked(page is self._page)
