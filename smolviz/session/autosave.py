"""Work that comes back after a quit or a crash. Each window locks a file of its own.

The file is a journal: a whole session on its first line, then a line for each second's additions.
"""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, read_bytes
from smolviz.paths import data_dir
from smolviz.sampling.settings import Settings
from smolviz.session import saved
from smolviz.session.tree import Place, Prompt, Step
from smolviz.session.work import Work

if TYPE_CHECKING:
    from filelock import BaseFileLock

SUFFIX = ".autosave"


def _folder() -> Path:
    return data_dir() / "autosave"


def journals() -> list[tuple[float, Path]]:
    """Every autosave and the time of its last change, newest first."""
    try:
        found = [(path.stat().st_mtime, path) for path in _folder().glob(f"*{SUFFIX}")]
    except OSError:
        return []
    return sorted(found, reverse=True)


class Journal:
    def __init__(self, path: Path | None = None) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}{SUFFIX}"
        self.path = path or _folder() / name
        self._lock: BaseFileLock | None = None
        self._written: dict[Place, int] = {}  # with the number of scores that a prompt had
        self._spare_bytes = 0

    def claim(self) -> bool:
        """Take the file for this window, unless another window has it."""
        from filelock import FileLock

        if self._lock is None:
            lock = FileLock(self.path.with_suffix(".lock"), blocking=False, thread_local=False)
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                lock.acquire()
            except TimeoutError:
                return False
            self._lock = lock
        return True

    def release(self, *, discard: bool = False) -> None:
        if self._lock is not None:
            if discard:
                self.path.unlink(missing_ok=True)
            self._lock.release()
            self._lock = None
            if discard:
                self.path.with_suffix(".lock").unlink(missing_ok=True)

    def read(self) -> tuple[Work, Settings]:
        data = read_bytes(self.path, 3 * saved.MOST_BYTES, "an autosave is never that large")
        # A crash can leave the last line unfinished.
        return saved.decode(data.split(b"\n")[:-1] or [data], self.path.name)

    def write(self, snapshot: saved.Snapshot) -> None:
        state = {
            place: len(place.verdicts) if isinstance(place, Prompt) else 0
            for place in snapshot.places
        }
        written, self._written = self._written, {}  # After a failure, all is written anew.
        lost_steps = any(isinstance(place, Step) for place in written.keys() - state.keys())
        try:
            self.claim()
            if lost_steps or not written or self._spare_bytes < 0 or not self.path.exists():
                with atomic_write(self.path) as file:
                    self._spare_bytes = 1_000_000 + file.write(saved.encode(snapshot))
            else:
                new = {place for place, count in state.items() if written.get(place) != count}
                with self.path.open("ab") as file:
                    self._spare_bytes -= file.write(saved.encode(snapshot, only=new))
                    file.flush()
                    os.fsync(file.fileno())
        except (OSError, SmolvizError) as error:
            cause = error.__cause__ or error
            raise SmolvizError(
                f"Your work cannot be autosaved in {self.path.parent} "
                f"({getattr(cause, 'strerror', cause)}). Use File > Save to keep it elsewhere."
            ) from error
        self._written = state
