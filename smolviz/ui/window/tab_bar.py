"""The row of tabs, and the offer of the lesson."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTabBar

from smolviz.formatting import counted
from smolviz.sampling.parts import switched_off
from smolviz.session.events import Change
from smolviz.session.view import Tab
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel, TabPanel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import framed, row
from smolviz.ui.widgets.text import Caption, described, tooltip


class TabBar(Panel):
    """Chooses the tab, and lets it fill the screen."""

    follows = Change.VIEW | Change.LESSON | Change.SETTINGS

    def __init__(self, context: PanelContext, tabs: Mapping[Tab, type[TabPanel]]) -> None:
        super().__init__(context)
        self.setObjectName("tabs")
        theme, self._names = self.theme, list(tabs)
        self.bar = described(QTabBar(drawBase=False, expanding=False), "Views", "Choose a view.")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.bar.setUsesScrollButtons(False)
        for tab in tabs.values():
            self.bar.setTabToolTip(self.bar.addTab(tab.title), tooltip(tab.tip))
        self.bar.currentChanged.connect(lambda at: self.session.change_view(tab=self._names[at]))
        words = Caption(theme, size=13, anchor=1)
        words.say(
            "New here? Press Step to see one token picked, or",
            "New here? Press Step, or",
            "New here?",
            "",
            colour=theme.ink,
        )
        start = Button.of(context.actions["lesson"], "Start the lesson", "offer")
        decline = Button("Not now", "It is also under Help.", self._decline, "quiet")
        self._offer = framed(row(theme, (words, 1), start, decline, gap=6, margins=(0, 0, 14, 0)))
        self._fill = Button.of(context.actions["fill"], style="quiet")
        self._exit = Button.of(context.actions["present"], "Exit", "quiet")
        self._restore = Button.of(context.actions["restore"], style="alarm")
        parts = self.bar, None, (self._offer, 1000), self._restore, self._fill, self._exit
        self.setLayout(row(theme, *parts, gap=0, margins=(18, 0, 10, 1)))
        context.filling.changed.connect(self.redraw_soon)

    def _decline(self) -> None:
        self.context.preferences.lesson_offered = True
        self.redraw()

    def _say_off(self, off: str) -> None:
        taken = self.bar.sizeHint().width() + self._fill.sizeHint().width() + self.theme.px(110)
        (phrase,), face = switched_off(off), self.theme.face(13, bold=True)
        wordings = (
            f"The model is changed: {phrase}. Restore",
            f"{phrase[0].upper()}{phrase[1:]}. Restore",
            f"{off} is off. Restore",
            f"{counted(len(off.split()), 'part')} off. Restore",
        )
        room = self.window().width() - taken
        self._restore.say(
            next((each for each in wordings if face.width(each) < room), wordings[-1])
        )

    def redraw(self) -> None:
        context = self.context
        with QSignalBlocker(self.bar):
            self.bar.setCurrentIndex(self._names.index(self.session.view.tab))
        is_quiet = context.preferences.lesson_offered or context.presenting or context.filling.on
        off = self.session.settings.off
        self._offer.setVisible(not (is_quiet or off))
        self._restore.setVisible(bool(off))
        if off:
            self._say_off(off)
        if bool(off) != bool(self.property("changed")):
            self.setProperty("changed", bool(off))
            self.style().polish(self)
        self._exit.setVisible(context.actions["present"].isChecked())
        self._fill.say("Show all the panes" if context.filling.on else "Fill the screen")
