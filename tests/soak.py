"""A seeded monkey that works the real window: python -m tests.soak [ACTIONS] [SEED]"""

import faulthandler
import gc
import os
import random
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer, qInstallMessageHandler
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QSplitterHandle,
    QTabBar,
)

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import Prediction
from smolviz.session.features.lessons.course import CHAPTERS
from smolviz.session.loading.memory import return_freed_memory
from smolviz.session.view import View
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.dialogs.earlier_work import EarlierWorkDialog
from smolviz.ui.dialogs.question import Question
from smolviz.ui.lessons.hand_in import HandIn
from smolviz.ui.panels.figures import visible_figures, whole_view
from smolviz.ui.widgets.editor import Editor
from tests.driver import LEFT, Driver, pump, wait_until
from tests.expected import REFERENCE, checkpoint
from tests.screen import lasting_screen

MODELS = [
    *["toy", "toy-early", "toy-untrained"] * 3,
    *(str(checkpoint(name)) for name in ("qwen3", "gpt2", "llama-sentencepiece")),
    str(REFERENCE / "exports" / "optimum-llama3"),
    "/no/such/model",
    DEFAULT_MODEL,
]
TEXTS = [
    "",
    " ",
    "Alice said",
    "<b>x</b> &amp;\t東京 😊",
    "a\x04b\r\n",
    "مرحبا " * 9,
    "the " * 300,
    "<|endoftext|>",
]
NUMBERS = ["0", "1", "2", "5", "0.5", "12", "50", "-1", "nan", "", "off", "the", "#3", "0, 1.5"]
KEYS = [
    *["Right", "Left", "Ctrl+Z", "Ctrl+Return"] * 4,
    *[
        "Space",
        "Ctrl+Shift+Z",
        "Up",
        "Down",
        "Return",
        "Esc",
        "Ctrl+R",
        "Ctrl+0",
        "Alt+Right",
        "Alt+Left",
        "PgDown",
        "PgUp",
    ],
    *(f"Ctrl+{tab}" for tab in range(1, 9)),
]
RARE_KEYS = [
    "Ctrl+S",
    "Ctrl+O",
    "Ctrl+N",
    "Ctrl+E",
    "F1",
    "F5",
    "F11",
    "Shift+F11",
    "Ctrl+G",
    "Ctrl++",
    "Ctrl+-",
    "Ctrl+F",
    "Shift+F1",
    "Ctrl+F1",
]


class Monkey:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.folder = folder
        self.app = Driver(model="toy")
        self.checked_charts = 0

    def run(self, count):
        actions = {
            self.press_key: 30,
            self.click_button: 16,
            self.click_view: 18,
            self.slide: 10,
            self.type_in_field: 8,
            self.edit_prompt: 6,
            self.choose: 3,
            self.context_menu: 2,
            self.press_rare_key: 2,
            self.switch_model: 1,
            self.list_earlier_work: 0.3,
            self.resize: 0.5,
            self.drag_divider: 1,
            self.read_aloud: 1,
            self.reopen: 0.15,
            self.open_a_chapter: 0.4,
            self.teach: 0.4,
            self.type_words: 1,
            self.draw_figure: 0.5,
            self.check: 4,
        }
        for _ in range(count):
            self.random.choices(list(actions), list(actions.values()))[0]()
            pump()
            self.answer_dialogs()
        self.check()

    def one(self, kind, wanted=lambda _: True):
        found = [each for each in self.app.controls(kind) if each.isEnabled() and wanted(each)]
        return self.random.choice(found) if found else None

    def point_in(self, widget):
        return QPoint(
            self.random.randrange(max(1, widget.width())),
            self.random.randrange(max(1, widget.height())),
        )

    def press_key(self):
        self.app.press(self.random.choice(KEYS), settle=False)

    def press_rare_key(self):
        self.app.press(self.random.choice(RARE_KEYS), settle=False)

    def click_button(self):
        if button := self.one(
            QAbstractButton, lambda each: not getattr(each, "menu", lambda: None)()
        ):
            QTest.mouseClick(button, LEFT, pos=QPoint(5, button.height() // 2))

    def click_view(self):
        view = self.one(self.random.choice([QAbstractScrollArea] * 5 + [Canvas] * 4 + [QTabBar]))
        view = view or self.one(QAbstractScrollArea)
        target = view.viewport() if isinstance(view, QAbstractScrollArea) else view
        click = self.random.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])
        if isinstance(view, Canvas) and view.spots:
            assert self.random.choice(view.spots).explain() is not None
        click(target, LEFT, pos=self.point_in(target))

    def slide(self):
        if slider := self.one(QAbstractSlider):
            slider.setValue(self.random.randint(slider.minimum(), slider.maximum()))

    def type_in_field(self):
        if not (field := self.one(QLineEdit)):
            return
        field.selectAll()
        QTest.keyClicks(field, self.random.choice(NUMBERS))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def edit_prompt(self):
        self.app.window.context.actions["edit_prompt"].trigger()  # A filled screen may hide it.
        if self.random.random() < 0.5:
            self.app.paste(self.random.choice(TEXTS), settle=False)
        else:
            QTest.keyClicks(self.app.find("Prompt"), self.random.choice([" ", "a", " the", "."]))

    def choose(self):
        if box := self.one(QComboBox):
            QTest.keyClick(box, self.random.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def context_menu(self):
        if view := self.one(QAbstractScrollArea):
            view.customContextMenuRequested.emit(self.point_in(view))
            for menu in self.app.controls(QMenu):
                if menu.actions():
                    self.random.choice(menu.actions()).trigger()
                menu.close()

    def switch_model(self):
        session, compare = self.app.session, self.app.bench.compare
        self.random.choice([session.switch_model] * 3 + [compare.choose])(
            self.random.choice(MODELS)
        )

    def open_a_chapter(self):
        self.app.bench.documents.open_lesson(self.random.choice(CHAPTERS), self.random.randrange(9))

    def teach(self):
        command = self.random.choice(["write_lesson", "add_page", "hand_in", "collect"])
        self.app.window.context.actions[command].trigger()

    def type_words(self):
        if box := self.one(Editor):
            box.insertPlainText(self.random.choice([*TEXTS[:6], "\n", "**a** ·the\nb"]))

    def draw_figure(self):
        if whole := whole_view(self.app.window.context, self.app.window):
            self.random.choice([whole, *visible_figures(self.app.window)]).image()

    def list_earlier_work(self):
        self.app.window.files.list_earlier()

    def resize(self):
        self.app.window.resize(self.random.randint(900, 1800), self.random.randint(600, 1000))

    def drag_divider(self):
        if handle := self.one(QSplitterHandle):
            handle.moveSplitter(self.random.randrange(1200))

    def read_aloud(self):
        if widget := self.one(QAbstractScrollArea):
            spoken = QAccessible.queryAccessibleInterface(widget)
            for each in (spoken, *map(spoken.child, range(min(20, spoken.childCount())))):
                each.text(QAccessible.Text.Name), each.text(QAccessible.Text.Description)

    def reopen(self):
        self.app.close()
        self.app = Driver(settle=False)

    def answer_dialogs(self):
        for _ in range(60):
            if not (dialogs := self.app.controls(QDialog)):
                return
            dialog = dialogs[-1]
            if isinstance(dialog, QFileDialog) and self.random.random() < 0.8:
                saving = dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave
                files = sorted(self.folder.glob("file*"))
                # A model is saved as a folder, which a later dialog would only enter.
                name = "file" if dialog.defaultSuffix() else f"model {self.random.random()}"
                if saving or files:
                    self.app.accept_file(
                        self.folder / name if saving else self.random.choice(files)
                    )
                    if not self.app.controls(QDialog):
                        self.app.activate()
                    continue
            if dialog.windowTitle() == "Export CSV" and not isinstance(dialog, QFileDialog):
                dialog.findChild(QAbstractButton, "primary").click()
            elif isinstance(dialog, HandIn):
                self.random.choice(dialog.findChildren(QAbstractButton)).click()
                pump()
                if not self.app.controls(QDialog):
                    self.app.activate()
            elif isinstance(dialog, Question) and self.random.random() < 0.5:
                dialog.findChild(QAbstractButton).click()
                if len(dialogs) == 1:
                    self.app.activate()
            elif isinstance(dialog, EarlierWorkDialog) and self.random.random() < 0.7:
                wait_until(lambda: not self.app.bench.disk.busy)
                self.random.choice(dialog.findChildren(QAbstractButton)).click()
                pump()
                if not self.app.controls(QDialog):
                    self.app.activate()
            else:
                dialog.reject()
                if len(dialogs) == 1:
                    self.app.activate()
        raise AssertionError("a dialog will not close")

    def check(self):
        """Once it is still, what is on screen must be what a fresh pass gives."""
        app, session = self.app, self.app.session
        app.bench.player.pause()
        app.bench.runs.cancel()
        app.bench.why.sweeps.cancel_all()
        app.bench.disk.drain()
        app.bench.train.finish()
        if self.random.random() < 0.3:
            app.window.context.filling.stop()
            session.change_view(tab="next", guess_first=False)
        app.settle(120)
        history = session.history
        shown = {each.accessibleName(): each for each in app.controls(QAbstractScrollArea)}
        if diagram := app.bench.inside.diagram:
            assert diagram.context == history.context[: session.focus + 1]
            fresh = session.predictor.model.engine.blank().trace(
                diagram.context, [diagram.position]
            )[0]
            assert abs(diagram.trace.attention - fresh.attention).max() < 1e-3
        assert "Tokens" not in shown or shown["Tokens"].tokens == history.context
        if (
            session.predictor
            and history.context
            and "What comes next?" in shown
            and not session.hidden
        ):
            fresh = Prediction(session.predictor.model.engine.blank().logits(history.context)[0])
            *bars, _ = app.find("What comes next?").bars
            tokens = [bar.key for bar in bars]
            assert [bar.reference for bar in bars] == pytest.approx(
                fresh.probabilities(tokens), abs=1e-3
            )
            now = Distribution(
                session.next.cached.prediction,
                history.context,
                session.settings,
                len(history.steps),
                lambda token: session.vocabulary.piece(token).data,
            )
            assert [bar.share for bar in bars] == now.probabilities[tokens].tolist()
            self.checked_charts += 1

    def at_rest(self):
        """Bytes, and counts of things held. It is one state, so only leaks can change them."""
        self.app.bench.author.close()
        self.app.bench.documents.new("toy")
        self.app.settle(120)
        self.app.bench.compare.choose("toy")
        self.app.session.switch_model("toy")
        self.check()
        self.app.session.use_view(View())
        self.app.window.context.filling.stop()
        if self.app.window.display.presenting:
            self.app.window.display.toggle_presenting()
        self.app.window.display.reset_panes()  # This builds the panels anew.
        self.app.settle(120)
        pump()
        gc.collect()
        return_freed_memory()
        window = self.app.window
        outside = [
            each
            for each in QApplication.allWidgets()
            if not window.centralWidget().isAncestorOf(each)
        ]
        timers = window.findChildren(QTimer)
        return psutil.Process().memory_info().rss, {
            "widgets beside the frame": len(outside),
            "running timers": sum(each.isActive() for each in timers),
            "threads": threading.active_count(),
            "listeners": len(self.app.session._listeners),
        }


def main(actions=20_000, seed=1):
    problems = []
    sys.excepthook = lambda *error: (problems.append(error[1]), sys.__excepthook__(*error))
    with tempfile.TemporaryDirectory() as folder:
        display = lasting_screen().display
        os.environ.update(SMOLVIZ_DATA_DIR=folder, DISPLAY=display, HF_HUB_OFFLINE="1")
        qt = QApplication(["smolviz", "-style", "Fusion"])
        qt.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        qInstallMessageHandler(lambda _kind, _context, text: problems.append(text))
        monkey, least = Monkey(seed, Path(folder)), {}
        for tenth in range(1, 11):
            for _ in range(actions // 1000):
                faulthandler.dump_traceback_later(240, exit=True)  # A hang shows where it is.
                monkey.run(100)
            memory, held = monkey.at_rest()
            print(
                f"{tenth * actions // 10:,} actions, {monkey.checked_charts} charts checked, "
                f"{memory / 1e6:.0f} MB, {held}",
                flush=True,
            )
            assert not problems, problems
            least = {name: min(count, least.get(name, count)) for name, count in held.items()}
            assert all(held[name] <= least[name] + 2 for name in held), (least, held)
        monkey.app.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
