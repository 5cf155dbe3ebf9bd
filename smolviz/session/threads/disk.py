"""A thread for the disk, so that neither the window nor the model waits for it."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.session.notices import Notices
from smolviz.session.threads.mailbox import Mailbox


class _Job(NamedTuple):
    future: Future[Any]
    then: Callable[[Any], object]
    subject: str


class DiskThread:
    """Runs jobs in order, and delivers each result to the session's thread."""

    def __init__(self, mailbox: Mailbox, notices: Notices) -> None:
        self._mailbox = mailbox
        self._notices = notices
        self._pool = ThreadPoolExecutor(1, "disk")
        self._jobs: deque[_Job] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def run[Result](
        self,
        subject: str,
        job: Callable[[], Result],
        then: Callable[[Result], object] = lambda _: None,
    ) -> None:
        """Jobs run in order. `then` gets the result; a failure is a notice on the subject."""
        self._notices.clear(subject)
        future = self._pool.submit(job)
        self._jobs.append(_Job(future, then, subject))
        future.add_done_callback(lambda _: self._mailbox.post(self._deliver))

    def drain(self) -> list[str]:
        """Wait for every job, and any that they lead to. Returns what went wrong."""
        failures = []
        while self._jobs:
            wait([self._jobs[0].future])
            failures.append(self._deliver())
        return list(filter(None, failures))

    def close(self) -> None:
        self._pool.shutdown()

    def _deliver(self) -> str:
        if self._jobs and self._jobs[0].future.done():
            future, then, subject = self._jobs.popleft()
            try:
                then(future.result())
            except SmolvizError as error:
                self._notices.show(subject, str(error))
                return str(error)
        return ""
