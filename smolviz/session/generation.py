"""The loop: predict, draw, append, and again."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import TYPE_CHECKING

from smolviz.model.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import Pick, draw
from smolviz.sampling.prediction import MOST_CANDIDATES, Floats, Prediction
from smolviz.sampling.settings import Settings
from smolviz.session.predictor import Forecast, Predictor, distribution_of

if TYPE_CHECKING:
    from smolviz.model.model import Model

Round = dict[int, Pick]  # one new pick for each run that is still going

# A batch's draws cost a third as much as its pass, and NumPy can do several at once.
_cores = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "draw")


def full_notice(model: "Model", context: Context) -> str:
    """Why there is no room for another token, if there is none."""
    limit = model.engine.context_limit
    return (
        f"the text fills the model's context of {limit:,} tokens" if len(context) >= limit else ""
    )


def stop_reason(model: "Model", context: Context) -> str:
    """Why generation ends, if it does, when the last of these tokens has just been picked."""
    if context[-1] in model.end_tokens:
        return "the model wrote its end token"
    return full_notice(model, context)


def generate(
    predictor: Predictor,
    context: Context,
    runs: Sequence[Settings],
    numbers: range,
    keep: int = MOST_CANDIDATES,
) -> Iterator[Progress | Round]:
    """Continue `context` once for each of `runs`. `numbers` are the rolls to use."""
    model, engine = predictor.model, predictor.model.engine
    if full_notice(model, context) or not numbers:
        return
    first = yield from predictor.predict(context)
    # Each run needs its own copy of the cache, so with a long text they go in groups.
    size = engine.most_rows(len(context) + len(numbers))
    for start in range(0, len(runs), size):
        group = range(start, min(start + size, len(runs)))
        batch = None
        if len(group) > 1:
            yield from engine.read(context)
            batch = engine.fork(context, len(group), len(numbers))
        texts = dict.fromkeys(group, context)
        scores: dict[int, Forecast | Floats] = dict.fromkeys(group, first)
        for number in numbers:
            jobs = [(scores[run], text, runs[run], number, keep) for run, text in texts.items()]
            drawn = (
                _cores.map(_draw_from, *zip(*jobs, strict=True))
                if batch
                else starmap(_draw_from, jobs)
            )
            yield (picks := dict(zip(texts, drawn, strict=True)))
            longer = {run: (*texts[run], pick.token) for run, pick in picks.items()}
            texts = {run: text for run, text in longer.items() if not stop_reason(model, text)}
            if not texts or number == numbers[-1]:
                break
            if batch:
                # A finished run keeps its row, and its result is ignored.
                logits = batch([texts[run][-1] if run in texts else 0 for run in group])
                scores = dict(zip(group, logits, strict=True))
            else:
                scores = {start: (yield from predictor.predict(texts[start]))}


def _draw_from(
    scores: Forecast | Floats, context: Context, settings: Settings, number: int, keep: int
) -> Pick:
    if isinstance(scores, Forecast):
        return draw(distribution_of(scores, settings), number, keep)
    return draw(Distribution(Prediction(scores), context, settings), number, keep)
