"""The loop: predict, draw, append, and again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from smolviz.analysis.predictor import Predictor, distribution_of
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.draw import draw
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import Settings
from smolviz.text import quoted_end

if TYPE_CHECKING:
    from smolviz.model.model import Model


def generate(
    predictor: Predictor,
    context: Context,
    settings: Settings,
    numbers: range,
    keep: int = MOST_CANDIDATES,
) -> Iterator[Progress | Pick]:
    """Continue a text. `numbers` are the seed's rolls to use, one for each token."""
    if full_notice(predictor.model, context):
        return
    for number in numbers:
        cached = yield from predictor.predict(context)
        pick = draw(distribution_of(cached, settings, number), keep)
        yield pick
        context += (pick.token,)
        if stop_reason(predictor.model, context, settings, number + 1):
            return


def full_notice(model: Model, context: Context) -> str:
    """Why there is no room for another token, if there is none."""
    limit = model.engine.context_limit
    return (
        f"the text fills the model's context of {limit:,} tokens" if len(context) >= limit else ""
    )


def stop_reason(model: Model, context: Context, settings: Settings, generated: int) -> str:
    """Why generation ends, if it does, when the last of these tokens has just been picked."""
    return own_stop(model, context, settings, generated) or full_notice(model, context)


def own_stop(model: Model, context: Context, settings: Settings, generated: int) -> str:
    """A stop string counts if it is all in the generated text, and ends in the last token."""
    if context[-1] in model.end_tokens:
        return "the model wrote its end token"
    for stop in settings.stop if generated else ():
        wanted = stop.encode()
        *before, last = (
            model.tokenizer.piece(token).data for token in context[-min(generated, len(wanted)) :]
        )
        earlier = b"".join(before)
        if wanted in earlier[max(0, len(earlier) - len(wanted) + 1) :] + last:
            return f"the model wrote the stop string {quoted_end(stop)}"
    return ""
