"""The loop: predict, draw, append, and again."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from smolviz.model.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.draw import Pick, draw
from smolviz.sampling.prediction import MOST_CANDIDATES, Prediction
from smolviz.sampling.settings import Settings
from smolviz.session.predictor import Forecast, Predictor, distribution_of

if TYPE_CHECKING:
    from smolviz.model.model import Model

Round = dict[int, Pick]  # one new pick for each run that is still going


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
        forecasts = dict.fromkeys(group, first)
        for number in numbers:
            picks = {
                run: draw(distribution_of(forecast, runs[run]), number, keep)
                for run, forecast in forecasts.items()
            }
            yield picks
            texts = {run: (*forecasts[run].context, pick.token) for run, pick in picks.items()}
            going = {run: text for run, text in texts.items() if not stop_reason(model, text)}
            if not going or number == numbers[-1]:
                break
            if batch:
                # A finished run keeps its row, and its result is ignored.
                logits = batch([going[run][-1] if run in going else 0 for run in group])
                forecasts = {
                    run: Forecast(text, Prediction(logits[run - start]))
                    for run, text in going.items()
                }
            else:
                forecasts = {start: (yield from predictor.predict(going[start]))}
