"""Reading and writing the user's files."""

import errno
import glob
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from smolviz.errors import SmolvizError

type Stamp = tuple[int, int]

_SHARING_VIOLATION = 32
_PATIENCE_SECONDS = 1


def stamp_of(path: Path) -> Stamp | None:
    """A file's size and time of change, by which another writer is noticed."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def read_bytes(path: Path, limit: int, why: str) -> bytes:
    """The whole file. `why` ends the refusal of one that is longer than `limit`."""
    try:
        size = path.stat().st_size
        if size <= limit:
            with path.open("rb") as file:
                data = file.read(size + 1 if size else limit + 1)  # A pipe reports no size.
            size = len(data)
    except OSError as error:
        raise SmolvizError(f"Cannot read {path}: {error.strerror}.") from error
    if size > limit:
        raise SmolvizError(f"{path.name} is too large: it has {size:,} bytes, and {why}.")
    return data


def check_version(name: str, kind: object, wanted: str, version: object, newest: int) -> None:
    if kind != wanted:
        raise SmolvizError(
            f'{name} is not a {wanted.replace("-", " ")}: its format is not "{wanted}".'
        )
    if not isinstance(version, int) or version < 1:
        raise SmolvizError(f"{name} has no usable version number. The first version is 1.")
    if version > newest:
        raise SmolvizError(
            f"{name} was made by a newer smolviz: it has format version {version}, and this one "
            f"reads up to {newest}. Update smolviz to open it."
        )


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write a file so that it is either whole or as it was before."""
    with _replacement(path, private) as (file, partial, target):
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _require_closed(target)
        partial.replace(target)


def check_writable(path: Path) -> None:
    """Refuse now what `atomic_write` would refuse once the work is done."""
    with _replacement(path, private=True) as (_, _, target):
        _require_closed(target)


def leftovers(path: Path) -> list[Path]:
    """What a writer of this file left behind when it was killed."""
    return list(path.parent.glob(f".{glob.escape(path.name[:40])}-*.part"))


def open_private(path: str, flags: int) -> int:
    """An `opener` for a file that only its owner may read."""
    return os.open(path, flags, 0o600)


def is_in_use(error: OSError) -> bool:
    """Whether Windows refused because the file is open elsewhere."""
    return getattr(error, "winerror", None) == _SHARING_VIOLATION


@contextmanager
def explaining_write(path: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has seen enough.
        raise
    except OSError as error:
        if is_in_use(error):
            raise SmolvizError(
                f"Cannot write {path}: another program has it open. "
                "Close it there, or choose another name."
            ) from error
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise SmolvizError(
            f"Cannot write {path}: {error.strerror}. "
            f"Choose another place{', or make room there' * is_full}."
        ) from error


def _require_closed(path: Path) -> None:
    """Windows cannot replace an open file. A virus scanner soon lets go, and Excel does not."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while sys.platform == "win32" and path.exists():
        try:
            path.rename(path)  # This says why it fails. Replacing says only that access is denied.
            return
        except OSError as error:
            if not is_in_use(error):
                return
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


@contextmanager
def _replacement(path: Path, private: bool) -> Iterator[tuple[BinaryIO, Path, Path]]:
    """A new file beside the old. Renaming needs no right to the old, so that is checked here."""
    with explaining_write(path):
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:40]}-{os.urandom(4).hex()}.part")
        try:
            old = path.stat()
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):
            raise SmolvizError(f"Cannot write {path}: it is a folder or a device, not a file.")
        try:
            with open(partial, "xb", opener=open_private if private else None) as file:
                # Some drives give every file one owner, so the new file says who we are there.
                if old and old.st_uid != os.fstat(file.fileno()).st_uid:
                    raise PermissionError(errno.EACCES, "it belongs to another user")
                if old and not (old.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
                    raise PermissionError(errno.EACCES, "it is read-only")
                if old and not private:
                    shutil.copymode(target, partial)
                yield file, partial, target
        finally:
            with suppress(OSError):
                partial.unlink()
