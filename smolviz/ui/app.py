"""Starts Qt, shows the window, and ends cleanly."""

import os
import signal
import socket
import sys
import threading
from pathlib import Path

from PySide6.QtCore import (
    QEvent,
    QMessageLogContext,
    QSocketNotifier,
    QtMsgType,
    Signal,
    qInstallMessageHandler,
)
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from smolviz.errors import SmolvizError
from smolviz.failures import announce_failed_launch
from smolviz.session.workbench import Workbench
from smolviz.ui.shield import shielded


def _explain_failure_to_start(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
    """Qt aborts when it cannot reach the display, which would look like a crash."""
    if kind == QtMsgType.QtFatalMsg:
        error = SmolvizError(
            "The window cannot open: the display cannot be reached, or a system library "
            "is missing. smolviz sample works without a window."
        )
        print(f"smolviz: {error}", file=sys.stderr, flush=True)
        error.add_note(text)
        announce_failed_launch(error)
        os._exit(1)
    print(text, file=sys.stderr)


@shielded
class Application(QApplication):
    """On macOS, a file that is double-clicked comes as an event, and not as an argument."""

    opened = Signal(str)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.opened.emit(event.file())
        return super().event(event)


def run(bench: Workbench) -> int:
    qInstallMessageHandler(_explain_failure_to_start)
    app = Application(["smolviz"])
    qInstallMessageHandler(None)
    app.setStyle("Fusion")
    app.setDesktopFileName("smolviz")
    from smolviz.ui.window.window import Window

    window = Window(bench)
    window.show()
    app.opened.connect(lambda name: bench.open(Path(name)))

    # Python handles a signal only while it runs, so the signal must wake the event loop.
    listener, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    notifier = QSocketNotifier(listener.fileno(), QSocketNotifier.Type.Read, app)
    notifier.activated.connect(lambda: app.exit(0))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)

    status = app.exec()
    if window.is_open:  # A signal ended it, and there is nobody to ask.
        for reason in bench.at_risk():
            print(f"smolviz: {reason}", file=sys.stderr, flush=True)
            status = 1
        window.close_regardless()
    if threading.active_count() > 1:
        # The work is saved. A download or a pass is still going, and Python cannot stop it.
        os._exit(status)
    return status
