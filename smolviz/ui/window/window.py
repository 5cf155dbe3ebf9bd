"""The main window."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
)
from PySide6.QtWidgets import QLabel, QMainWindow, QMenu

from smolviz.paths import RESOURCES
from smolviz.session.events import Callback, Change
from smolviz.session.workbench import Workbench
from smolviz.ui.context import Filling, PanelContext, Redraws
from smolviz.ui.dialogs.glossary import offer_terms
from smolviz.ui.dialogs.question import Question
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.accessibility import serve_screen_readers
from smolviz.ui.widgets.layouts import column, framed, scrolling
from smolviz.ui.window.bridge import Bridge
from smolviz.ui.window.commands import Commands
from smolviz.ui.window.display import Display
from smolviz.ui.window.file_commands import FileCommands
from smolviz.ui.window.frame import Frame
from smolviz.ui.window.menus import Menus


@shielded
class Window(QMainWindow):
    """Joins a workbench to its menus and its frame."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        serve_screen_readers()
        self.bench = bench
        filling, redraws = Filling(self), Redraws(bench, self)
        self.display = Display(self, bench, filling)
        self.context = PanelContext(bench, redraws, filling, self.display.theme())
        self.files = FileCommands(self.context, self)
        commands = Commands(self.context, self, self.display, self.files)
        self._menus = Menus(self, commands.menus(), self.files.lists)
        self.context.actions = self._menus.actions
        self._bridge = Bridge(bench, self)
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "smolviz.svg")))
        self.setAcceptDrops(True)
        bench.documents.ask = self._ask_before_leaving
        enabling = (
            Change.TEXT
            | Change.LOADING
            | Change.VIEW
            | Change.LESSON
            | Change.PLAYER
            | Change.TRAIN
        )
        self._endings = [
            bench.session.listen(enabling, self._menus.refresh),
            bench.session.listen(Change.FILE, self._name_file),
            bench.session.listen(Change.LESSON, self._follow_lesson),
        ]
        filling.changed.connect(self._menus.refresh)
        self.display.restyled.connect(self._rebuild)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._rebuild)
        self._name_file()
        self._rebuild()

    def _rebuild(self) -> None:
        """All state is in the session, so a new theme simply means new panels."""
        context = self.context
        if old := self.takeCentralWidget():
            old.hide()
            old.deleteLater()
        context.redraws.end()
        self.bench.session.notices.clear_refusals()
        context.theme = theme = self.display.theme()
        context.presenting, context.filling.target = self.display.pared_down, None
        QGuiApplication.setPalette(theme.palette())
        QGuiApplication.setFont(theme.face(14).font)
        self.setStyleSheet(theme.stylesheet())
        self._menus.refresh()
        frame = Frame(context)
        self.setCentralWidget(page := scrolling(framed(column(theme, frame)), on_card=False))
        page.show()  # Qt would leave the window empty until its next turn.
        frame.setFocus()

    def _follow_lesson(self) -> None:
        if self.display.pared_down != self.context.presenting:
            self._rebuild()

    def _name_file(self) -> None:
        path = self.bench.documents.path
        edited = " (unsaved changes)" * self.bench.documents.current.edited
        lesson = self.bench.lessons.lesson
        names = [f"{path.name}{edited}"] if path else []
        self.setWindowTitle(" – ".join([*names, *([lesson.title] if lesson else []), "smolviz"]))
        if path:
            self.bench.preferences.remember_file(path)
            self.bench.save_preferences()

    def _ask_before_leaving(self, reason: str, go_on: Callback) -> None:
        answers = {"Save as…": self.files.save_as, "Discard it": go_on}
        Question(self.context.theme, self, "This work would be lost", reason, answers).open()

    # Events

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.bench.walk.stage:
            self.bench.walk.end()
        elif event.key() == Qt.Key.Key_Escape and self.context.filling.on:
            self.context.filling.stop()
        elif event.key() == Qt.Key.Key_Escape and self.display.presenting:
            self._menus.actions["present"].trigger()
        elif event.key() == Qt.Key.Key_Escape and (control := self.focusWidget()):
            control.clearFocus()
            self.bench.session.select(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Any label or control explains the terms in it."""
        if child := self.childAt(event.pos()):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            said = child.text() if isinstance(child, QLabel) else child.accessibleName()
            offer_terms(menu, self.context.theme, self, said)
            menu.addAction(self._menus.actions["glossary"])
            menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in [url for url in event.mimeData().urls() if url.isLocalFile()][:1]:
            self.bench.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.is_open and (reasons := self.bench.at_risk()):
            event.ignore()
            answers = {"Save as…": self.files.save_as, "Quit anyway": self.close_regardless}
            if reasons == self.bench.exports.unwritten():
                del answers["Save as…"]
            title, text = "Not everything is written", "\n\n".join(reasons)
            Question(self.context.theme, self, title, text, answers).open()
        elif self.is_open:
            self.hide()
            self._shut_down()

    @property
    def is_open(self) -> bool:
        return bool(self._endings)

    def close_regardless(self) -> None:
        self._shut_down()
        self.close()

    def _shut_down(self) -> None:
        while self._endings:
            self._endings.pop()()
        QGuiApplication.styleHints().colorSchemeChanged.disconnect(self._rebuild)
        self.bench.preferences.geometry = self.display.geometry()
        self.context.redraws.end()
        self._bridge.close()
        self.bench.close()
