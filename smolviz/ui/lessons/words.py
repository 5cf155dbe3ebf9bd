"""A page's words and its question, for the student and for the author's preview."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QLabel, QRadioButton, QWidget

from smolviz.session.features.lessons.prose import to_html
from smolviz.session.saving.lesson.file import Page
from smolviz.session.saving.lesson.question import MOST_CHOICES
from smolviz.ui.dialogs.glossary import Glossary
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import described, label

_PLACEHOLDERS = {"prediction": "Your guess", "number": "A number", "words": "A few words"}


class Prose(QLabel):
    """Markdown, whose terms open the glossary."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._theme = theme
        self._markdown: str | None = None
        self.setMinimumWidth(1)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.linkActivated.connect(lambda term: Glossary(theme, self, term).open())

    def say(self, markdown: str) -> None:
        if markdown != self._markdown:
            self._markdown, theme = markdown, self._theme
            style = (
                f"<style>p, ul, ol, pre {{ margin: {theme.px(6)}px 0 0 }} "
                "ul, ol { -qt-list-indent: 0; margin-left: 18px } "
                "code, pre { font-family: 'DejaVu Sans Mono'; white-space: pre-wrap }</style>"
            )
            self.setText(
                style + to_html(markdown, f"color: {theme.accent.name()}; text-decoration: none")
            )
            self.setVisible(bool(markdown.strip()))


class PageWords(QWidget):
    """The title, the text, the task and the question."""

    def __init__(
        self, theme: Theme, respond: Callable[[str], object], check: Callable[[], object]
    ) -> None:
        super().__init__()
        self._theme = theme
        self._title = label(style="heading", wrap=True)
        self._text, self._task, self._asked, self._explanation = (Prose(theme) for _ in range(4))
        self.field = described(
            Editor("message", "", check), "Your answer", "It is kept as you type."
        )
        self.field.setUndoRedoEnabled(True)
        self.field.edited.connect(respond)
        self._check = Button(
            "Check",
            "Show the right answer. What you have answered by then is what counts.",
            check,
            "offer",
        )
        self._group = QButtonGroup(self)
        self._choices = []
        for _ in range(MOST_CHOICES):
            button, words = QRadioButton(), label(style="small", wrap=True)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(lambda own, *_: respond(own.text()), words))
            words.mousePressEvent = partial(lambda own, _: own.click(), button)  # type: ignore[method-assign]
            self._group.addButton(button)
            self._choices.append((framed(row(theme, button, (words, 1), gap=2)), button, words))
        self._said = label(style="subtitle", wrap=True)
        margins = 10, 7, 10, 8
        self._task_box = framed(
            column(theme, label("Try it", "subtitle"), self._task, gap=2, margins=margins), "task"
        )
        options = column(theme, *(frame for frame, _, _ in self._choices), gap=2)
        answer = row(theme, (self.field, 1000), None, self._check, gap=6)
        answer.setAlignment(self._check, Qt.AlignmentFlag.AlignBottom)
        parts = self._asked, options, answer, self._said, self._explanation
        self._question_box = framed(column(theme, *parts, gap=5, margins=margins), "task")
        page = self._title, self._text, self._task_box, self._question_box, None
        self.setLayout(column(theme, *page, gap=7, margins=(0, 0, 6, 0)))

    def show_page(self, page: Page, given: str) -> None:
        self._title.setText(page.title)
        self._text.say(page.text)
        self._task.say(page.task)
        self._task_box.setVisible(bool(page.task.strip()))
        self._question_box.setVisible(bool(question := page.question))
        if not question:
            return
        self._asked.say(question.text)
        self.field.setVisible(question.kind != "choice")
        self.field.setPlaceholderText(_PLACEHOLDERS.get(question.kind, ""))
        self.field.allow_lines(8 if question.kind == "words" else 1)
        self.field.show_text(given)
        choices = question.choices * (question.kind == "choice")
        self._group.setExclusive(False)  # Or none could be unticked.
        for index, (frame, button, words) in enumerate(self._choices):
            choice = choices[index] if index < len(choices) else ""
            frame.setVisible(index < len(choices))
            words.setText(choice)
            described(button, choice, choice).setChecked(bool(choice) and choice == given)
        self._group.setExclusive(True)
        self._check.say("Check" if given and question.kind != "words" else "Show answer")

    def show_feedback(
        self, can_reveal: bool, is_right: bool | None, said: str, explanation: str
    ) -> None:
        self._check.setVisible(can_reveal)
        mark = {True: "✓ Right. ", False: "✗ Not quite. ", None: ""}[is_right]
        self._said.setText(text := f"{mark}{said}".strip())
        self._said.setVisible(bool(text))
        self._explanation.say(explanation)
