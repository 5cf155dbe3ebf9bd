"""Writing a failure to the log, and showing one that left no window to show it in."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from smolviz import __version__
from smolviz.errors import SmolvizError
from smolviz.files import open_private
from smolviz.paths import data_dir

_MOST_LOG_BYTES = 1_000_000
_TITLE = "smolviz cannot start"


def write_log(error: BaseException) -> Path:
    log = data_dir() / "smolviz.log"
    with suppress(OSError):
        log.parent.mkdir(0o700, parents=True, exist_ok=True)
        mode = "w" if log.exists() and log.stat().st_size > _MOST_LOG_BYTES else "a"
        with open(log, mode, encoding="utf-8", errors="replace", opener=open_private) as file:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), "smolviz", __version__, file=file)
            traceback.print_exception(error, file=file)
    return log


def announce_failed_launch(error: BaseException) -> None:
    """A frozen program that was started from an icon has nowhere to print."""
    if getattr(sys, "frozen", False):
        cause = error if isinstance(error, SmolvizError) else f"{type(error).__name__}: {error}"
        message = f"{cause}\n\nDetails are in {write_log(error)}"
        with suppress(OSError, ValueError):
            _show(message)


# Qt may be what failed, so each system shows the message in its own way.
if sys.platform == "win32":

    def _show(message: str) -> None:
        error_icon, in_front = 0x10, 0x10000
        if not ctypes.windll.kernel32.GetConsoleCP():  # It is 0 for a program with no console.
            ctypes.windll.user32.MessageBoxW(None, message, _TITLE, error_icon | in_front)

else:

    def _show(message: str) -> None:
        if os.isatty(2):
            return
        alert = "on run argv\ndisplay alert (item 1 of argv) message (item 2 of argv)\nend run"
        commands = [
            ["osascript", "-e", alert, _TITLE, message],
            ["zenity", "--error", "--no-markup", f"--title={_TITLE}", f"--text={message}"],
            ["kdialog", "--title", _TITLE, "--error", message],
            ["xmessage", "-center", f"{_TITLE}\n\n{message}"],
        ]
        # PyInstaller points this at our own libraries, which would break another program.
        libraries = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH_ORIG", "")}
        if command := next((each for each in commands if shutil.which(each[0])), None):
            subprocess.run(command, env=os.environ | libraries, capture_output=True, check=False)
