"""The headline timings, through the real window."""

import itertools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from smolviz.session.events import Change
from smolviz.session.features.player import FLAT_OUT, SPEEDS
from tests.benchmarks.peer_timings import CONTEXTS, RUN_STEPS, RUNS, median_seconds
from tests.benchmarks.stopwatch import percentile, prose, rest, until_painted
from tests.made_up import wide_model


def read_weights_once():
    """The time in which all cores read as many bytes as the weights take, over and over."""
    cores = psutil.cpu_count(logical=False)
    parts = np.array_split(np.ones(134_515_008, np.float32), cores)
    with ThreadPoolExecutor(cores) as pool:
        return median_seconds(lambda: list(pool.map(np.max, parts)), 50)


def steps(driver):
    times = []
    for _ in range(40):
        rest(0.25)
        press = lambda: QTest.keyClick(driver.window, Qt.Key.Key_Right)  # noqa: E731
        times.append(until_painted(driver, press, lambda: driver.session.next.cached))
    driver.press("Ctrl+0")
    return percentile(times, 0.5)


def control_moves(
    driver, names=("Temperature dial", "Top-k", "Top-p", "Min-p", "Repetition penalty")
):
    """The 95th percentile of the slowest control. Each is left switched on for the next."""
    slowest = 0
    for name in names:
        control, times = driver.find(name), []
        control.setValue(control.maximum() // (8 if name == "Min-p" else 2))
        for key in ([Qt.Key.Key_Up] * 10 + [Qt.Key.Key_Down] * 10) * 3:
            rest(0.016)
            times.append(until_painted(driver, lambda: QTest.keyClick(control, key)))  # noqa: B023
        slowest = max(slowest, percentile(times, 0.95))
    driver.session.change_settings(temperature=0.8, top_k=0, top_p=1, min_p=0, repetition_penalty=1)
    return slowest


def dial(driver):
    driver.click("Step", 3)
    timings = {"controls": control_moves(driver)}
    driver.enter("Bars", 50)
    timings["controls, 50 bars"] = control_moves(driver)
    driver.enter("Length limit", 5000)

    def keep_playing():
        if not driver.bench.player.playing:
            driver.bench.mailbox.post(driver.bench.player.toggle)

    stop = driver.session.listen(Change.PLAYER, keep_playing)
    driver.bench.player.toggle()
    for name, speed in (("3 tokens a second", 3), ("30 a second", 30), ("flat out", FLAT_OUT)):
        driver.find("Speed").setValue(SPEEDS.index(speed))
        timings[f"controls, 50 bars, playing {name}"] = control_moves(driver)
    stop()
    driver.bench.player.pause()
    driver.enter("Bars", 10)
    driver.press("Ctrl+N")
    return timings


def flat_out(driver, length, count=100, tries=3):
    """Seconds per token, from the press of Play, at the best of some tries."""
    session, player, times = driver.session, driver.bench.player, []
    driver.paste(prose(length))
    driver.enter("Length limit", count)
    driver.find("Speed").setValue(driver.find("Speed").maximum())
    for seed in itertools.count():
        driver.enter("Seed", seed)
        seconds = until_painted(driver, player.toggle, lambda: not player.playing)
        if len(session.history.steps) == count:
            times.append(seconds / (count - 3))  # Three were ready before the press.
        driver.press("Ctrl+0")
        if len(times) == tries:
            return min(times)


def runs(driver):
    """Tokens a second, from one try with a new seed."""
    driver.press("Ctrl+N")
    driver.click("New")
    driver.tab("Runs")
    driver.enter("Runs each", RUNS)
    driver.enter("Tokens per run", RUN_STEPS)
    driver.enter("Temperatures", 0.8, confirm=False)
    made = driver.bench.runs
    seconds = until_painted(
        driver, lambda: driver.click("Run", settle=False), lambda: not made.running
    )
    driver.tab("Next token")
    return sum(len(run.picks) for run in made.shown.runs) / seconds


def keystrokes(driver):
    driver.paste(prose(2000))
    editor, times = driver.find("Prompt"), []
    for letter in " and then the unexpected happened":
        rest(0.2)
        type_it = lambda: QTest.keyClicks(editor, letter)  # noqa: B023, E731
        times.append(until_painted(driver, type_it, lambda: driver.session.next.cached))
    driver.settle()
    driver.bench.inside.time_cache()
    driver.settle()
    return {
        "keystroke": percentile(times, 0.5),
        "pass at 2000": driver.bench.inside.timing.with_cache,
    }


def passes_alone(driver):
    """The floor under the window's figures: ONNX Runtime with no sampling or painting."""
    driver.settle()
    engine, tokens = driver.session.model.engine.blank(), tuple(range(100, 105))

    def time_rows(rows):
        step, lengths = engine.fork(tokens, rows, RUN_STEPS), itertools.count(1)

        def next_pass():
            length = next(lengths)
            step([tokens + (row,) * length for row in range(rows)])

        return median_seconds(next_pass, RUN_STEPS)

    return {"pass": time_rows(1), "batch pass": time_rows(RUNS)}


def play_beside_the_limit(driver):
    """Memory is shared with other machines, so its speed is taken just before each play."""
    pairs = [(read_weights_once(), flat_out(driver, CONTEXTS[0], tries=1)) for _ in range(5)]
    return {
        "read weights": percentile([limit for limit, _ in pairs], 0.5),
        "share of the limit": percentile([limit / token for limit, token in pairs], 0.5),
    }


def measure(driver):
    timings = {"step": steps(driver)} | dial(driver) | passes_alone(driver)
    timings |= play_beside_the_limit(driver)
    timings |= {f"token {length}": flat_out(driver, length) for length in CONTEXTS}
    timings |= keystrokes(driver)
    driver.press("Ctrl+N")
    with tempfile.TemporaryDirectory() as folder:
        driver.use_model(wide_model(Path(folder), vocabulary=150_000))
        driver.click("Step", 3)
        timings["controls, 150,000 tokens"] = control_moves(driver)
    return timings
