"""Joins the session to Qt's event loop: its mail, and its failures."""

import math
import sys
from functools import partial
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from smolviz.errors import SmolvizError
from smolviz.failures import write_log
from smolviz.session.events import Callback
from smolviz.session.notices import CURRENT_TEXT
from smolviz.session.workbench import Workbench


class Bridge(QObject):
    """Delivers the mailbox's calls, and turns any exception into a notice."""

    _posted = Signal(object, float)

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._session = bench.session
        self._mailbox = bench.mailbox
        self._open = True
        self._outer_hook, sys.excepthook = sys.excepthook, self._report
        self._posted.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        bench.mailbox.connect(self._posted.emit)

    def close(self) -> None:
        self._open = False
        self._mailbox.connect(lambda _callback, _delay: None)
        sys.excepthook = self._outer_hook

    def _receive(self, callback: Callback, delay: float) -> None:
        if delay:
            QTimer.singleShot(math.ceil(delay * 1000), self, partial(self._receive, callback, 0))
        elif self._open:
            try:
                callback()
            except Exception as error:
                self._report(type(error), error, error.__traceback__)

    def _report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Anything raised in a slot ends here, so no action needs its own error handling."""
        subject, message = CURRENT_TEXT, str(error)
        if not isinstance(error, SmolvizError):
            log = write_log(error)
            self._outer_hook(kind, error, trace)
            subject = "unexpected"
            message = (
                f"Something went wrong ({kind.__name__}: {error}). Your work is still here. "
                f"Details are in {log}."
            )
        self._session.notices.show(subject, message)
