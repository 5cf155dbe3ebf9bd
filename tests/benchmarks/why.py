"""The Why tab's sweeps, each in turn with its peer."""

import statistics
from functools import partial

from tests.benchmarks import peers
from tests.benchmarks.stopwatch import Stalls, prose, rest, until_painted

LENGTHS = 5, 50


def _ask(driver, length):
    """The texts differ in their second token, so a swap can reuse next to nothing for that."""
    session, why = driver.session, driver.bench.why
    while True:
        driver.tab("Next token")
        driver.paste(prose(length))
        first, second, *rest = session.history.context
        session.change_view(tab="why", other=session.vocabulary.text([first, 4649, *rest]))
        driver.settle()
        if len(why.context) == length and "swap" in why.questions and second != 4649:
            return


def measure(driver, with_peers):
    """By kind and length: our seconds, the longest stall, and the peer's seconds. Then Step's."""
    why, session, found = driver.bench.why, driver.session, {}
    for length in LENGTHS:
        _ask(driver, length)
        for kind in ("words", "removal", "swap"):
            tries = []
            for _ in range(3 if length < 10 else 1):
                with Stalls() as stalls:
                    ours = until_painted(
                        driver, partial(why.start, kind), lambda: not why.sweeps.running
                    )
                theirs = peers.sweep(kind, length) if with_peers and kind != "words" else 0
                tries.append((ours, stalls.longest, theirs))
            found[kind, length] = tuple(map(statistics.median, zip(*tries, strict=True)))
    why.start("removal")
    driver.session.change_view(tab="next")
    steps = []
    for _ in range(12):
        rest(0.25)
        steps.append(until_painted(driver, driver.bench.player.step, lambda: session.next.cached))
    why.sweeps.cancel_all()
    driver.settle()
    return found, statistics.median(steps)
