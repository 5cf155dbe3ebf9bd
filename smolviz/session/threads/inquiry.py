"""A job whose latest result something on screen is waiting for, or holds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, TypeVar

from smolviz.errors import SmolvizError
from smolviz.model.progress import Progress
from smolviz.session.events import Callback
from smolviz.session.threads.worker import Channel, Worker

Result = TypeVar("Result")


def _with_problem(items: Iterator[object]) -> Iterator[object]:
    try:
        yield from items
    except SmolvizError as error:
        yield str(error)


class Inquiry(Generic[Result]):
    """Runs a job again only when it, or one of its arguments, has changed."""

    def __init__(self, worker: Worker, channel: Channel, on_news: Callback) -> None:
        self.result: Result | None = None
        self.problem = ""  # why there will be no result
        self.running = False
        self.arguments: tuple[object, ...] = ()
        self._job: object = None
        self._worker = worker
        self._channel: Channel = channel
        self._on_news = on_news

    def ask(
        self, job: "partial[Iterator[Result | Progress | None]] | None", *, keep: bool = False
    ) -> None:
        """With `keep`, the same job's last result stays until the new one comes."""
        function: Callable[..., object] | None = job.func if job else None
        arguments = job.args if job else ()
        if function is self._job and arguments == self.arguments:
            return
        if not (keep and function is self._job):
            self.result, self.problem = None, ""
        self._job, self.arguments, self.running = function, arguments, job is not None
        if job:
            self._worker.submit(self._channel, _with_problem(job()), self._receive, self._end)
        else:
            self._worker.cancel(self._channel)

    def _receive(self, item: "Result | Progress | str | object") -> None:
        self.problem = item if isinstance(item, str) else ""
        # Progress means a long wait, during which the old result would mislead.
        self.result = None if isinstance(item, str | Progress) else item  # type: ignore[assignment]
        self._on_news()

    def _end(self) -> None:
        self.running = False
        self._on_news()
