"""Whole processes, watched from outside: launch time, memory and idle CPU."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.benchmarks.stopwatch import prose
from tests.screen import Screen

FROM_SOURCE = [sys.executable, "-m", "smolviz"]


@contextmanager
def _launched(command):
    with Screen() as screen, tempfile.TemporaryDirectory() as data:
        environment = os.environ | {"DISPLAY": screen.display, "SMOLVIZ_DATA_DIR": data}
        start = time.perf_counter()
        with subprocess.Popen(command, env=environment) as process:
            try:
                yield screen, process, start
            finally:
                process.terminate()


def _peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def launches(command):
    rows = []
    for _ in range(6):
        with _launched(command) as (screen, process, start):
            screen.wait_for(screen.shows_window, process)
            window = time.perf_counter() - start
            screen.wait_for(screen.shows_bars, process)
            rows.append((window, time.perf_counter() - start, _peak_bytes(process)))
    medians = map(statistics.median, zip(*rows[1:], strict=True))  # The first may build the graph.
    return dict(zip(("window", "bars", "memory"), medians, strict=True))


def measure():
    timings = launches(FROM_SOURCE)
    with _launched([*FROM_SOURCE, "--prompt", prose(8190)]) as (_, process, _):
        watched = psutil.Process(process.pid)
        while watched.cpu_percent(2) > 5:  # It reads the text, and then scores it.
            pass
        time.sleep(2)
        return timings | {"full memory": _peak_bytes(process), "idle": watched.cpu_percent(5)}
