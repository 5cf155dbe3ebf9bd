"""Where each panel goes."""

from PySide6.QtCore import Qt

from smolviz.session.events import Change
from smolviz.ui.panel import Panel, Stage
from smolviz.ui.panels.banners import Banners
from smolviz.ui.panels.history import HistoryPanel
from smolviz.ui.panels.lesson import LessonPanel
from smolviz.ui.panels.prompt import PromptPanel
from smolviz.ui.panels.sampling import SamplingPanel
from smolviz.ui.panels.status import StatusPanel
from smolviz.ui.panels.tabs import Tabs
from smolviz.ui.panels.toolbar import Toolbar
from smolviz.ui.widgets.basics import column, row


class Arrangement(Panel):
    follows = Change.LESSON

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        look = self.look
        # A click on anything but a text field then hands the keys back to Step and Play.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._history = HistoryPanel(stage)
        self._lesson = LessonPanel(stage)
        self._sampling = SamplingPanel(stage)
        status = StatusPanel(stage)
        lower = row(look, self._sampling, (Tabs(stage), 1), gap=10)
        main = column(look, PromptPanel(stage), (lower, 1), gap=10)
        cards = row(look, (main, 1), self._history, self._lesson, gap=10)
        body = column(
            look, Banners(stage), (cards, 1), gap=0, margins=(12, 10, 12, 8 * stage.presenting)
        )
        self.setLayout(column(look, Toolbar(stage), (body, 1), status, gap=0))
        status.setVisible(not stage.presenting)
        self.setMinimumSize(look.px(820), look.px(470))

    def hasHeightForWidth(self) -> bool:
        """Wrapped labels would otherwise make the whole window scroll before it is full."""
        return False

    def redraw(self) -> None:
        look, in_lesson = self.look, self.bench.course.lesson is not None
        self._lesson.setVisible(in_lesson)
        self._history.setVisible(not in_lesson and not self.stage.presenting)
        side = min(max(self.width() * 0.215, look.px(250)), look.px(340))
        self._history.setFixedWidth(round(side))
        self._lesson.setFixedWidth(round(side) + look.px(26))
