"""Running a job on the caller's own thread, with its progress on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from smolviz.model.progress import Progress


class Meter:
    """Progress on standard error: a bar at a terminal, and one line per activity in a log."""

    def __init__(self) -> None:
        self._activity = ""
        self._bar: Any = None

    def __call__(self, progress: Progress) -> None:
        if progress.activity != self._activity:
            self.close()
            if progress.total and sys.stderr:
                self._start(progress)
        if self._bar is not None:
            self._bar.total = progress.total
            self._bar.update(progress.done - self._bar.n)

    @property
    def is_showing(self) -> bool:
        return self._bar is not None

    def _start(self, progress: Progress) -> None:
        self._activity = progress.activity
        if sys.stderr.isatty():
            from tqdm import tqdm

            unit = {"bytes": "B", "tokens": " tokens", "": ""}[progress.unit]
            self._bar = tqdm(
                desc=progress.activity, unit=unit, unit_scale=True, leave=False, delay=0.3
            )
        elif progress.unit == "bytes":
            print(f"{progress.activity}…", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._activity, self._bar = "", None


def results[Item](job: Iterable[Progress | Item | None]) -> Iterator[Item]:
    """Run a job here, showing its progress and passing on everything else."""
    meter = Meter()
    try:
        for item in job:
            if isinstance(item, Progress):
                meter(item)
            elif item is not None:
                yield item
    finally:
        meter.close()
