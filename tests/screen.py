"""A virtual X screen whose pixels can be read, for watching smolviz from outside."""

import atexit
import os
import subprocess
import tempfile
import time
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

_THEMES = Path(__file__).parents[1] / "resources" / "themes.toml"
_BAR_COLOUR = int(tomllib.loads(_THEMES.read_text("utf-8"))["light"]["accent"][1:], 16)


class Watcher:
    """What can be told from `pixels`, on any system."""

    def shows_bars(self):
        """Whether the left chart of a 1440x900 window has a bar of some length."""
        return np.count_nonzero(self.pixels[300:400, 400:700] & 0xFFFFFF == _BAR_COLOUR) > 500

    def wait_for(self, condition, process=None, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            status = process and process.poll()
            assert status is None, f"smolviz ended early with status {status}"
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.003)


class Screen(Watcher):
    def __init__(self, width=1440, height=900, until_unused=False):
        self._folder = tempfile.TemporaryDirectory()
        reader, writer = os.pipe()
        options = ["-displayfd", str(writer), "-fbdir", self._folder.name]
        options.append("-terminate" if until_unused else "-noreset")
        self._server = subprocess.Popen(
            ["Xvfb", *options, "-nolisten", "tcp", "-screen", "0", f"{width}x{height}x24"],
            pass_fds=[writer],
            stderr=subprocess.DEVNULL,
        )
        os.close(writer)
        with os.fdopen(reader) as announcement:
            self.display = f":{announcement.readline().strip()}"
        self.environment = {"DISPLAY": self.display}
        file = Path(self._folder.name, "Xvfb_screen0")
        header = file.stat().st_size - 4 * width * height
        self.pixels = np.memmap(file, np.uint32, "r", header, (height, width))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.terminate()
        self._server.wait()
        self._folder.cleanup()

    def follow(self, process):
        """Nothing else is on this screen."""

    def shows_window(self):
        return bool(self.pixels[450, 720] & 0xFFFFFF)

    def keys(self, *keys):
        """Real key presses. With no window manager they go to the window under the pointer."""
        command = ["xdotool", "mousemove", "640", "80", "click", "1", "key", "--delay", "60", *keys]
        subprocess.run(command, env=os.environ | {"DISPLAY": self.display}, check=True)


@cache
def lasting_screen():
    """For a window in this process. Qt would end it if the screen went first, so that waits."""
    screen = Screen(1920, 1080, until_unused=True)
    screen._server.returncode = 0  # Nobody will wait for it.
    atexit.register(screen._folder.cleanup)
    return screen
