"""Planning several continuations of one text, and summing them up."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import SEED, Settings
from smolviz.sampling.statistics import repetition, variety

MOST_RUNS = 64


@dataclass(eq=False)
class Run:
    """One continuation, with its own seed."""

    settings: Settings
    picks: list[Pick] = field(default_factory=list)
    finished: bool = False  # It reached its length, an end token or the model's limit.

    @property
    def tokens(self) -> list[int]:
        return [pick.token for pick in self.picks]


class Summary(NamedTuple):
    """How the runs at one temperature came out."""

    temperature: float
    repetition: float
    variety: float
    surprisal_bits: float


def plan(settings: Settings, temperatures: Sequence[float]) -> list[Run]:
    """One run for each temperature listed. Run r uses seed + r."""
    count = len(temperatures)
    if not 1 <= count <= MOST_RUNS:
        raise SmolvizError(f"There can be from 1 to {MOST_RUNS} runs, not {count:,}.")
    if settings.seed > (highest := SEED.limits[1] - count + 1):
        raise SmolvizError(
            f"Each run takes the next seed, so with {count} runs the seed can be at most "
            f"{highest}, not {settings.seed}."
        )
    return [
        Run(replace(settings, temperature=temperature, seed=settings.seed + index))
        for index, temperature in enumerate(temperatures)
    ]


def summarise(runs: Sequence[Run]) -> list[Summary]:
    summaries = []
    for temperature in sorted({run.settings.temperature for run in runs if run.picks}):
        alike = [run for run in runs if run.settings.temperature == temperature and run.picks]
        bits = statistics.fmean(pick.score.surprisal_bits for run in alike for pick in run.picks)
        texts = [run.tokens for run in alike]
        repeats = statistics.fmean(map(repetition, texts))
        summaries.append(Summary(temperature, repeats, variety(texts), bits))
    return summaries
