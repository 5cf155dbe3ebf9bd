"""The main window: menus, themes and presenter mode around the panels."""

from bisect import bisect_left
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
)
from PySide6.QtWidgets import QMainWindow, QWidget

from smolviz.paths import RESOURCES
from smolviz.session.events import Callback, Change
from smolviz.session.preferences import ZOOMS, ThemeName
from smolviz.session.workbench import Workbench
from smolviz.ui.dialogs.about import About
from smolviz.ui.dialogs.models import ModelPicker
from smolviz.ui.dialogs.question import Question
from smolviz.ui.panels.panel import PanelContext, Redraws
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.basics import column, framed, scrolling
from smolviz.ui.window.bridge import Bridge
from smolviz.ui.window.commands import menus
from smolviz.ui.window.file_commands import FileCommands
from smolviz.ui.window.frame import Arrangement
from smolviz.ui.window.menus import Menus

# Presenter mode scales this much of the interface to the whole screen.
_PRESENTED_SIZE = 853, 480
_PRESENTED_LESSON_SIZE = 1120, 630
_TITLE_BAR = QSize(0, 40)


@shielded
class Window(QMainWindow):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self.preferences = preferences = bench.preferences
        self.presenting = False
        self.files = FileCommands(self)
        self._menus = Menus(self, menus(self), self.files.lists)
        self._redraws = Redraws(bench, self)
        self._bridge = Bridge(bench, self)
        self._windowed = QByteArray(preferences.geometry)
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "smolviz.svg")))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self._windowed):
            self.resize((self.screen().availableSize() - _TITLE_BAR).boundedTo(QSize(1440, 900)))
        bench.documents.ask = self._ask_before_leaving
        commands = Change.TEXT | Change.LOADING | Change.VIEW | Change.LESSON | Change.PLAYER
        self._endings = [
            bench.session.listen(commands, self._menus.refresh),
            bench.session.listen(Change.FILE, self._name_file),
            bench.session.listen(Change.LESSON, self._follow_lesson),
            bench.session.listen(Change.AHEAD, self._redraws.rehearse),
        ]
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._rebuild)
        self._name_file()
        self._rebuild()

    def _rebuild(self) -> None:
        """All state is in the session, so a new look simply means new panels."""
        name, zoom = self.preferences.theme, self.preferences.zoom
        if name == "system":
            dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
            name = "dark" if dark else "light"
        if self.presenting:
            screen = self.screen().size()
            width, height = _PRESENTED_SIZE if self._pared_down else _PRESENTED_LESSON_SIZE
            zoom *= min(screen.width() / width, screen.height() / height)
        theme = Theme(name, zoom)
        if old := self.takeCentralWidget():
            old.hide()
            old.deleteLater()
        self._redraws.end()
        QGuiApplication.setPalette(theme.palette())
        QGuiApplication.setFont(theme.face(14).font)
        self.setStyleSheet(theme.stylesheet())
        self.context = PanelContext(
            self.bench,
            theme,
            self._redraws,
            self._menus.actions,
            self.preferences,
            self._pared_down,
        )
        arrangement = Arrangement(self.context)
        self.setCentralWidget(page := scrolling(framed(column(theme, arrangement)), on_card=False))
        page.show()  # Qt would leave the window empty until its next turn.
        arrangement.setFocus()

    @property
    def _pared_down(self) -> bool:
        """A lesson needs its page and the controls that it speaks of, even when presented."""
        return self.presenting and not self.bench.lessons.lesson

    def _follow_lesson(self) -> None:
        if self._pared_down != self.context.presenting:
            self._rebuild()

    def _name_file(self) -> None:
        path = self.bench.documents.path
        edited = " (unsaved changes)" * self.bench.documents.current.edited
        self.setWindowTitle(f"{path.name}{edited} – smolviz" if path else "smolviz")
        if path:
            self.preferences.remember_file(path)
            self.bench.save_preferences()

    def _ask_before_leaving(self, reason: str, go_on: Callback) -> None:
        answers = {"Save as…": self.files.save_as, "Discard it": go_on}
        Question(self.context.theme, self, "This work would be lost", reason, answers).open()

    # Commands

    def set_theme(self, theme: ThemeName) -> None:
        self.preferences.theme = theme
        self.bench.save_preferences()
        self._rebuild()

    def zoom_by(self, steps: int) -> None:
        index = bisect_left(ZOOMS, self.preferences.zoom) + steps
        self.preferences.zoom = ZOOMS[min(max(index, 0), len(ZOOMS) - 1)]
        self.bench.save_preferences()
        self._rebuild()

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        self.menuBar().setVisible(not self.presenting)
        if self.presenting:
            self._windowed = self.saveGeometry()
        self._rebuild()
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def choose_model(self) -> None:
        ModelPicker(
            self.context, self, self.bench.session.models, self.bench.session.switch_model
        ).open()

    def show_about(self) -> None:
        About(self.context.theme, self).open()

    def focus_on(self, name: str) -> bool:
        shown = [each for each in self.findChildren(QWidget, name) if each.isVisible()]
        for control in shown:
            control.setFocus()
        return bool(shown)

    def find_token(self) -> None:
        if not self.focus_on("find"):
            self.bench.session.change_view(tab="next")
            self._redraws.flush()
            self.focus_on("find")

    # Events

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.presenting:
            self._menus.actions["present"].trigger()
        elif event.key() == Qt.Key.Key_Escape and (control := self.focusWidget()):
            control.clearFocus()
            self.bench.session.select(None)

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
        preferences, bench = self.preferences, self.bench
        preferences.geometry = bytes(
            (self._windowed if self.presenting else self.saveGeometry()).data()
        )
        self._redraws.end()
        self._bridge.close()
        bench.close()
