"""The fields of one page, for its author."""

from collections.abc import Callable
from typing import Any, get_args

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from smolviz.parsing import Option
from smolviz.session.saving.lesson.file import Page
from smolviz.session.saving.lesson.question import (
    MEASURES,
    MOST_CHOICES,
    OF_A_TOKEN,
    Kind,
    Measure,
    Question,
)
from smolviz.ui.context import PanelContext
from smolviz.ui.widgets.buttons import Switch, chooser
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, framed
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import described, label

_KINDS: list[Kind | None] = [None, *get_args(Kind)]
_KIND_NAMES = "None", "Predict the next token", "Choose one", "A number", "A few words"
_MEASURES: dict[Measure, str] = {
    "": "I will type it",
    "tokens": "The model: the number of tokens",
    "chance": "The model: a token's chance, in %",
    "rank": "The model: a token's rank",
    "kept": "The model: tokens left by the filters",
    "likeliest": "The model: the likeliest to come next",
}
_TOLERANCE = Option("tolerance", 0.0, (0.0, 1e9), "An answer this far off is still right.")
_CLICKS = Option("clicks", 0, (0, 1000), "The steps that a clicker takes before it turns the page.")
_MARKDOWN = "Markdown: **bold**, *italic*, `code`, and lists that start with -. \\* is a plain *."


class PageForm(QWidget):
    """Each change goes straight to the author's draft."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._theme, self._author = context.theme, context.bench.author
        self._session = context.bench.session
        self._rows: dict[str, QWidget] = {}
        self._texts: dict[str, Editor | QLineEdit] = {}
        self._left: dict[object, Question] = {}  # so that choosing None loses nothing
        self._shown: object = None
        edit, ask, notices = self._author.edit, self._change_question, context.bench.session.notices
        self._line("title", "Page title", "The page's heading.", lambda text: edit(title=text))
        self._box("text", "Text", _MARKDOWN, lambda text: edit(text=text))
        self._box("task", "Try it", "One thing to do in the window.", lambda text: edit(task=text))
        self._kind = chooser(
            "Kind of question", "What the student is asked for.", _KIND_NAMES, self._choose_kind
        )
        self._add("kind", self._kind)
        tip = "Untick it for homework that you will mark."
        self._rows["check"] = self._check = Switch(
            "Students can see the answer", tip, lambda on: ask(check=on)
        )
        self._box("asked", "Question", "What you ask.", lambda text: ask(text=text))
        self._box(
            "choices", "Choices, one to a line", f"Up to {MOST_CHOICES}.", self._change_choices
        )
        self._measure = chooser(
            "Right answer from",
            "The model is asked on the page as it opens.",
            [],
            self._choose_measure,
        )
        self._add("measure", self._measure)
        self._line("token", "Token", "Such as: Paris", lambda text: ask(token=text))
        self._choice = chooser(
            "Right choice",
            "With none, it is not marked.",
            [],
            lambda at: ask(answer=self._choice.currentText() * bool(at)),
        )
        self._add("choice", self._choice)
        self._box(
            "answer",
            "Right answer",
            "Optional: with none, it is not marked.",
            lambda text: ask(answer=text),
        )
        self._tolerance = NumberField(
            notices, "Give or take", _TOLERANCE, lambda value: ask(tolerance=value)
        )
        self._add("tolerance", self._tolerance)
        self._box(
            "explanation",
            "Explanation",
            "Shown with the answer.",
            lambda text: ask(explanation=text),
        )
        self._point = chooser(
            "Point at",
            "A ring is drawn around this control.",
            [],
            lambda at: edit(point=self._point.currentText() * bool(at)),
        )
        self._add("point", self._point)
        self._clicks = NumberField(
            notices, "Clicker steps", _CLICKS, lambda value: edit(clicks=value)
        )
        self._add("clicks", self._clicks)
        self.setLayout(column(self._theme, *self._rows.values(), None, gap=5, margins=(0, 0, 6, 0)))

    def _add(self, key: str, control: QWidget) -> None:
        if isinstance(control, QComboBox):
            control.setMinimumWidth(1)
            control.wheelEvent = lambda event: event.ignore()  # type: ignore[method-assign]
        self._rows[key] = framed(
            column(self._theme, label(control.accessibleName(), "muted"), control, gap=1)
        )

    def _line(self, key: str, name: str, tip: str, on_edit: Callable[[str], object]) -> None:
        self._texts[key] = line = described(
            QLineEdit(maxLength=200, placeholderText=tip), name, tip
        )
        line.textEdited.connect(on_edit)
        self._add(key, line)

    def _box(self, key: str, name: str, tip: str, on_edit: Callable[[str], object]) -> None:
        self._texts[key] = box = described(Editor("message", tip.partition(":")[0]), name, tip)
        box.setUndoRedoEnabled(True)
        box.allow_lines(12)
        box.edited.connect(on_edit)
        self._add(key, box)

    def _change_question(self, **values: Any) -> None:
        if question := self._author.page.question:
            self._author.edit(question=replace(question, **values))

    def _change_choices(self, text: str) -> None:
        self._change_question(
            choices=tuple(dict.fromkeys(filter(None, map(str.strip, text.split("\n")))))
        )

    def _choose_kind(self, index: int) -> None:
        old = self._left[self._shown] = (
            self._author.page.question or self._left.get(self._shown) or Question("words", "")
        )
        kind = _KINDS[index]
        self._author.edit(
            question=kind
            and replace(old, kind=kind, measure=old.measure if kind == old.kind else "")
        )
        self._fill(self._author.page)

    def _choose_measure(self, index: int) -> None:
        measure, question = self._measure.itemData(index), self._author.page.question
        self._change_question(measure=measure)
        if question and measure == "chance" and not question.tolerance:
            self._change_question(tolerance=0.5)
        if (
            question and measure in OF_A_TOKEN and not question.token
        ):  # The favourite, to start with.
            session = self._session
            label = (
                session.vocabulary.label(int(session.distribution.top(1)[0]))
                if session.distribution
                else ""
            )
            self._change_question(token=label)
            self._fill(self._author.page)

    def _fill(self, page: Page) -> None:
        question = page.question or Question("words", "")
        texts = (
            page.title,
            page.text,
            page.task,
            question.text,
            "\n".join(question.choices),
            question.token,
            str(question.answer),
            question.explanation,
        )
        for field, text in zip(self._texts.values(), texts, strict=True):
            (field.show_text if isinstance(field, Editor) else field.setText)(text)

    def show_page(self, page: Page, place: object, controls: list[str]) -> None:
        """The texts are filled in only for a new `place`, so that typing is left alone."""
        if place != self._shown:
            self._shown = place
            self._fill(page)
        question = page.question or Question("words", "")
        kind, is_typed = question.kind if page.question else None, not question.is_live
        wanted = dict.fromkeys(("asked", "explanation", "check"), bool(kind)) | {
            "choices": kind == "choice",
            "measure": kind in MEASURES,
            "token": question.measure in OF_A_TOKEN,
            "choice": kind == "choice" and is_typed,
            "answer": kind in ("number", "words") and is_typed,
            "tolerance": kind == "number",
        }
        for key, is_wanted in wanted.items():
            self._rows[key].setVisible(is_wanted)
        self._kind.setCurrentIndex(_KINDS.index(kind))
        measures: list[Measure] = ["", *MEASURES.get(question.kind, ())]
        offer(self._measure, [_MEASURES[each] for each in measures], _MEASURES[question.measure])
        for index, each in enumerate(measures):
            self._measure.setItemData(index, each)
        offer(self._choice, ["None", *question.choices], str(question.answer))
        offer(self._point, ["Nothing", *sorted(filter(None, {*controls, page.point}))], page.point)
        self._tolerance.show_value(question.tolerance)
        self._clicks.show_value(page.clicker_steps)
        self._check.setChecked(question.check)


def offer(box: QComboBox, options: list[str], chosen: str) -> None:
    if options != list(map(box.itemText, range(box.count()))):
        box.clear()
        box.addItems(options)
    box.setCurrentIndex(options.index(chosen) if chosen in options else 0)
