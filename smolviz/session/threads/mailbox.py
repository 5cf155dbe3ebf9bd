"""The only way in which another thread, or the clock, reaches the session."""

import threading
from collections.abc import Callable

from smolviz.session.events import Callback


class Mailbox:
    """Calls for the session's thread. They wait here until an event loop takes them on."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[tuple[Callback, float]] = []
        self._deliver: Callable[[Callback, float], None] | None = None

    def post(self, callback: Callback, delay: float = 0) -> None:
        with self._lock:
            if self._deliver:
                self._deliver(callback, delay)
            else:
                self._waiting.append((callback, delay))

    def connect(self, deliver: Callable[[Callback, float], None]) -> None:
        """`deliver` must queue the call, not make it."""
        with self._lock:
            self._deliver = deliver
            while self._waiting:
                deliver(*self._waiting.pop(0))


class Timer:
    """Calls back once on the session's thread, unless it is stopped or started again."""

    def __init__(self, mailbox: Mailbox, callback: Callback) -> None:
        self._mailbox = mailbox
        self._callback = callback
        self._ticket: object = None

    @property
    def running(self) -> bool:
        return self._ticket is not None

    def start(self, seconds: float) -> None:
        ticket = self._ticket = object()

        def ring() -> None:
            if self._ticket is ticket:
                self._ticket = None
                self._callback()

        self._mailbox.post(ring, max(0, seconds))

    def stop(self) -> None:
        self._ticket = None
