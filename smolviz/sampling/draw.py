"""The draw: a random number from 0 to 1, and the token that it lands on."""

from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.records import Pick, shortlist
from smolviz.sampling.rolls import roll_for


def draw(distribution: Distribution, keep: int = MOST_CANDIDATES) -> Pick:
    """Pick a token by its roll, recording the `keep` top candidates."""
    roll = roll_for(distribution.settings.seed, distribution.number)
    return _record(distribution, distribution.ruler.token_at(roll), roll, keep)


def force(distribution: Distribution, token: int) -> Pick:
    return _record(distribution, token, None, MOST_CANDIDATES)


def _record(distribution: Distribution, token: int, roll: float | None, keep: int) -> Pick:
    return Pick(
        token,
        roll,
        distribution.ruler.span(token),
        distribution.settings,
        distribution.prediction.score(token),
        shortlist(distribution, keep, also=[token]),
    )
