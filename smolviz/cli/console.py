"""What the subcommands share: the model, the prompt, progress and output."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from smolviz.analysis.predictor import Predictor
from smolviz.errors import SmolvizError
from smolviz.model.load import load
from smolviz.model.progress import Progress
from smolviz.model.text.vocabulary import label_of
from smolviz.session.history.tree import ModelRecord, Prompt

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr)


class Meter:
    """Progress on standard error: a bar at a terminal, and one line per activity in a log."""

    def __init__(self) -> None:
        self._activity = ""
        self._bar: Any = None

    def __call__(self, progress: Progress) -> None:
        if progress.activity != self._activity:
            self.close()
            if progress.total:
                self._start(progress)
        if self._bar is not None:
            self._bar.total = progress.total
            self._bar.update(progress.done - self._bar.n)

    def _start(self, progress: Progress) -> None:
        self._activity = progress.activity
        if sys.stderr.isatty():
            from tqdm import tqdm

            unit = {"bytes": "B", "tokens": " tokens", "": ""}[progress.unit]
            self._bar = tqdm(
                desc=progress.activity, unit=unit, unit_scale=True, leave=False, delay=0.3
            )
        elif progress.unit == "bytes":
            say(f"{progress.activity}…")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._activity, self._bar = "", None


def results(job: Iterable[Progress | Item | None]) -> Iterator[Item]:
    """Run a job here, showing its progress and passing on everything else."""
    meter = Meter()
    try:
        for item in job:
            if isinstance(item, Progress):
                meter(item)
            elif item is not None:
                meter.close()
                yield item
    finally:
        meter.close()


def finish(job: Iterable[Progress | None]) -> None:
    list(results(job))


def prepare(arguments: Namespace) -> tuple[Predictor, Prompt]:
    meter = Meter()
    try:
        model = load(arguments.model, meter)
    finally:
        meter.close()
    chat = arguments.chat
    if chat and not model.chat:
        raise SmolvizError(f"{model.title} has no chat template. Leave out --chat.")
    tokens, hint = model.encode(arguments.prompt, chat)
    if model.engine.approximate:
        say(f"{model.name} has reduced precision, so its numbers are approximate.")
    if hint:
        say(hint)
    return Predictor(model), Prompt(ModelRecord.of(model), arguments.prompt, chat, tokens)


def print_columns(rows: Sequence[Sequence[str]], left: Sequence[int]) -> None:
    """Numbers to the right, and the `left` columns to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if index in left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())


def printable(text: str) -> str:
    """A model must not be able to send a terminal its control codes."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda code: label_of(code[0].encode()), text)
