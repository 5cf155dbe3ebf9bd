"""A thread for the disk, so that neither the window nor the model waits for it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from smolviz.session.events import Mailbox

Result = TypeVar("Result")


class Background:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._pool = ThreadPoolExecutor(1, "disk")
        self._unfinished = 0

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    def run(
        self, job: Callable[[], Result], then: Callable[[Result], object] = lambda _: None
    ) -> None:
        """Jobs run in order. `then`, or the job's failure, arrives by mailbox."""

        def finish(future: Future[Result]) -> None:
            self._unfinished -= 1
            then(future.result())

        self._unfinished += 1
        self._pool.submit(job).add_done_callback(
            lambda future: self._mailbox.post(lambda: finish(future))
        )

    def close(self) -> None:
        """Wait for every write to finish."""
        self._pool.shutdown()
