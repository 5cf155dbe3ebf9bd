"""An autosave: work that comes back after a quit or a crash. Each window locks its own.

The file has one JSON object per line. New steps are appended, so a second's writing is small. A
line that is out of date is overwritten with spaces, so text that was edited away does not stay.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, leftovers
from smolviz.paths import data_dir
from smolviz.session.history.experiment import Experiment
from smolviz.session.history.tree import Step
from smolviz.session.saving.contents import Snapshot
from smolviz.session.saving.format import schema
from smolviz.session.saving.format.reader import AUTOSAVE_SUFFIX
from smolviz.session.saving.format.writer import Writer, subtrees

if TYPE_CHECKING:
    from filelock import BaseFileLock

_STEPS_PER_LINE = 100
_LONGEST_SUMMARY = 32_768
_SPARE_BYTES = 200_000


def autosave_folder() -> Path:
    return data_dir() / "autosave"


def journals() -> list[Journal]:
    """Every autosave, newest first."""
    found = []
    with suppress(OSError):
        for path in autosave_folder().glob(f"*{AUTOSAVE_SUFFIX}"):
            with suppress(OSError):  # Another window may be deleting it.
                found.append((path.stat().st_mtime_ns, path))
    return [Journal(path) for _, path in sorted(found, reverse=True)]


@dataclass
class _Written:
    """What the file holds."""

    lasting: set[object] = field(default_factory=set)  # Losing one of these takes a new file.
    run_lengths: dict[tuple[Experiment, int], int] = field(default_factory=dict)
    spans: dict[object, tuple[int, int]] = field(default_factory=dict)  # of the erasable lines
    ending: bytes = b""
    size: int = 0
    erased: int = 0


class Journal:
    """One autosave file and its lock."""

    def __init__(self, path: Path | None = None) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}{AUTOSAVE_SUFFIX}"
        self.path = path or autosave_folder() / name
        self._lock: BaseFileLock | None = None
        self._written = _Written()

    # Whose it is

    def claim(self) -> bool:
        """Take the file for this window, unless another window has it."""
        from filelock import FileLock

        if self._lock is None:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path.with_suffix(".lock"), blocking=False, thread_local=False)
            try:
                lock.acquire()
            except TimeoutError:
                return False
            self._lock = lock
            for path in leftovers(self.path):
                path.unlink(missing_ok=True)
        return True

    def release(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    @contextmanager
    def borrowed(self) -> Iterator[bool]:
        """Claim it for a moment. False means that a window has it."""
        try:
            yield self.claim()
        finally:
            self.release()

    def delete(self) -> None:
        if self._lock is not None:
            self.path.unlink(missing_ok=True)
            self.release()
            with suppress(OSError):
                self.path.with_suffix(".lock").unlink()

    # Reading

    def summary(self) -> schema.Summary | None:
        """From the last line alone. There is none in format 1, or after some crashes."""
        with (
            suppress(OSError, IndexError, ValueError, RecursionError),
            self.path.open("rb") as file,
        ):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_SUMMARY))
            last = file.read().rstrip().splitlines()[-1]
            return msgspec.json.decode(last, type=schema.Session).summary
        return None

    def bookmark(self) -> schema.Summary | None:
        """Its summary, if that is all that it holds and names the file that has the work."""
        summary = self.summary()
        is_alone = summary and summary.file and self._size() == len(_summary_line(summary))
        return summary if is_alone else None

    def _size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else -1

    # Writing

    def write(self, snapshot: Snapshot, summary: schema.Summary, *, last: bool = False) -> None:
        """The `last` write also takes out the erased lines, if they are a tenth of the file."""
        written, self._written = self._written, _Written()  # After a failure, all is written anew.
        lasting = _lasting(snapshot)
        spare = written.size // 10 if last else _SPARE_BYTES + written.size // 2
        with self._writing():
            if (
                written.lasting <= lasting
                and written.erased <= spare
                and written.size == self._size()
            ):
                with self.path.open("r+b") as file:
                    _update(file, written, snapshot, summary)
            else:
                with atomic_write(self.path, private=True) as file:
                    _update(file, written := _Written(), snapshot, summary)
        written.lasting = lasting
        self._written = written

    def write_bookmark(self, summary: schema.Summary) -> None:
        self._written = _Written()
        with self._writing(), atomic_write(self.path, private=True) as file:
            file.write(_summary_line(summary))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            if not self.claim():  # Another window took it up while this one had let go.
                self.path = Journal().path
                self.claim()
            yield
            # The newest is resumed, and the system's own stamps are too coarse to tell which.
            os.utime(self.path, ns=(time.time_ns(),) * 2)
        except (OSError, SmolvizError) as error:
            cause = error.__cause__ or error
            raise SmolvizError(
                f"Your work cannot be autosaved in {self.path.parent} "
                f"({getattr(cause, 'strerror', None) or cause})."
            ) from error


def _summary_line(summary: schema.Summary) -> bytes:
    session = schema.Session(schema.FORMAT, schema.VERSION, summary=summary)
    return msgspec.json.encode(session) + b"\n"


def _lasting(snapshot: Snapshot) -> set[object]:
    found: set[object] = {each.revision for each in snapshot.models.values() if each.revision}
    for page in snapshot.pages.values():
        found.update(page.experiments, (each for each in page.nodes if isinstance(each, Step)))
    return found


def _update(file: BinaryIO, written: _Written, snapshot: Snapshot, summary: schema.Summary) -> None:
    """Append what is new, and only once that is safe, erase what it replaces."""
    stale, start = dict(written.spans), file.seek(written.size)

    def append(key: object, line: bytes) -> None:
        if key is not None:
            written.spans[key] = written.size, len(line)
        written.size += file.write(line)

    if snapshot.lesson and not start:
        append(None, Writer(snapshot).lesson().line())
    for number, page in snapshot.pages.items():
        for prompt, steps in subtrees(page).items():
            if not stale.pop(key := (prompt, snapshot.scored[prompt]), None):
                append(key, Writer(snapshot).prompt(number, prompt).line())
            new = [step for step in steps if step not in written.lasting]
            for first in range(0, len(new), _STEPS_PER_LINE):
                some = new[first : first + _STEPS_PER_LINE]
                append(None, Writer(snapshot).steps(prompt, some).line())
        for experiment, states in page.experiments.items():
            version = experiment, snapshot.scored[experiment.start.prompt]
            if not stale.pop(version, None):
                append(version, Writer(snapshot).experiment(number, experiment).line())
            for index, state in enumerate(states):
                if (first := written.run_lengths.get((experiment, index), 0)) < state.length:
                    append(None, Writer(snapshot).run(experiment, index, first, state).line())
                    written.run_lengths[experiment, index] = state.length
    ending = Writer(snapshot).state().line() + _summary_line(summary)
    if (written.size, ending) == (start, written.ending):
        stale.pop("ending")
    else:
        append("ending", ending)
        written.ending = ending
    file.flush()
    os.fsync(file.fileno())
    for old, (offset, length) in stale.items():
        file.seek(offset)
        written.erased += file.write(b" " * (length - 1))
        if old != "ending":
            del written.spans[old]
