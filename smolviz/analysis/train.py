"""A whole training, and two ways of looking at one of its checkpoints."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from logging import Logger
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smolviz.analysis.meter import Meter
from smolviz.analysis.table import Table
from smolviz.errors import SmolvizError
from smolviz.model.progress import Progress
from smolviz.model.text.vocabulary import printable
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.sampling.prediction import Floats, Prediction
from smolviz.sampling.settings import Settings
from smolviz.text import quoted_end
from smolviz.training.diagnosis import diagnose
from smolviz.training.folder import check_folder, save_model
from smolviz.training.learner import Learner
from smolviz.training.merges import Merge, learn_merges
from smolviz.training.options import WINDOW, Recipe
from smolviz.training.texts import hold_out, read_text
from smolviz.training.trainer import Diverged, Point, Trainer, is_checkpoint
from smolviz.training.weights import loss_of

_CONTINUED = 40
_CANDIDATES = 8
_FIRST_RATE, _LEAST_KEPT = 0.1, 0.8
# A few of the matrices, by the end of their names, each with what to call it.
_SHOWN = {
    "embed_tokens": "embedding table",
    "0.self_attn.v_proj": "layer 1, value",
    "0.self_attn.o_proj": "layer 1, output",
    "0.mlp.up_proj": "layer 1, up",
    "0.mlp.down_proj": "layer 1, down",
}


class Preview(NamedTuple):
    """What one checkpoint makes of a prompt."""

    continuation: str
    candidates: list[tuple[str, float]]


class Nudge(NamedTuple):
    """One weight, and what a step does to it."""

    matrix: str
    place: tuple[int, ...]
    before: float
    gradient: float
    after: float


class OneStep(NamedTuple):
    """Plain gradient descent on one sentence."""

    labels: list[str]
    before: list[float]  # the chance of each token from the second on
    after: list[float]
    losses: tuple[float, float]
    rate: float
    nudges: list[Nudge]
    weights: int


def train(trainer: Trainer, steps: int) -> Iterator[Point | None]:
    """It yields after every step, with the losses at each checkpoint and at the end."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # BLAS's own threads would fight ours, and change the sums.
        if not trainer.state.step:
            yield trainer.measure()
        while trainer.state.step < steps:
            trainer.take_step()
            step = trainer.state.step
            yield trainer.measure() if is_checkpoint(step) or step == steps else None


def merges_for(text: str, recipe: Recipe) -> Iterator[Merge]:
    """The toy keeps its own tokenizer. A new one never sees the held-out text."""
    return iter(()) if recipe.start == "toy" else learn_merges(hold_out(text)[0])


def train_to_folder(
    file: Path, out: Path, recipe: Recipe, steps: int, log: Logger
) -> tuple[Table, bool]:
    """On this thread. Ctrl+C saves the last checkpoint, and is reported beside the table."""
    text, _, caveat = read_text(file)
    if caveat:
        log.warning(caveat)
    check_folder(out)
    learner = Learner(recipe, list(merges_for(text, recipe)))
    trainer, blew_up, interrupted = Trainer(learner, text), False, False
    points: list[Point] = []
    log.info(f"Training {learner.network.size:,} weights: {recipe.describe()}")
    weights = trainer.state.weights.copy()
    try:
        with closing(Meter()) as meter:
            for point in train(trainer, steps):
                meter(Progress("Training", trainer.state.step, steps))
                if point:
                    points, weights = [*points, point], trainer.state.weights.copy()
                    if not meter.is_showing:
                        log.info(
                            f"Step {point.step:,}: loss {point.loss:.3f}, held out "
                            f"{point.held_out_loss:.3f}"
                        )
    except Diverged as error:
        blew_up = True
        log.warning(error)
    except KeyboardInterrupt:
        if not points:
            raise
        interrupted = True
    save_model(learner, weights, out)
    name, why, is_trouble = diagnose(points, recipe, blew_up=blew_up)
    if is_trouble:
        log.warning(f"{name}. {why}")
    table, prompt = curve_table(points), opening_words(text, 20)
    wrote = printable(quoted_end(prompt + preview(learner, weights, prompt).continuation, 200))
    table.caption = f"Step {points[-1].step:,} is saved in {out}. It writes {wrote}"
    return table, interrupted


def curve_table(points: Sequence[Point]) -> Table:
    count = len(Point._fields) - (points[0].old_text_loss is None)
    return Table(Point._fields[:count], lambda: (each[:count] for each in points))


def opening_words(text: str, length: int) -> str:
    """The start of the first full line, as a prompt that suits any text."""
    lines = [line.strip() for line in text[:5000].splitlines() if line.strip()] or [text.strip()]
    line = next((each for each in lines if len(each) >= 45), lines[0])
    return line[: length + 1].rpartition(" ")[0] or line[:length]


def preview(learner: Learner, weights: Floats, prompt: str) -> Preview:
    """At the usual temperature, with the training's seed."""
    tokens, settings = (
        learner.encode(prompt).tolist()[-WINDOW:] or [0],
        Settings(seed=learner.recipe.seed),
    )
    length, candidates = len(tokens), []
    for number in range(_CONTINUED):
        with np.errstate(all="ignore"):
            prediction = Prediction(
                learner.network.run(weights, np.array([tokens])).logits.data[-1]
            )
        if not number:
            top = prediction.top(_CANDIDATES)
            labels = map(learner.vocabulary.label, top.tolist())
            candidates = list(zip(labels, prediction.probabilities(top).tolist(), strict=True))
        tokens.append(draw(Distribution(prediction, tokens, settings, number), keep=1).token)
    return Preview(learner.vocabulary.text(tokens[length:]), candidates)


def one_step(learner: Learner, weights: Floats, sentence: str) -> OneStep:
    """The rate is halved until the step lowers the loss, and no chance by much. It is on a copy."""
    network, window = learner.network, learner.encode(sentence)[None, : WINDOW + 1]
    if window.size < 2:
        raise SmolvizError("A sentence needs two tokens, so that one can be predicted.")
    with np.errstate(all="ignore"):
        before, gradient = network.true_chances(weights, window), network.gradient(weights, window)
        for rate in (_FIRST_RATE / 2**halvings for halvings in range(20)):
            moved = weights - np.float32(rate) * gradient
            after = network.true_chances(moved, window)
            if loss_of(after) < loss_of(before) and (after >= _LEAST_KEPT * before).all():
                break
    if not np.isfinite([*before, *after, gradient.sum()]).all():
        raise SmolvizError("This checkpoint's numbers have blown up. Slide back to an earlier one.")
    old, slopes, new = map(network.tensors, (weights, gradient, moved))
    nudges = []
    for ending, matrix in _SHOWN.items():
        name = next(each for each in old if each.endswith(f".{ending}.weight"))
        place = np.unravel_index(np.abs(slopes[name]).argmax(), old[name].shape)
        nudges.append(
            Nudge(
                matrix,
                tuple(map(int, place)),
                *(float(each[name][place]) for each in (old, slopes, new)),
            )
        )
    labels, losses = (
        list(map(learner.vocabulary.label, window[0].tolist())),
        (loss_of(before), loss_of(after)),
    )
    return OneStep(labels, before.tolist(), after.tolist(), losses, rate, nudges, network.size)
