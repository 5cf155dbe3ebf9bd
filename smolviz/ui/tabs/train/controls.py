"""The text, the few settings, and Start."""

from dataclasses import replace
from functools import partial
from typing import get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from smolviz.formatting import counted
from smolviz.session.events import Change
from smolviz.session.examples import TRAINING_EXAMPLES
from smolviz.session.features.train.feature import MOST_STEPS
from smolviz.training.options import LAYERS, LEARNING_RATE, STEPS, TRAINING_SEED, Start
from smolviz.training.texts import BUILT_IN
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_open
from smolviz.ui.dialogs.question import Question
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, label

_FIELDS = {
    "Layers": LAYERS,
    "Learning rate": LEARNING_RATE,
    "Training seed": TRAINING_SEED,
    "Steps": replace(STEPS, limits=(1, MOST_STEPS)),
}
_WIDTH = 236


class ControlsPanel(Panel):
    """What to train, and the trainings that are kept."""

    follows = Change.TRAIN | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, train, starts = self.theme, self.bench.train, get_args(Start)
        self._text = Button("Text ▾", "Choose the text to learn from.")
        self._text.setMenu(self._text_menu())
        self._about = Caption(theme, size=12, lines=2)
        tip = "From nothing, or from the toy, which has read three books, to fine-tune it."
        names = "From random weights", "From the toy (fine-tune)"
        self._start = chooser("Start from", tip, names, lambda at: train.change(start=starts[at]))
        self._fields = {
            option.key: NumberField(
                self.session.notices, name, option, partial(self._set, option.key)
            )
            for name, option in _FIELDS.items()
        }
        lines = []
        for name, field in zip(_FIELDS, self._fields.values(), strict=True):
            field.setFixedWidth(theme.px(76))
            lines.append(row(theme, label(name, "small"), None, field))
        self._go = Button("Start", "Train until the last step, or pause.", self._toggle, "primary")
        self._go.setFixedWidth(theme.px(114))
        tip = "Go back to before the first step. This training is kept."
        self._reset = Button("Start over", tip, train.reset)
        trouble = Button(
            "See it go wrong ▾", "Start a training that shows a common trouble.", style="quiet"
        )
        trouble.setMenu(menu := QMenu(trouble))
        for name, example in TRAINING_EXAMPLES.items():
            menu.addAction(name, partial(train.choose_built_in, *example, start=True))
        self._kept = Button("Kept ▾", "Open or delete an earlier training.", style="quiet")
        self._kept.setMenu(kept := QMenu(self._kept))
        kept.aboutToShow.connect(partial(self._list_kept, kept))
        buttons, more = (
            row(theme, self._go, (self._reset, 1), gap=6),
            row(theme, trouble, None, self._kept, gap=0),
        )
        parts = (
            label("Learn from", "title"),
            self._text,
            self._about,
            self._start,
            *lines,
            buttons,
            None,
            more,
        )
        self.setLayout(column(theme, *parts, gap=5, margins=(10, 8, 10, 6)))

    def sizeHint(self) -> QSize:
        return QSize(self.theme.px(_WIDTH), super().sizeHint().height())

    def _text_menu(self) -> QMenu:
        menu, train = QMenu(self), self.bench.train
        for name in BUILT_IN:
            menu.addAction(name, partial(train.choose_built_in, name))
        menu.addSeparator()
        menu.addAction("Paste my own text", lambda: train.paste(QGuiApplication.clipboard().text()))
        kinds = ["Text (*.txt *.md)", "Any file (*)"]
        menu.addAction(
            "Open a text file…",
            partial(ask_to_open, self.context, self, "Text to learn from", kinds, train.open_text),
        )
        return menu

    def _list_kept(self, menu: QMenu) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        names = {
            number: f"{number}: {title}".replace("&", "&&")
            for number, title in self.bench.train.titles.items()
        }
        for number, name in names.items():
            menu.addAction(name, partial(self.bench.train.open, number))
        menu.addSeparator()
        deleting = menu.addMenu("Delete")
        for number, name in names.items():
            deleting.addAction(name, partial(self._ask_to_delete, number))

    def _ask_to_delete(self, number: int) -> None:
        text = (
            f"{self.bench.train.titles.get(number, '')}\n\n"
            "Its text, its checkpoints and the models that were used from it will be deleted. "
            "Sessions made with those can then be read, but not continued. To keep a model, use "
            "Save first."
        )
        answers = {"Delete it": partial(self.bench.train.delete, number)}
        Question(self.theme, self.window(), f"Delete training {number}?", text, answers).open()

    def _set(self, key: str, value: float) -> None:
        self.bench.train.change(**{key: value})

    def _toggle(self) -> None:
        if all(field.commit() for field in self._fields.values()):  # It must use what is showing.
            self.bench.train.toggle()

    def redraw(self) -> None:
        train, now = self.bench.train, self.bench.train.current
        self.setEnabled(now is not None)
        if not now:
            return
        is_toy, is_running = now.recipe.start == "toy", train.thread is not None
        name = self.theme.face(14).metrics.elidedText(
            now.name, Qt.TextElideMode.ElideMiddle, self.theme.px(160)
        )
        self._text.say(f"{name} ▾")
        size = counted(len(now.text), "character")
        self._about.say(f"{size}. {now.credit}", now.credit or size, size)
        self._start.setCurrentIndex(is_toy)
        self._start.setEnabled(not is_running)
        for key, field in self._fields.items():
            value = now.steps if key == "steps" else getattr(now.recipe, key)
            field.show_value(5 if is_toy and key == "layers" else value)
            field.setEnabled(not is_running and not (is_toy and key == "layers"))
        self._go.say("Pause" if is_running else "Continue" if now.checkpoints else "Start")
        self._go.setEnabled(is_running or not (now.blew_up or now.step >= MOST_STEPS))
        self._reset.setEnabled(is_running or bool(now.merges or now.checkpoints))
        self._kept.setEnabled(bool(train.titles))
