"""How well a model expected each token of a text."""

from collections.abc import Iterator

from smolviz.analysis.transcript import Prompt, Scored
from smolviz.model.engines.engine import Context, Engine
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Prediction

_AT_ONCE = 32


def score(engine: Engine, prompt: Prompt) -> Iterator[Progress | Scored | None]:
    """The scores that the prompt lacks now, a few at a time. `Prompt.add` takes them."""
    return _score(engine, prompt.tokens, len(prompt.scores))


def _score(engine: Engine, tokens: Context, known: int) -> Iterator[Progress | Scored | None]:
    for done in range(known, len(tokens) - 1, _AT_ONCE):
        end = min(done + _AT_ONCE, len(tokens) - 1)
        yield from engine.read(tokens[:-1])
        scores = []
        for position, logits in enumerate(engine.logits(tokens[:end], end - done), done + 1):
            scores.append(Prediction(logits).score(tokens[position]))
            yield None
        yield Scored(done, scores)
        yield Progress("Scoring the text", end + 1, len(tokens), "tokens")
