"""Works the real window as a person would. Tests and benchmarks share it."""

import csv
import sys
import time
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QPoint, Qt
from PySide6.QtGui import QAction, QHelpEvent, QKeySequence, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QTabBar,
    QToolTip,
    QWidget,
)

from smolviz.session.events import Change
from smolviz.session.workbench import Workbench
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.widgets.chips import Chips
from smolviz.ui.widgets.text import Caption
from smolviz.ui.window.window import Window

LEFT = Qt.MouseButton.LeftButton


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pump():
    QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    pump()
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.001)  # Qt's own wait would keep the worker from running.
        pump()


def _refuse_in_redraw():
    """Data flows one way, so no change may be announced from inside a redraw."""
    frame = sys._getframe()
    while frame := frame.f_back:
        assert frame.f_code.co_name != "redraw", f"{frame.f_code.co_qualname} changed the session"


class Driver:
    def __init__(self, file=None, prompt=None, model="", size=(1440, 900), settle=True):
        self.bench = Workbench()
        self.bench.start(file, prompt, model)
        self.session = self.bench.session
        self.session.listen(~Change(0), _refuse_in_redraw)
        self.window = Window(self.bench)
        if size:
            self.window.resize(*size)
        self.window.show()
        self.activate()
        if settle:
            self.settle()

    def activate(self):
        self.window.activateWindow()
        wait_until(self.window.isActiveWindow)

    def close(self):
        if self.window:
            for dialog in self.window.findChildren(QDialog):
                dialog.reject()
            self.window.close() or self.window.close_regardless()
            self.window.deleteLater()
            self.window = None
            pump()

    def settle(self, seconds=300):
        def is_still():
            return not self.bench.busy and not self.window.context.redraws.pending

        wait_until(lambda: is_still() and (pump() or is_still()), seconds)

    # Finding things, by the names that a screen reader would use

    def controls(self, kind=QWidget):
        return [each for each in self.window.findChildren(kind) if each.isVisible()]

    def find(self, name, kind=QWidget):
        found = [each for each in self.controls(kind) if each.accessibleName() == name]
        found = [each for each in found if not isinstance(each, Caption | QLabel)]
        assert found, f"nothing on screen is called {name!r}"
        return found[-1]

    def texts(self):
        """All that the labels and captions say."""
        said = [getattr(each, "text", "") for each in self.controls()]
        return "\n".join(text() if callable(text) else str(text) for text in said)

    def bars(self, chart="What comes next?"):
        return {bar.label: bar for bar in self.find(chart).bars}

    @property
    def generated(self):
        history = self.session.history
        return self.session.vocabulary.text(history.context[len(history.prompt.tokens) :])

    @property
    def problem(self):
        """What the banners say."""
        return "\n".join(each.text for each in self.session.notices.showing if each.is_banner)

    # Doing things

    def click(self, name, times=1, settle=True):
        for _ in range(times):
            control = self.find(name)
            QTest.mouseClick(control, LEFT, pos=QPoint(8, control.height() // 2))
        if settle:
            self.settle()

    def press(self, keys, times=1, settle=True):
        for _ in range(times):
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        if settle:
            self.settle()

    def enter(self, name, value, confirm=True):
        field = self.find(name)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, str(value))
        if confirm and isinstance(field, QLineEdit):
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def paste(self, text, settle=True):
        editor = self.find("Prompt")
        editor.setFocus()
        editor.selectAll()
        QApplication.clipboard().setText(text)
        QTest.keySequence(editor, QKeySequence.StandardKey.Paste)
        editor.clearFocus()
        if settle:
            self.settle()

    def tab(self, name):
        (bar,) = self.controls(QTabBar)
        index = [bar.tabText(at) for at in range(bar.count())].index(name)
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        self.settle()

    def click_bar(self, label, chart="What comes next?"):
        view = self.find(chart)
        index = [bar.label for bar in view.bars].index(label)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.row_rect(index).center().toPoint())
        self.settle()

    def click_item(self, name, index, double=False, column=1):
        """A chip, a card, or a row of a table."""
        view = self.find(name, QAbstractScrollArea)
        if isinstance(view, Chips):
            view.reveal(index)
            point = view.rect_of(index).center().toPoint()
        else:
            view.scrollTo(cell := view.index_of(index))
            is_table = view.horizontalHeader().isVisible()
            point = view.visualRect(cell.siblingAtColumn(column) if is_table else cell).center()
        (QTest.mouseDClick if double else QTest.mouseClick)(view.viewport(), LEFT, pos=point)
        self.settle()

    def spot(self, name):
        """A named part of a diagram, and the canvas that it is on."""
        found = [
            (each, canvas)
            for canvas in self.controls(Canvas)
            for each in canvas.spots
            if each.name == name
        ]
        assert found, f"no diagram has a part called {name!r}"
        return found[-1]

    def click_spot(self, name, settle=True):
        spot, canvas = self.spot(name)
        QTest.mouseClick(canvas, LEFT, pos=canvas.rect_of(spot).center())
        if settle:
            self.settle()

    def point_at(self, name):
        """What the tooltip then says."""
        spot, canvas = self.spot(name)
        point = canvas.rect_of(spot).center()
        QApplication.sendEvent(
            canvas, QHelpEvent(QEvent.Type.ToolTip, point, canvas.mapToGlobal(point))
        )
        said = QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
        QToolTip.hideText()
        wait_until(lambda: not QToolTip.isVisible())
        return said

    def choose_from_menu(self, widget, point, text):
        """Right-click there, and choose the entry that starts so."""
        widget.customContextMenuRequested.emit(point)
        (menu,) = self.controls(QMenu)
        action = next(each for each in menu.actions() if each.text().startswith(text))
        action.trigger()
        menu.close()
        if not self.controls(QDialog):
            self.activate()
        self.settle()

    def menu(self, text, entry=None):
        """`entry` chooses from a list that is filled when it opens."""
        actions = self.window.findChildren(QAction)
        action = next(each for each in actions if each.text().replace("&", "").startswith(text))
        if entry is not None:
            (listed,) = [
                each for each in self.window.findChildren(QMenu) if each.menuAction() is action
            ]
            listed.aboutToShow.emit()
            action = listed.actions()[entry]
        action.trigger()
        self.settle()

    def wait_for_text(self, text):
        wait_until(lambda: text in self.texts())

    def accept_file(self, path):
        wait_until(lambda: self.controls(QFileDialog))
        (dialog,) = self.controls(QFileDialog)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def answer_file_dialog(self, path, settle=True):
        self.accept_file(path)
        self.activate()
        if settle:
            self.settle()

    def export(self, path, *choices):
        self.press("Ctrl+E")
        for choice in choices:
            self.click(choice)
        self.click("Export…")
        self.answer_file_dialog(path)
        return read_csv(path)

    def answer(self, button):
        """Press a button that closes a dialog."""
        self.click(button)
        if self.window.isVisible() and not self.controls(QDialog):
            self.activate()

    def save_as(self, path):
        self.press("Ctrl+Shift+S")
        self.answer_file_dialog(path)

    def open(self, path):
        self.press("Ctrl+O")
        self.answer_file_dialog(path)

    def earlier_work(self):
        """Open the list, and give its rows."""
        self.menu("Earlier work")
        return self.earlier_rows()

    def earlier_rows(self):
        listed = self.find("Earlier work")
        items = map(listed.topLevelItem, range(listed.topLevelItemCount()))
        return [[item.text(column) for column in range(listed.columnCount())] for item in items]

    def use_model(self, name):
        self.menu("Choose a model")
        self.enter("Another model", name)
        self.activate()

    def play(self, tokens):
        self.enter("Length limit", tokens)
        speed = self.find("Speed")
        speed.setValue(speed.maximum())
        self.click("Play")
