"""Where each panel goes."""

from PySide6.QtCore import Qt

from smolviz.session.events import Change
from smolviz.ui.panels.banners import Banners
from smolviz.ui.panels.history import HistoryPanel
from smolviz.ui.panels.lesson import LessonPanel
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.panels.prompt import PromptPanel
from smolviz.ui.panels.sampling import SamplingPanel
from smolviz.ui.widgets.basics import column, row
from smolviz.ui.window.status import StatusPanel
from smolviz.ui.window.tab_bar import Tabs
from smolviz.ui.window.toolbar import Toolbar


class Arrangement(Panel):
    follows = Change.LESSON

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        # A click on anything but a text field then hands the keys back to Step and Play.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._history = HistoryPanel(context)
        self._lesson = LessonPanel(context)
        self._sampling = SamplingPanel(context)
        status = StatusPanel(context)
        lower = row(theme, self._sampling, (Tabs(context), 1), gap=10)
        main = column(theme, PromptPanel(context), (lower, 1), gap=10)
        cards = row(theme, (main, 1), self._history, self._lesson, gap=10)
        body = column(
            theme, Banners(context), (cards, 1), gap=0, margins=(12, 10, 12, 8 * context.presenting)
        )
        self.setLayout(column(theme, Toolbar(context), (body, 1), status, gap=0))
        status.setVisible(not context.presenting)
        self.setMinimumSize(theme.px(820), theme.px(470))

    def hasHeightForWidth(self) -> bool:
        """Wrapped labels would otherwise make the whole window scroll before it is full."""
        return False

    def redraw(self) -> None:
        theme, in_lesson = self.theme, self.bench.lessons.lesson is not None
        self._lesson.setVisible(in_lesson)
        self._history.setVisible(not in_lesson and not self.context.presenting)
        side = min(max(self.width() * 0.215, theme.px(250)), theme.px(340))
        self._history.setFixedWidth(round(side))
        self._lesson.setFixedWidth(round(side) + theme.px(26))
