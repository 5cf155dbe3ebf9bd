"""A job whose latest result something on screen is waiting for, or holds."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

from smolviz.errors import SmolvizError
from smolviz.model.progress import Progress
from smolviz.session.events import Callback
from smolviz.session.threads.worker import Channel, Worker

type Job = partial[Iterator[Any]]  # It yields results, progress, or None between passes.

_PAINTING = 0.02


def _question(job: Job | None) -> tuple[object, ...]:
    return (job.func, *job.args) if job else ()


def _paced(items: Iterator[object], at_once: bool) -> Iterator[object]:
    """A pass takes every core, so the job stands back while its question or answer is painted."""
    if not at_once:
        time.sleep(_PAINTING)
        yield None
    try:
        for item in items:
            yield item
            if at_once and item is not None and not isinstance(item, Progress):
                time.sleep(_PAINTING)
                yield None
    except SmolvizError as error:
        yield str(error)


class Inquiry[Result]:
    """Runs a job again only when it, or one of its arguments, has changed."""

    def __init__(self, worker: Worker, channel: Channel, on_news: Callback) -> None:
        self.result: Result | None = None
        self.problem = ""  # why there will be no result
        self.version = 0  # It rises with each change of those two.
        self.running = False
        self._asked: tuple[object, ...] = ()
        self._worker = worker
        self._channel: Channel = channel
        self._on_news = on_news

    def ask(self, job: Job | None, *, keep: bool = False, at_once: bool = False) -> None:
        """With `keep`, the same function's last result stays until the new one comes.

        `at_once` is for a question that changes nothing on screen until it is answered.
        """
        before, self._asked = self._asked, _question(job)
        if before == self._asked:
            return
        if not (keep and before[:1] == self._asked[:1]):
            self._hold(None)
        self.running = job is not None
        if job:
            self._worker.submit(self._channel, _paced(job(), at_once), self._receive, self._end)
        else:
            self._worker.cancel(self._channel)

    def take_over(self, other: Self, job: Job) -> bool:
        """Use another's result, if it has finished this very job."""
        if other.running or other._asked != _question(job):
            return False
        self._worker.cancel(self._channel)
        self._asked, self.running = other._asked, False
        self._hold(other.result, other.problem)
        return True

    def _hold(self, result: Result | None, problem: str = "") -> None:
        self.version += result is not self.result or problem != self.problem
        self.result, self.problem = result, problem

    def _receive(self, item: Any) -> None:
        if isinstance(item, str):
            self._hold(None, item)
        else:  # Progress means a long wait, during which the old result would mislead.
            self._hold(None if isinstance(item, Progress) else item)
        self._on_news()

    def _end(self) -> None:
        self.running = False
        self._on_news()
