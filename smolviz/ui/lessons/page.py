"""A lesson's page, beside the live window."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from smolviz.session.events import Change
from smolviz.session.features.lessons.course import chapter_of
from smolviz.ui.context import PanelContext
from smolviz.ui.lessons.words import PageWords
from smolviz.ui.panels.history.branches import BranchesPanel
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row, scrolling
from smolviz.ui.widgets.text import Caption


class LessonPanel(Panel):
    """The page's words, and the buttons that turn it."""

    follows = Change.LESSON | Change.VIEW | Change.RESPONSE | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, lessons, actions = self.theme, self.bench.lessons, context.actions
        self._place = Caption(theme)
        self._words = PageWords(theme, lessons.questions.respond, lessons.questions.check)
        if actions["present"].isChecked():
            self._words.setStyleSheet(f"Prose {{ font-size: {theme.px(15.5)}px }}")
        self._scroll = scrolling(self._words)
        self._shown: tuple[object, str] = None, ""
        self._to_the_end = QTimer(self, singleShot=True, interval=30)  # once it is laid out
        bar = self._scroll.verticalScrollBar()
        self._to_the_end.timeout.connect(lambda: bar.setValue(bar.maximum()))
        tip = "Return to your own work. The lesson is kept as it is."
        leave = Button("Leave", tip, self.bench.documents.leave_lesson, "quiet")
        more = Button(
            "More ▾", "Reset this page, see its branches, or hand the lesson in.", style="quiet"
        )
        more.setMenu(menu := QMenu(more))
        menu.addAction("Reset page", lessons.restart_page)
        self._show_branches = menu.addAction("Branches", self._toggle_branches)
        self._show_branches.setCheckable(True)
        menu.addActions([actions["hand_in"], actions["glossary"]])
        self._next = Button("Next", "Go on (Alt+Right).", self._go_on, "primary")
        self._next.setStyleSheet(f"padding: {theme.px(6)}px {theme.px(14)}px")
        self._branches = BranchesPanel(context)
        head = row(
            theme,
            (self._place, 1),
            Button.of(actions["contents"], "Contents", "quiet"),
            leave,
            gap=0,
        )
        previous = Button.of(actions["previous_page"], "Previous")
        foot = row(theme, previous, None, more, None, self._next, gap=0, margins=(0, 0, 4, 0))
        self.setLayout(
            column(
                theme,
                head,
                (self._scroll, 1),
                (self._branches, 1),
                foot,
                gap=4,
                margins=(14, 8, 8, 10),
            )
        )

    @property
    def _ends_homework(self) -> bool:
        lessons = self.bench.lessons
        is_homework = (
            lessons.lesson
            and chapter_of(lessons.lesson) is None
            and any(each.question for each in lessons.lesson.pages)
        )
        return bool(is_homework and lessons.is_last_page)

    def _go_on(self) -> None:
        self.context.actions["hand_in" if self._ends_homework else "next_page"].trigger()

    def _toggle_branches(self) -> None:
        self.session.change_view(history="steps" if self._branches.isVisible() else "branches")

    def redraw(self) -> None:
        lessons, is_open = self.bench.lessons, self.session.view.history == "branches"
        self._show_branches.setChecked(is_open)
        self._branches.setVisible(is_open)
        if not (lessons.lesson and (page := lessons.page)):
            return
        questions, student = lessons.questions, self.bench.documents.current.contents.student
        place = f"{lessons.index + 1} of {len(lessons.lesson.pages)}"
        self._place.say(f"{place} · {student or lessons.lesson.title}", place)
        if page is not self._shown[0]:
            self._words.field.clearFocus()  # Hidden, it would pass the keys on to a button.
        self._words.show_page(page, questions.response.given)
        is_right, said = questions.feedback()
        explanation = (
            page.question.explanation
            if page.question and page.question.check and questions.response.first is not None
            else ""
        )
        self._words.show_feedback(questions.can_reveal, is_right, said, explanation)
        if page is not self._shown[0]:
            self._to_the_end.stop()
            if (
                page.point == self._words.field.accessibleName()
            ):  # Its ring looks like the cursor's.
                self._words.field.setFocus()
            self._scroll.verticalScrollBar().setValue(0)
        elif said + explanation != self._shown[1]:
            self._to_the_end.start()
        self._shown = page, said + explanation
        last = (
            "Hand in…"
            if self._ends_homework
            else "Finish"
            if lessons.next_chapter is None
            else f"Chapter {lessons.next_chapter + 1}"
        )
        self._next.say(last if lessons.is_last_page else "Next")
