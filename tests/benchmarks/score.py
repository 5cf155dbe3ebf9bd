"""Scoring a text, in turn with transformers; and the memory that a long file takes."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import smolviz
from tests.benchmarks import peers
from tests.benchmarks.stopwatch import Stalls, prose, until_painted

LENGTHS = 200, 2000
FILE_SIZES = 100_000, 1_000_000  # characters, scored by the toy
_PEAK = """
import sys, smolviz
smolviz.load("toy").score(prompt_file=sys.argv[1], csv=sys.argv[2])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def _seconds(model, text):
    start = time.perf_counter()
    assert model.score(text).totals.tokens
    return time.perf_counter() - start


def _peak_memory(size):
    from pydoc_data.topics import topics

    text = " ".join(topics.values())
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "long.txt")).write_text((text * (size // len(text) + 1))[:size])
        command = [sys.executable, "-c", _PEAK, file, Path(folder, "out.csv")]
        return 1024 * int(subprocess.run(command, capture_output=True, check=True).stdout)


def _in_the_window(driver, length):
    driver.tab("Next token")
    driver.paste(prose(length))
    compared = driver.bench.whole_text.compared
    turn = partial(driver.session.change_view, tab="compare", compare_page="text")
    with Stalls() as stalls:
        took = until_painted(driver, turn, lambda: compared.result and compared.result.is_whole)
    driver.settle()
    return took, stalls.longest


def measure(driver, with_peers):
    """By length: the API's seconds, the peer's, the window's for two models and its stall."""
    model, found = smolviz.load(), {}
    driver.bench.compare.round_the_first("Q8_0")
    driver.settle()
    for length in LENGTHS:
        tries = [
            (_seconds(model, prose(length)), peers.score(length) if with_peers else 0)
            for _ in range(3)
        ]
        medians = map(statistics.median, zip(*tries, strict=True))
        found[length] = *medians, *_in_the_window(driver, length)
    return found, [_peak_memory(size) for size in FILE_SIZES]
