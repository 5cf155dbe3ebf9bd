"""Every other feature, at a usual size and at ten times that."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSplitterHandle

import smolviz
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.sampling.settings import Settings
from smolviz.session.history.tree import transcript
from smolviz.ui.lessons.hand_in import Reporter
from smolviz.ui.panels.figures import whole_view
from tests.benchmarks.launch import FROM_SOURCE
from tests.benchmarks.stopwatch import Stalls, percentile, prose, rest, until_painted


class Timer:
    def __init__(self, driver):
        self.driver = driver
        self.rows = {}  # for each feature: its seconds and its longest stall, at each size

    def time(self, name, action, ready=None):
        bench = self.driver.bench
        self.driver.settle()
        with Stalls() as stalls:
            seconds = until_painted(self.driver, action, ready or (lambda: not bench.disk.busy))
        self.rows.setdefault(name, []).append((seconds, stalls.longest))


def _texts(timer, tokens):
    driver = timer.driver
    session, text = driver.session, prose(tokens)
    timer.time(
        "Paste 200 tokens, to bars",
        lambda: driver.paste(text, settle=False),
        lambda: session.next.cached,
    )
    prompt = session.history.prompt
    driver.tab("Surprise")

    def score_again():
        prompt.scores.clear()
        session.go_to(prompt)

    timer.time("Score them", score_again, lambda: len(prompt.scores) == len(prompt.tokens) - 1)
    driver.tab("Next token")


def _teaching(timer, folder):
    driver = timer.driver
    window, lessons = driver.window, driver.bench.lessons
    timer.time("Start the course", window.context.actions["lesson"].trigger)
    timer.time("Turn its page", lessons.go_on, lambda: driver.session.next.cached)
    save = partial(whole_view(window.context, window).save, folder / "figure.png")
    timer.time("Save the whole tab as a figure", save)
    report = partial(Reporter, window.context, window, folder / "report.pdf")
    timer.time("Make a PDF report of two pages", report, (folder / "report.pdf").exists)
    driver.activate()
    driver.click("Leave")


def _grow_tree(driver, count):
    """Branches of 1,000 steps. They share one prediction, which makes them quick to draw."""
    driver.press("Ctrl+N")
    history, prediction = driver.session.history, driver.session.next.cached.prediction
    for seed in range(count // 1000):
        history.go_to(history.prompt)
        distribution = Distribution(prediction, (), Settings(seed=seed))
        driver.session.grow(draw(distribution) for _ in range(1000))
    driver.settle()
    rest(2)


def _trees(timer, folder, count):
    driver, documents = timer.driver, timer.driver.bench.documents
    exports = driver.bench.exports
    _grow_tree(driver, count)
    runs = [transcript(end) for end in driver.session.history.tree.ends()]
    timer.time("Save 1,000 steps", lambda: documents.save(folder / "t.smolviz", replace=True))
    for layout in ("tokens", "candidates"):
        timer.time(
            f"Export them as {layout}",
            lambda layout=layout: exports.write(
                exports.table_of(layout, runs), folder / "t.csv", "comma"
            ),
        )
    driver.press("Ctrl+N")
    timer.time("Open them", lambda: documents.open(folder / "t.smolviz"))
    driver.settle()
    frames = []
    for name in ("History", "Tokens") * 30:
        bar = driver.find(name).verticalScrollBar()
        frames.append(
            until_painted(driver, lambda bar=bar: bar.setValue(bar.value() - bar.pageStep()))
        )
    timer.rows.setdefault("Scroll a page of them", []).append(
        (percentile(frames, 0.95), max(frames))
    )
    timer.time("Show their branches", lambda: driver.click("Branches", settle=False))
    driver.click("Steps")
    start = time.perf_counter()
    words = *FROM_SOURCE, "export", folder / "t.smolviz", "--csv", "-"
    subprocess.run(list(map(str, words)), capture_output=True, check=True)
    timer.rows.setdefault("`export` them", []).append((time.perf_counter() - start, 0))
    driver.click("Step")
    timer.time("Put them under Earlier work", documents.new)
    timer.time("List Earlier work", driver.window.files.list_earlier)
    driver.answer("Close")


def _command_seconds(command, tokens, *options):
    while True:
        words = *FROM_SOURCE, command, *options, "--csv", "-", "--", prose(tokens)
        start = time.perf_counter()
        done = subprocess.run(list(map(str, words)), capture_output=True, check=True)
        if b"Stopped" not in done.stderr:  # An end token would cut the work short.
            return time.perf_counter() - start


def _commands(timer, scale):
    for name, words in {
        "`sample`, 20 steps": ["sample", 20, "--steps", 20 * scale],
        "`picks`, 100,000 draws": ["picks", 20, "--count", 100_000 * scale],
        "`layers`, 200 tokens": ["layers", 200 * scale],
        "`why`, by words, 20 tokens": ["why", 20 * scale, "--token", " the"],
        "`attention`, one head, 200 tokens": ["attention", 200 * scale, "--layer", 9, "--head", 1],
    }.items():
        timer.rows.setdefault(name, []).append((_command_seconds(*words), 0))


def _calls(timer, model, scale):
    for name, call, tokens, options in (
        ("`model.sample`, 20 steps, to rows", model.sample, 20, {"steps": 20 * scale}),
        ("`model.picks`, 100,000 draws", model.picks, 20, {"count": 100_000 * scale}),
        ("`model.why`, by words, 20 tokens", model.why, 20 * scale, {"token": " the"}),
        ("`model.layers`, 200 tokens", model.layers, 200 * scale, {}),
        (
            "`model.attention`, the same, to rows",
            model.attention,
            200 * scale,
            {"layer": 9, "head": 1},
        ),
    ):
        rows = []
        while len(rows) < tokens * ("steps" in options) + options.get("steps", 1):  # It may end.
            text, start = prose(tokens), time.perf_counter()
            rows = list(call(text, **options))
        timer.rows.setdefault(name, []).append((time.perf_counter() - start, 0))


def _frame(timer):
    driver = timer.driver
    for name in ("Runs", "Surprise", "Next token"):
        driver.tab(name)
    for tab in ("surprise", "next"):
        timer.time(f"Go back to the tab `{tab}`", partial(driver.session.change_view, tab=tab))
    (handle,) = [each for each in driver.controls(QSplitterHandle) if each.x() > 1000]
    timer.time("Move History's divider", lambda: handle.moveSplitter(handle.x() - 20))
    timer.time("Fill the screen", driver.window.context.filling.toggle)
    driver.window.context.filling.stop()
    driver.activate()


def measure(driver):
    timer, session = Timer(driver), driver.session
    driver.use_model(DEFAULT_MODEL)
    model = smolviz.load()
    with tempfile.TemporaryDirectory() as folder:
        for scale in (1, 10):
            _texts(timer, 200 * scale)
            _trees(timer, Path(folder), 1000 * scale)
            driver.press("Ctrl+N")
            _commands(timer, scale)
            _calls(timer, model, scale)
        _teaching(timer, Path(folder))
    _frame(timer)
    for name in ("toy", DEFAULT_MODEL):
        timer.time(
            f"Switch to {'the toy' if name == 'toy' else 'SmolLM2-135M'}",
            lambda name=name: session.switch_model(name),
            lambda name=name: session.model.name == name and session.next.cached,
        )
    return timer.rows
