"""The loop: predict, draw, append, and again."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from smolviz.model.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.draw import Pick, draw
from smolviz.sampling.prediction import MOST_CANDIDATES, Floats, Prediction
from smolviz.sampling.settings import Settings
from smolviz.session.predictor import Forecast, Predictor, distribution_of

if TYPE_CHECKING:
    from smolviz.model.model import Model

Round = dict[int, Pick]  # one new pick for each run that is still going
Texts = dict[Context, list[int]]  # each different text, and the runs that have written it

_CORES = min(4, os.cpu_count() or 1)
_helpers = ThreadPoolExecutor(_CORES, "draw")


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

    def draw_for(
        number: int, text: Context, writers: list[int], scores: Forecast | Floats
    ) -> Round:
        forecast = scores if isinstance(scores, Forecast) else Forecast(text, Prediction(scores))
        return {run: draw(distribution_of(forecast, runs[run]), number, keep) for run in writers}

    # Each run may need its own copy of the cache, so with a long text they go in groups.
    size = engine.most_rows(len(context) + len(numbers))
    for start in range(0, len(runs), size):
        group = list(range(len(runs)))[start : start + size]
        batch = None
        if len(group) > 1:
            yield from engine.read(context)
            batch = engine.fork(context, len(group), len(numbers))
        texts: Texts = {context: group}
        scores: Sequence[Forecast | Floats] = [first]
        for number in numbers:
            rows = zip(texts, texts.values(), scores, strict=True)
            yield (picks := _on_all_cores([partial(draw_for, number, *row) for row in rows]))
            texts = _lengthen(model, texts, picks)
            if not texts or number == numbers[-1]:
                break
            scores = list(batch(list(texts))) if batch else [(yield from predictor.predict(*texts))]


def _lengthen(model: "Model", texts: Texts, picks: Round) -> Texts:
    longer: Texts = {}
    for text, writers in texts.items():
        for run in writers:
            longer.setdefault((*text, picks[run].token), []).append(run)
    return {text: writers for text, writers in longer.items() if not stop_reason(model, text)}


def _on_all_cores(draws: list[Callable[[], Round]]) -> Round:
    """A batch's draws cost a third as much as its pass, and NumPy can do several at once."""

    def share(first: int) -> Round:
        return {run: pick for job in draws[first::_CORES] for run, pick in job().items()}

    others = _helpers.map(share, range(1, min(_CORES, len(draws))))
    return share(0) | {run: pick for picks in others for run, pick in picks.items()}
