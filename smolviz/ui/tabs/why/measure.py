"""What the experiments measure: a token's chance, or with a rival its share of their two."""

import numpy as np

from smolviz.analysis.why.parts import Explanation
from smolviz.analysis.why.sweep import standing
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.prediction import Floats

_FULL_COLOUR = 30  # times the odds, either way


def measure_name(found: Explanation, vocabulary: Vocabulary) -> str:
    token, *rival = map(vocabulary.quote, found.tokens)
    return f"share of {token} against {rival[0]}" if rival else f"chance of {token}"


def own_standing(found: Explanation) -> float:
    return float(standing(found.cached.prediction.probabilities(found.tokens)))


def harm(without: Floats, found: Explanation) -> Floats:
    """How much lower the token's odds are without something. Full colour is 1 or -1."""
    return (_log_odds(own_standing(found)) - _log_odds(without)) / np.log(_FULL_COLOUR)


def _log_odds(share: Floats | float) -> Floats:
    kept = np.clip(share, 1e-30, 1 - 1e-9)
    return np.asarray(np.log(kept / (1 - kept)))
