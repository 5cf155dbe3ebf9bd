"""Noticing that a model's file was rewritten, without reading it."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class FileStamp(NamedTuple):
    """What the system says of a file, which changes whenever it is written."""

    size: int
    inode: int
    modified_ns: int
    changed_ns: int  # Set by the system at every write. Copying tools restore only the other.


type FileStamps = dict[str, FileStamp | None]  # by path; None for a file that is not there


def stamps_of(paths: Iterable[Path]) -> FileStamps:
    return {str(path): _stamp(path) for path in paths}


def have_changed(stamps: FileStamps) -> bool:
    return stamps != stamps_of(map(Path, stamps))


def were_overwritten(stamps: FileStamps) -> bool:
    """Whether any was changed in place. Only that reaches a program which has it mapped."""
    pairs = zip(stamps.values(), stamps_of(map(Path, stamps)).values(), strict=True)
    return any(old and new and old != new and old.inode == new.inode for old, new in pairs)


def _stamp(path: Path) -> FileStamp | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        changed = _change_time(path, status)
        return FileStamp(status.st_size, status.st_ino, status.st_mtime_ns, changed)
    except OSError:
        return None


if sys.platform == "win32":

    def _change_time(path: Path, status: os.stat_result) -> int:
        """On Windows, st_ctime is the time of creation."""
        import ctypes
        import msvcrt

        basic_info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO, whose fourth field is ChangeTime
        with path.open("rb") as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            ctypes.windll.kernel32.GetFileInformationByHandleEx(handle, 0, basic_info, 40)
        return int(basic_info[3]) * 100 - 11_644_473_600 * 10**9  # It counts 100 ns from 1601.

else:

    def _change_time(path: Path, status: os.stat_result) -> int:
        return status.st_ctime_ns
