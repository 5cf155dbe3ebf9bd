"""The loop: read some text, find the gradient, move the weights, and again."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from smolviz.errors import SmolvizError
from smolviz.sampling.prediction import Floats, Ids
from smolviz.training.adam import Adam, rate_at
from smolviz.training.learner import Learner
from smolviz.training.options import LONG_EVERY, LONG_WINDOW, WINDOW, WINDOWS
from smolviz.training.texts import book, hold_out
from smolviz.training.weights import loss_of

_MEASURED_WINDOWS = 32
_LARGEST_GRADIENT = 1e6

_helper = ThreadPoolExecutor(1, "gradient")


class Diverged(SmolvizError):
    """The numbers have grown past what can be worked with."""


class Point(NamedTuple):
    """How well the model does at one checkpoint. Losses are in nats."""

    step: int
    tokens: int
    seconds: float
    loss: float
    held_out_loss: float
    old_text_loss: float | None = None  # on a book that the toy had learned, when starting from it


@dataclass
class State:
    """All that one step hands on to the next."""

    weights: Floats
    adam: Adam
    step: int = 0
    tokens: int = 0
    seconds: float = 0


def is_checkpoint(step: int) -> bool:
    """They are closest at first, when the most happens."""
    spacings = {40: 10, 100: 20, 300: 50, 1000: 100, 5000: 250, 20_000: 1000}
    return step % next((every for until, every in spacings.items() if step <= until), 5000) == 0


class Trainer:
    """Takes one model through one text."""

    def __init__(self, learner: Learner, text: str, state: State | None = None) -> None:
        self._network, self._recipe = learner.network, learner.recipe
        texts = [*hold_out(text), *[book()] * (learner.recipe.start == "toy")]
        self._ids, *others = map(learner.encode, texts)
        if min(map(len, [self._ids, *others])) < 2:
            raise SmolvizError(
                "The text repeats itself so much that it has too few tokens to learn from."
            )
        self._measured = [_evenly(each) for each in (self._ids, *others)]
        self.state = state or State(learner.first_weights(), Adam.fresh(self._network.size))
        # Once it has freed a block this large, glibc stops handing each step's arrays back to the
        # system, which would cost a third of the time.
        np.empty(30_000_000, np.uint8)

    def take_step(self) -> None:
        state, start = self.state, time.perf_counter()
        windows = self._windows(state.step + 1)
        gradient = np.add(
            *_in_halves(lambda half: self._network.gradient(state.weights, half, 0.5), windows)
        )
        if not float(np.abs(gradient).max()) < _LARGEST_GRADIENT:
            raise Diverged(f"The numbers blew up at step {state.step + 1:,}, so training stopped.")
        state.step += 1
        state.adam.update(
            state.weights, gradient, state.step, rate_at(state.step, self._recipe.learning_rate)
        )
        state.tokens += windows[:, 1:].size
        state.seconds += time.perf_counter() - start

    def measure(self) -> Point:
        """Always on the same windows, so that only the model changes between checkpoints."""
        state, start = self.state, time.perf_counter()
        loss, held_out, *old = (
            loss_of(
                np.concatenate(
                    _in_halves(lambda half: self._network.true_chances(state.weights, half), each)
                )
            )
            for each in self._measured
        )
        if not math.isfinite(loss + held_out + sum(old)):
            raise Diverged(f"The numbers blew up by step {state.step:,}, so training stopped.")
        state.seconds += time.perf_counter() - start
        return Point(state.step, state.tokens, state.seconds, loss, held_out, *old)

    def _windows(self, step: int) -> Ids:
        """They follow from the seed and the step alone, so a pause changes nothing."""
        length = LONG_WINDOW if step % LONG_EVERY == 0 else WINDOW
        every = sliding_window_view(self._ids, min(length + 1, len(self._ids)))
        starts = np.random.default_rng([self._recipe.seed, step]).integers(
            len(every), size=WINDOWS * WINDOW // length
        )
        return np.asarray(every[starts])


def _evenly(ids: Ids) -> Ids:
    """An even number of windows, from the start of a text to its end."""
    every = sliding_window_view(ids, min(WINDOW + 1, len(ids)))
    count = min(_MEASURED_WINDOWS, 2 * math.ceil(len(ids) / WINDOW / 2))
    return np.asarray(every[np.linspace(0, len(every) - 1, count).astype(int)])


def _in_halves(work: Callable[[Ids], Floats], windows: Ids) -> tuple[Floats, Floats]:
    """On two threads, however many cores there are, so that the sums are always the same."""

    def quietly(half: Ids) -> Floats:
        with np.errstate(all="ignore"):  # A run that diverges overflows, and its results say so.
            return work(half)

    second = _helper.submit(quietly, windows[len(windows) // 2 :])
    return quietly(windows[: len(windows) // 2]), second.result()
