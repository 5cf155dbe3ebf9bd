"""A table as CSV, in a file, on standard output, or in another stream."""

import csv
import io
import os
import re
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal, TextIO

from smolviz.analysis.table import Table
from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, check_writable, explaining_write

Separators = Literal["comma", "semicolon"]  # With semicolons, numbers have a decimal comma.

_FORMULA_SIGNS = (*"=+-@\t\r", *"＝＋－＠")


def write_table(table: Table, stream: TextIO, separators: Separators = "comma") -> None:
    def spelled(cell: object) -> object:
        if isinstance(cell, str):  # A spreadsheet must not run it as a formula.
            return f"'{cell}" if cell.startswith(_FORMULA_SIGNS) else cell
        has_comma = separators == "semicolon" and isinstance(cell, float)
        return str(cell).replace(".", ",") if has_comma else cell

    writer = csv.writer(stream, delimiter="," if separators == "comma" else ";")
    writer.writerow(table.columns)
    for row in table.stream():
        writer.writerow(map(spelled, row))


def save_table(table: Table, path: Path, separators: Separators = "comma") -> None:
    with atomic_write(path) as file:
        # Excel needs the byte-order mark to read UTF-8.
        stream = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
        write_table(table, stream, separators)
        stream.detach()


def check_destination(destination: str | None, source: Path | None) -> None:
    """Say so before the work is done, not after."""
    if destination in (None, "-"):
        if sys.stdout is None:
            raise SmolvizError("Standard output is closed. Use --csv FILE to write a file.")
        return
    path = Path(destination)
    with explaining_write(path):
        if not path.absolute().parent.is_dir() or path.is_dir():
            raise SmolvizError(f"Cannot write {path}: it must be a file in a folder that exists.")
        if _is_stream(path):
            return
        if source and path.exists() and path.samefile(source):
            raise SmolvizError(f"Cannot write {path}: it is the file being read.")
    check_writable(path)


def send_table(table: Table, destination: str) -> None:
    path = Path(destination)
    if destination == "-" or _is_open_as(path, 1):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        write_table(table, sys.stdout)
    elif _is_stream(path):
        with (
            explaining_write(path),
            path.open("a", encoding="utf-8", errors="backslashreplace", newline="") as stream,
        ):
            write_table(table, stream)
    else:
        save_table(table, path)


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a file that the shell opened for us. None may be replaced."""
    with suppress(OSError):
        is_descriptor = re.fullmatch(r"/(dev|proc/\d+)/fd", os.path.realpath(path.parent))
        is_regular = stat.S_ISREG(path.stat().st_mode)
        return not is_regular or bool(is_descriptor) or _is_open_as(path, 1) or _is_open_as(path, 2)
    return False


def _is_open_as(path: Path, descriptor: int) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
