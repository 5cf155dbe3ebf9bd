"""The loop: predict, draw, append, and again."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from smolviz.analysis.predictor import CachedPrediction, Predictor, distribution_of
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import Pick, draw
from smolviz.sampling.prediction import MOST_CANDIDATES, Floats, Prediction
from smolviz.sampling.settings import Settings

if TYPE_CHECKING:
    from smolviz.model.model import Model

Round = dict[int, Pick]  # one new pick for each run that is still going
Chances = dict[int, Distribution]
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

    def weigh(text: Context, writers: list[int], scores: CachedPrediction | Floats) -> Chances:
        cached = (
            scores
            if isinstance(scores, CachedPrediction)
            else CachedPrediction(text, Prediction(scores))
        )
        return {run: distribution_of(cached, runs[run]) for run in writers}

    # Each run may need its own copy of the cache, so with a long text they go in groups.
    size = engine.most_rows(len(context) + len(numbers))
    for start in range(0, len(runs), size):
        group = list(range(len(runs)))[start : start + size]
        batch = None
        if len(group) > 1:
            yield from engine.read(context)
            batch = engine.fork(context, len(group), len(numbers))
        texts: Texts = {context: group}
        scores: Sequence[CachedPrediction | Floats] = [first]
        for number in numbers:
            rows = zip(texts, texts.values(), scores, strict=True)
            chances = _on_all_cores([partial(weigh, *row) for row in rows])
            yield (picks := {run: draw(each, number, keep) for run, each in chances.items()})
            texts = _lengthen(model, texts, picks)
            if not texts or number == numbers[-1]:
                break
            scores = list(batch(list(texts))) if batch else [(yield from predictor.predict(*texts))]


def only_rounds(items: Iterator[Progress | Round]) -> Iterator[Round | None]:
    """`generate` as a job for the worker, when its progress is shown nowhere."""
    return (None if isinstance(item, Progress) else item for item in items)


def _lengthen(model: "Model", texts: Texts, picks: Round) -> Texts:
    longer: Texts = {}
    for text, writers in texts.items():
        for run in writers:
            longer.setdefault((*text, picks[run].token), []).append(run)
    return {text: writers for text, writers in longer.items() if not stop_reason(model, text)}


def _on_all_cores(jobs: list[Callable[[], Chances]]) -> Chances:
    """NumPy can work on several vocabularies at once. The draws, mostly Python, cannot."""

    def share(first: int) -> Chances:
        return {run: each for job in jobs[first::_CORES] for run, each in job().items()}

    others = _helpers.map(share, range(1, min(_CORES, len(jobs))))
    return share(0) | {run: each for chances in others for run, each in chances.items()}
