"""Training, through the window and the API, each in turn with its peer."""

import statistics
import tempfile
from pathlib import Path

import smolviz
from smolviz.paths import RESOURCES
from tests.benchmarks import peers
from tests.benchmarks.stopwatch import Stalls, percentile, rest, until_painted

_WORDS_AT = 300  # By this step, most of what it writes is words from the book.


def _in_the_window(driver, layers):
    train = driver.bench.train
    train.reset()
    train.change(layers=layers, steps=800)
    until_painted(driver, train.toggle, lambda: not train.busy)
    last = train.current.points[-1]
    return last.tokens / last.seconds


def _rates(driver, layers, with_peers):
    with tempfile.TemporaryDirectory() as folder:
        book, out = RESOURCES / "texts" / "alice.txt", Path(folder, "model")
        *_, last = rows = list(smolviz.train(book, out=out, steps=800, layers=layers))
        theirs = peers.training(out, [row["step"] for row in rows]) if with_peers else 0
    return _in_the_window(driver, layers), last["tokens"] / last["seconds"], theirs


def _default_run(driver):
    train, looks, slides = driver.bench.train, driver.bench.looks, []
    train.choose_built_in("Alice in Wonderland")
    driver.settle()
    train.change(layers=2)
    with Stalls() as stalls:
        words = until_painted(
            driver,
            train.toggle,
            lambda: any(each.point.step >= _WORDS_AT for each in looks.previews),
        )
        whole = words + until_painted(driver, lambda: None, lambda: not train.busy)
    train.toggle()
    while train.busy:
        slides.append(until_painted(driver, lambda: train.look_at(len(slides) % 10)))
        rest(0.05)
    return {
        f"Start to the words of step {_WORDS_AT}": words,
        "Start to the end of the default run": whole,
        "Longest stall in it": stalls.longest,
        "The slider to painted, while training, 95th percentile": percentile(slides, 0.95),
    }


def measure(driver, with_peers):
    """By layers: tokens a second in the window, the API and the peer. Then the default's times."""
    driver.tab("Train")
    rates = {}
    for layers in (2, 5):
        tries = [_rates(driver, layers, with_peers) for _ in range(3)]
        rates[layers] = tuple(map(statistics.median, zip(*tries, strict=True)))
    return rates, _default_run(driver)
