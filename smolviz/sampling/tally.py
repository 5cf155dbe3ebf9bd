"""Many picks from one distribution, beside what chance allows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import Floats
from smolviz.sampling.records import Candidate, shortlist

MOST_PICKS = 1_000_000


class Tally(NamedTuple):
    """How often one candidate came up."""

    candidate: Candidate
    expected: float
    observed: int


def sorted_rolls(seed: int, count: int) -> Floats:
    """The seed's first rolls. Sorted, the picks of any token can be counted by bisection."""
    return np.sort(np.random.default_rng(seed).random(count))


def tally(
    distribution: Distribution, rolls: Floats, top: int, also: Sequence[int] = ()
) -> list[Tally]:
    distribution = distribution.over_many_draws()
    rows = shortlist(distribution, top, also).rows(top, also)
    spans = [distribution.ruler.span(row.token) for row in rows if row.token is not None]
    edges = np.searchsorted(rolls, spans)
    counts = (edges[:, 1] - edges[:, 0]).tolist()
    counts.append(len(rolls) - sum(counts))
    return [
        Tally(row, row.probability * len(rolls), count)
        for row, count in zip(rows, counts, strict=True)
    ]


def likely_range(picks: int, probability: float) -> tuple[int, int]:
    """The counts that 95 in 100 repeats fall between: the exact binomial quantiles."""
    mean = picks * probability
    if not 0 < probability < 1:
        return round(mean), round(mean)
    reach = 6 * math.sqrt(mean * (1 - probability)) + 10
    first = max(0, int(mean - reach))
    counts = np.arange(first, min(picks, int(mean + reach)))
    # Each count's chance is its neighbour's times this ratio.
    log_ratios = np.log((picks - counts) / (counts + 1))
    log_ratios += math.log(probability) - math.log1p(-probability)
    log_chances = np.concatenate([[0], np.cumsum(log_ratios)])
    running = np.cumsum(np.exp(log_chances - log_chances.max()))
    low, high = np.searchsorted(running / running[-1], [0.025, 0.975])
    return first + int(low), first + int(high)
