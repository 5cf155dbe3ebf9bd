"""The program as it is started, watched from outside."""

import os
import subprocess
import sys

import pytest

from tests.expected import FIXTURES
from tests.screen import Screen

# Shiboken puts a finder in sys.meta_path while it loads. This holds any other thread's import
# just short of the last finder until that one is taken out, which happens rarely by itself.
UNLUCKY_START = """
import sys, threading, time
from importlib.machinery import PathFinder
from smolviz.cli import main

class Finder:
    def find_spec(self, name, path, target=None):
        return None

class Finders(list):
    def __iter__(self):
        for finder in super().__iter__():
            if finder is before_last and threading.current_thread().name == "loader":
                while len(self) > usual:
                    time.sleep(0.001)
            yield finder

    def remove(self, finder):
        time.sleep(0.5)
        assert threading.active_count() == 1  # Its walk of sys.modules must be alone too.
        super().remove(finder)

sys.meta_path = Finders(sys.meta_path)
sys.meta_path.insert(sys.meta_path.index(PathFinder), before_last := Finder())
usual = len(sys.meta_path)
main([])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads a virtual X screen.")
def test_the_model_loads_however_its_imports_fall_among_qts(smollm2):
    with Screen() as screen:
        environment = os.environ | {"DISPLAY": screen.display, "QT_QPA_PLATFORM": "xcb"}
        with subprocess.Popen([sys.executable, "-c", UNLUCKY_START], env=environment) as process:
            try:
                screen.wait_for(screen.shows_bars, process, 60)
            finally:
                process.kill()


OPENED_BY_MACOS = """
import sys
import smolviz.ui
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
from smolviz.cli import main
from smolviz.ui.window.window import Window

def show(window):
    app, event = QApplication.instance(), QFileOpenEvent(QUrl.fromLocalFile(sys.argv[1]))
    QTimer.singleShot(0, lambda: app.sendEvent(app, event))
    window.windowTitleChanged.connect(lambda title: (print(ascii(title), flush=True), app.exit(0)))

Window.show = show
main(["--model", "toy"])
"""


def test_a_file_that_comes_as_an_event_is_opened():
    command = [sys.executable, "-c", OPENED_BY_MACOS, FIXTURES / "version-1-toy.smolviz"]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    assert b"version-1-toy.smolviz" in subprocess.check_output(command, env=environment, timeout=60)
