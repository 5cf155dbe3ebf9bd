"""The one thread that runs models."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

from smolviz.model.progress import Progress
from smolviz.session.threads.mailbox import Mailbox

# Most urgent first. A job yields after each pass, so an urgent one waits for one pass at most.
Channel = Literal[
    "next",
    "selected",
    "detail",
    "diagram",
    "why",
    "whole",
    "why whole",
    "why other",
    "why part",
    "one step",
    "previews",
    "compare",
    "both",
    "word",
    "question",
    "freeing",
    "play",
    "ahead",
    "coming",
    "timing",
    "sweep",
    "words",
    "swap",
    "removal",
    "answers",
    "whole text",
    "runs",
    "continuations",
    "hover",
    "export",
    "scoring",
    "replies",
]
_BETWEEN_BATCHES = 0.2  # Painting more often only takes cores away from the model.


def batched[Item](items: Iterator[Item | None]) -> Iterator[list[Item] | None]:
    """Hand over a stream a few times a second. An item waits until the one after it is made."""
    batch: list[Item] = []
    due = time.monotonic() + _BETWEEN_BATCHES
    for item in items:
        if item is not None and batch and time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + _BETWEEN_BATCHES
        else:
            yield None
        if item is not None:
            batch.append(item)
    yield batch or None


def without_progress[Item](items: Iterator[Progress | Item]) -> Iterator[Item | None]:
    return (None if isinstance(item, Progress) else item for item in items)


@dataclass(eq=False)
class _Job:
    items: Iterator[Any]
    on_item: Callable[[Any], object]
    on_end: Callable[[], object]
    finished: bool = False


class Worker:
    """Advances the most urgent job by one pass, over and over."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._jobs: dict[Channel, _Job] = {}
        self._news = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit[Item](
        self,
        channel: Channel,
        items: Iterator[Item | None],
        on_item: Callable[[Item], object] = lambda _: None,
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        """Replace the channel's job. Its results arrive by mailbox, unless it is replaced too."""
        with self._news:
            self._jobs[channel] = _Job(items, on_item, on_end)
            self._news.notify()

    def cancel(self, channel: Channel) -> None:
        with self._news:
            self._jobs.pop(channel, None)

    def close(self, patience: float) -> None:
        with self._news:
            self._closing = True
            self._jobs.clear()
            self._news.notify()
        self._thread.join(patience)

    def _run(self) -> None:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._closing or self._most_urgent())
                if self._closing:
                    return
            self._advance()

    def _most_urgent(self) -> tuple[Channel, _Job] | None:
        for channel in get_args(Channel):
            job = self._jobs.get(channel)
            if job and not job.finished:
                return channel, job
        return None

    def _advance(self) -> None:
        if not (urgent := self._most_urgent()):
            return
        channel, job = urgent
        try:
            item = next(job.items)
        except Exception as error:
            job.finished = True
            failure = None if isinstance(error, StopIteration) else error
            self._mailbox.post(partial(self._end, channel, job, failure))
        else:
            if item is not None:
                self._mailbox.post(partial(self._hand_over, channel, job, item))

    def _hand_over(self, channel: Channel, job: _Job, item: object) -> None:
        if self._jobs.get(channel) is job:
            job.on_item(item)

    def _end(self, channel: Channel, job: _Job, failure: Exception | None) -> None:
        if self._jobs.get(channel) is job:
            self.cancel(channel)
            job.on_end()
            if failure:
                raise failure
