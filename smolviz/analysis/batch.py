"""Several continuations of one text, sharing a pass of the model for each token."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from smolviz.analysis.generate import full_notice, generate, stop_reason
from smolviz.analysis.predictor import CachedPrediction, Predictor, distribution_of
from smolviz.machine import usable_cores
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.sampling.prediction import MOST_CANDIDATES, Floats, Prediction
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import Settings

type Round = dict[int, Pick]  # one new pick for each run that is still going
type _Chances = dict[int, Distribution]
type _Texts = dict[Context, list[int]]  # each different text, and the runs that have written it

_CORES = min(4, usable_cores())
_helpers = ThreadPoolExecutor(_CORES, "draw")


def generate_batch(
    predictor: Predictor,
    context: Context,
    runs: Sequence[Settings],
    numbers: range,
    keep: int = MOST_CANDIDATES,
) -> Iterator[Progress | Round]:
    """The picks that `generate` would make under each of `runs`."""
    model, engine = predictor.model, predictor.model.engine
    if full_notice(model, context) or not numbers:
        return

    def generated(text: Context) -> int:
        return numbers.start + len(text) - len(context)

    def weigh(text: Context, writers: list[int], logits: Floats) -> _Chances:
        cached = CachedPrediction(text, Prediction(logits), model.tokenizer)
        return {run: distribution_of(cached, runs[run], generated(text)) for run in writers}

    def lengthen(texts: _Texts, picks: Round) -> _Texts:
        longer: _Texts = {}
        for text, writers in texts.items():
            for run in writers:
                grown = (*text, picks[run].token)
                if not stop_reason(model, grown, runs[run], generated(grown)):
                    longer.setdefault(grown, []).append(run)
        return longer

    # Each run may need its own copy of the cache, so with a long text they go in groups.
    size = engine.most_rows(len(context) + len(numbers))
    for start in range(0, len(runs), size):
        group = list(range(len(runs)))[start : start + size]
        if len(group) == 1:
            for item in generate(predictor, context, runs[start], numbers, keep):
                yield {start: item} if isinstance(item, Pick) else item
            continue
        first = yield from predictor.predict(context)
        yield from engine.read(context)
        next_logits = engine.fork(context, len(group), len(numbers))
        texts, logits = {context: group}, first.prediction.logits[np.newaxis]
        for number in numbers:
            rows = zip(texts, texts.values(), logits, strict=True)
            chances = _on_all_cores([partial(weigh, *row) for row in rows])
            yield (picks := {run: draw(each, keep) for run, each in chances.items()})
            texts = lengthen(texts, picks)
            if not texts or number == numbers[-1]:
                break
            logits = next_logits(list(texts))


def _on_all_cores(jobs: list[Callable[[], _Chances]]) -> _Chances:
    """NumPy can work on several vocabularies at once. The draws, mostly Python, cannot."""

    def share(first: int) -> _Chances:
        return {run: each for job in jobs[first::_CORES] for run, each in job().items()}

    others = _helpers.map(share, range(1, min(_CORES, len(jobs))))
    return share(0) | {run: each for chances in others for run, each in chances.items()}
