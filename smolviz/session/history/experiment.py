"""Several continuations of one text, and what they were made from."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.sampling.draw import Pick
from smolviz.sampling.settings import RANGES, Settings
from smolviz.sampling.statistics import repetition, variety
from smolviz.session.history.tree import Transcript

MOST_RUNS = 64
MOST_RUN_LENGTH = 1000


@dataclass(eq=False)
class Run:
    settings: Settings
    picks: list[Pick] = field(default_factory=list)
    finished: bool = False  # It reached its length, an end token or the model's limit.

    @property
    def tokens(self) -> list[int]:
        return [pick.token for pick in self.picks]


@dataclass(eq=False)
class Experiment:
    """One press of Run. It has its own copy of the text, so it outlives edits to the tree."""

    start: Transcript
    runs: list[Run]
    length: int
    cancelled: bool = False  # A file says only whether each run finished.

    @property
    def token_count(self) -> int:
        return sum(len(run.picks) for run in self.runs)

    @property
    def finished(self) -> bool:
        return all(run.finished for run in self.runs)

    def transcripts(self) -> list[Transcript]:
        prompt, shared = self.start
        return [Transcript(prompt, shared + run.picks) for run in self.runs]

    def describe_settings(self) -> str:
        first, last = self.runs[0].settings, self.runs[-1].settings
        temperatures = dict.fromkeys(f"{run.settings.temperature:g}" for run in self.runs)
        parts = [f"temperature {' / '.join(temperatures)}", *first.describe_filters()]
        seeds = f"seeds {first.seed} to {last.seed}" if last != first else f"seed {first.seed}"
        return ", ".join([*parts, seeds])


class Summary(NamedTuple):
    temperature: float
    repetition: float
    variety: float
    surprisal_bits: float


def plan(settings: Settings, temperatures: Sequence[float]) -> list[Run]:
    """One run for each temperature listed. Run r uses seed + r."""
    count = len(temperatures)
    if not 1 <= count <= MOST_RUNS:
        raise SmolvizError(f"There can be from 1 to {MOST_RUNS} runs, not {count:,}.")
    if settings.seed > (highest := RANGES["seed"][1] - count + 1):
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
