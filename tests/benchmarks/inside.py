"""The Inside tab, at a short text and a long one."""

import statistics
import time
from functools import partial
from typing import get_args

import psutil

from smolviz.session.view import InsidePage
from tests.benchmarks.stopwatch import Stalls, percentile, prose, rest, until_painted

LENGTHS = 20, 2000


def _pass_seconds(engine, tokens):
    engine.forget(len(tokens) - 1)
    start = time.perf_counter()
    engine.logits(tokens)
    return time.perf_counter() - start


def _at_length(driver, length):
    session, inside, memory = driver.session, driver.bench.inside, psutil.Process().memory_info
    driver.tab("Next token")
    driver.paste(prose(length))
    before = memory().rss
    session.change_view(tab="inside", inside="layers", layer=0, head=0)
    driver.settle()

    def is_drawn():
        return inside.diagram.context == session.history.context

    def is_whole():
        return is_drawn() and set(inside.diagram.rows) <= set(inside.diagram.traces)

    passes, stepped, drawn, whole = [], [], [], []
    for token in range(500, 515):
        stepped.append(until_painted(driver, driver.bench.player.step, is_drawn))
        driver.settle()
        rest(0.7)
        # A forced token's diagram is not ready beforehand. Pointing at its bar gets its scores.
        driver.bench.lookahead.hover(token)
        driver.settle()
        start = time.perf_counter()
        drawn.append(until_painted(driver, partial(driver.bench.player.press, token), is_drawn))
        until_painted(driver, lambda: None, is_whole)
        whole.append(time.perf_counter() - start)
        driver.settle()
        passes.append(_pass_seconds(session.model.engine, session.history.context))
        rest(0.7)
    choices = {}
    for kind, count in {"Layer": 30, "Head": 9}.items():
        choices[kind] = []
        for index in range(30):
            choose = partial(driver.click_spot, f"{kind} {index % count + 1}", settle=False)
            choices[kind].append(until_painted(driver, choose))
            driver.settle()
    most, stall = memory().rss, 0
    for page in get_args(InsidePage):
        with Stalls() as stalls:
            session.change_view(inside=page)
            driver.settle()
        most, stall = max(most, memory().rss), max(stall, stalls.longest)
    one = statistics.median(passes)
    return {
        "A single-token pass": (one, None),
        "Step to the new token's diagram, painted": (statistics.median(stepped), one),
        "A forced token's diagram, painted": (statistics.median(drawn), one),
        "The same, with the other rows' dots and matrix": (statistics.median(whole), one),
        "Choosing a layer to painted, 95th percentile": (percentile(choices["Layer"], 0.95), None),
        "Choosing a head to painted, 95th percentile": (percentile(choices["Head"], 0.95), None),
        "Longest stall in opening every page": (stall, None),
    }, most - before


def measure(driver):
    """For each length: seconds by name, each perhaps with the pass to set it against; and bytes."""
    found = [_at_length(driver, length) for length in LENGTHS]
    driver.tab("Next token")
    return found
