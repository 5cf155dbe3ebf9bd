"""The theme, the zoom, presenter mode and the full screen."""

from bisect import bisect_left

from PySide6.QtCore import QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMainWindow

from smolviz.session.preferences import ZOOMS, ThemeName
from smolviz.session.workbench import Workbench
from smolviz.ui.context import Filling
from smolviz.ui.theme.theme import Theme

# Presenter mode scales this much of the interface to the whole screen.
_PRESENTED_SIZE = 900, 506
_PRESENTED_LESSON_SIZE = 1120, 630
_TITLE_BAR = QSize(0, 40)


class Display(QObject):
    """How a window appears. `restyled` says that its panels must be built again."""

    restyled = Signal()

    def __init__(self, window: QMainWindow, bench: Workbench, filling: Filling) -> None:
        super().__init__(window)
        self.presenting = False
        self._window = window
        self._bench = bench
        self._filling = filling
        self._windowed = QByteArray(bench.preferences.geometry)
        self._is_full = False
        if not window.restoreGeometry(self._windowed):
            window.resize(
                (window.screen().availableSize() - _TITLE_BAR).boundedTo(QSize(1440, 900))
            )
        filling.changed.connect(self._fit_screen)

    @property
    def pared_down(self) -> bool:
        """A lesson needs its page and the controls that it speaks of, even when presented."""
        return self.presenting and not self._bench.lessons.lesson

    def geometry(self) -> bytes:
        return bytes((self._windowed if self._is_full else self._window.saveGeometry()).data())

    def theme(self) -> Theme:
        name, zoom = self._bench.preferences.theme, self._bench.preferences.zoom
        if name == "system":
            dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
            name = "dark" if dark else "light"
        if self.presenting:
            screen = self._window.screen().size()
            width, height = _PRESENTED_SIZE if self.pared_down else _PRESENTED_LESSON_SIZE
            zoom *= min(screen.width() / width, screen.height() / height)
        return Theme(name, zoom)

    def set_theme(self, name: ThemeName) -> None:
        self._bench.preferences.theme = name
        self._restyle()

    def zoom_by(self, steps: int) -> None:
        preferences = self._bench.preferences
        index = bisect_left(ZOOMS, preferences.zoom) + steps
        preferences.zoom = ZOOMS[min(max(index, 0), len(ZOOMS) - 1)]
        self._restyle()

    def reset_panes(self) -> None:
        self._bench.preferences.panes = {}
        self._restyle()

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        self._restyle()
        self._fit_screen()

    def _restyle(self) -> None:
        self._bench.save_preferences()
        self.restyled.emit()

    def _fit_screen(self) -> None:
        window, is_full = self._window, self.presenting or self._filling.on
        if is_full != self._is_full:
            if is_full:
                self._windowed = window.saveGeometry()
            self._is_full, state = is_full, Qt.WindowState.WindowFullScreen
            window.menuBar().setVisible(not is_full)
            others = window.windowState() & ~state
            window.setWindowState(others | state if is_full else others)
