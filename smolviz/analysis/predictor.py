"""A model, and the predictions that it made lately."""

import copy
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.engines.inspection import require_inspectable
from smolviz.model.progress import Progress
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.parts import parse_parts
from smolviz.sampling.prediction import Prediction
from smolviz.sampling.settings import Settings

if TYPE_CHECKING:
    from smolviz.model.model import Model

_REMEMBERED = 48


@dataclass(frozen=True, eq=False)
class CachedPrediction:
    """The prediction after some tokens, and how many positions were computed to get it."""

    context: Context
    prediction: Prediction
    vocabulary: Vocabulary
    computed: int = 1


@lru_cache(maxsize=8)
def distribution_of(cached: CachedPrediction, settings: Settings, number: int) -> Distribution:
    """For generated token `number`. Both threads share these, so the worker's guess is ready."""
    piece = cached.vocabulary.piece
    return Distribution(
        cached.prediction, cached.context, settings, number, lambda token: piece(token).data
    )


class Predictor:
    """Predicts the next token, and remembers its latest answers."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._recent: dict[Context, CachedPrediction] = {}
        self._changed: tuple[str, Predictor] | None = None

    def without(self, off: str) -> Predictor:
        """The same weights with these parts off. It has a cache and predictions of its own."""
        if not off:
            return self
        if not self._changed or self._changed[0] != off:
            model, engine = copy.copy(self.model), require_inspectable(self.model.engine)
            model.engine = type(engine)(engine.files, parse_parts(off))
            self._changed = off, Predictor(model)
        return self._changed[1]

    def known(self, context: Context) -> CachedPrediction | None:
        """Only this and `without` may be called from outside the worker's thread."""
        return self._recent.get(context)

    def predict(self, context: Context) -> Generator[Progress, None, CachedPrediction]:
        if cached := self.known(context):
            return cached
        engine = self.model.engine
        if len(context) > engine.context_limit:
            raise SmolvizError(
                f"The text has {len(context):,} tokens, and {self.model.title} reads at most "
                f"{engine.context_limit:,}."
            )
        before = engine.positions_computed
        yield from engine.read(context)
        prediction = Prediction(engine.logits(context)[0])
        computed = min(engine.positions_computed - before, len(context))
        cached = self._recent[context] = CachedPrediction(
            context, prediction, self.model.tokenizer, computed
        )
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return cached

    def predicting(self, context: Context) -> Iterator[Progress | CachedPrediction]:
        """`predict` as a job for the worker."""
        yield (yield from self.predict(context))
