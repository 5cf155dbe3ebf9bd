"""Timing the window from an input event to the finished paint."""

import random
import time

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, Qt, QTimer

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.source import find
from smolviz.model.text.tokenizer import Tokenizer

_WAIT = QEventLoop.ProcessEventsFlag.WaitForMoreEvents


def rest(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def until_painted(driver, action, ready=lambda: True):
    alarm = QTimer(interval=500)  # For conditions that no event announces.
    alarm.start()
    start = time.perf_counter()
    action()
    while not ready() or driver.window.context.redraws.pending:
        QCoreApplication.processEvents(_WAIT)
    for _ in range(2):  # A layout can ask for a paint, and a scene for an update.
        QCoreApplication.sendPostedEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
    return time.perf_counter() - start


class Stalls:
    """The longest time for which the GUI thread could not answer."""

    def __enter__(self):
        self.longest, self._last = 0, time.perf_counter()
        self._timer = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        return self

    def _tick(self):
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now

    def __exit__(self, *_):
        self._tick()
        self._timer.stop()


def percentile(times, share):
    return float(np.quantile(times, share))


def prose(tokens):
    """Text of this many tokens, from a fresh part of Python's own manual on every call."""
    from pydoc_data.topics import topics

    tokenizer = Tokenizer(find(DEFAULT_MODEL).folder / "tokenizer.json")
    words = " ".join(topics.values()).split()
    start = random.randrange(len(words) - 2 * tokens)
    return tokenizer.text(tokenizer.encode(" ".join(words[start : start + 2 * tokens]))[:tokens])
