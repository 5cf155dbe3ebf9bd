"""Reading and writing the user's files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from smolviz.errors import SmolvizError

Stamp = tuple[int, int]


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


def read_text(path: Path, limit: int, why: str) -> str:
    """A text file as any editor saves it, with plain line ends."""
    from charset_normalizer import from_bytes

    # Left to try every encoding, it misreads short Windows text. Odd text is still text.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(read_bytes(path, limit, why), cp_isolation=encodings, threshold=100).best()
    if match is None or "\0" in str(match):
        raise SmolvizError(f"{path.name} is not a text file. Save it as plain text in UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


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
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write a file so that it is either whole or as it was before."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise SmolvizError(f"Cannot write {path}: it is a folder or a device, not a file.")
    partial = target.with_name(f".smolviz-{os.urandom(4).hex()}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise SmolvizError(
            f"Cannot write {path}: {error.strerror}. Choose another place, or make room there."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
