"""A lesson's page, beside the live window."""

from PySide6.QtCore import QSize

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history.branches import BranchesPanel
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.text import Caption, label


class LessonPanel(Panel):
    """The page's words and task, and the buttons that turn it."""

    follows = Change.LESSON | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, lessons = self.theme, self.bench.lessons
        self._place = Caption(theme)
        self.title = label(style="heading", wrap=True)
        self.text = label(wrap=True)
        self.task = label(wrap=True)
        self._task_box = framed(
            column(theme, label("Try it", "subtitle"), self.task, gap=3, margins=(10, 8, 10, 10)),
            "task",
        )
        page = framed(
            column(theme, self.title, self.text, self._task_box, None, gap=10, margins=(0, 0, 6, 0))
        )
        self._scroll = scrolling(page)
        leave = Button(
            "Leave",
            "Return to your own work. The lesson is kept as it is.",
            self.bench.documents.leave_lesson,
            "quiet",
        )
        tip = "Set this page up again as the lesson has it. The steps and runs made on it are kept."
        restart = Button("Reset page", tip, lessons.restart_page, "quiet")
        self._previous = Button.of(context.actions["previous_page"], "Previous")
        self._next = Button("Next", "Go on (Alt+Right).", lessons.go_on, "primary")
        tip = "Every text that has been made on this page."
        self._show_branches = Button("Branches", tip, self._toggle_branches, "quiet")
        self._branches = BranchesPanel(context)
        branches = row(theme, self._show_branches, None), (self._branches, 1)
        head, foot = (
            row(theme, (self._place, 1), leave),
            row(
                theme, self._previous, None, restart, None, self._next, gap=0, margins=(0, 0, 4, 0)
            ),
        )
        self.setLayout(
            column(theme, head, (self._scroll, 1), *branches, foot, margins=(14, 8, 8, 10))
        )

    def sizeHint(self) -> QSize:
        return QSize(self.theme.px(min(max(self.window_size.width() * 0.235, 276), 360)), 0)

    def _toggle_branches(self) -> None:
        self.session.change_view(history="steps" if self._branches.isVisible() else "branches")

    def redraw(self) -> None:
        lessons, is_open = self.bench.lessons, self.session.view.history == "branches"
        self._show_branches.say(f"Branches {'▾' if is_open else '▸'}")
        self._branches.setVisible(is_open)
        if lessons.lesson and (page := lessons.page):
            count = len(lessons.lesson.pages)
            place = f"{lessons.index + 1} of {count}"
            self._place.say(f"{place}  ·  {lessons.lesson.title}", place)
            if page.title != self.title.text():
                self._scroll.verticalScrollBar().setValue(0)
            self.title.setText(page.title)
            self.text.setText(page.text.strip())
            self.task.setText(page.task.strip())
            self._task_box.setVisible(bool(page.task.strip()))
            self._next.say("Finish" if lessons.index == count - 1 else "Next")
