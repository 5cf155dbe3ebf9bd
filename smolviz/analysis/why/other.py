"""The second text of a swap."""

from collections.abc import Iterator

import numpy as np

from smolviz.analysis.predictor import Predictor
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Prediction, best

_OFFERED = 8


def gainers(
    predictor: Predictor, context: Context, other: Context
) -> Iterator[Progress | list[int]]:
    """The tokens that the second text makes likelier than the first does, by the most first."""
    own, engine = (yield from predictor.predict(context)).prediction, predictor.model.engine.blank()
    yield from engine.read(other)
    theirs, everything = Prediction(engine.logits(other)[0]), np.arange(len(own.logits))
    yield best(theirs.probabilities(everything) - own.probabilities(everything), _OFFERED).tolist()
