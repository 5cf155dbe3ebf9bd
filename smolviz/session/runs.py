"""Many continuations of one text, side by side."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.sampling.draw import Pick
from smolviz.sampling.settings import Settings
from smolviz.sampling.statistics import repetition, variety
from smolviz.session.events import Change
from smolviz.session.generation import Round, generate, only_rounds
from smolviz.session.session import Session
from smolviz.session.tree import Place, Transcript, transcript
from smolviz.session.worker import in_handfuls

MOST_RUNS = 64


@dataclass(eq=False)
class Run:
    settings: Settings
    picks: list[Pick] = field(default_factory=list)

    @property
    def tokens(self) -> list[int]:
        return [pick.token for pick in self.picks]


class Summary(NamedTuple):
    temperature: float
    repetition: float
    variety: float
    surprisal_bits: float


def plan(settings: Settings, temperatures: Sequence[float]) -> list[Run]:
    """One run for each temperature listed. Run r uses seed + r."""
    if not 1 <= len(temperatures) <= MOST_RUNS:
        raise SmolvizError(f"There can be from 1 to {MOST_RUNS} runs, not {len(temperatures):,}.")
    return [
        Run(replace(settings, temperature=temperature, seed=settings.seed + index))
        for index, temperature in enumerate(temperatures)
    ]


def summarise(runs: Sequence[Run]) -> list[Summary]:
    summaries = []
    for temperature in sorted({run.settings.temperature for run in runs if run.picks}):
        alike = [run for run in runs if run.settings.temperature == temperature and run.picks]
        bits = statistics.fmean(pick.verdict.surprisal_bits for run in alike for pick in run.picks)
        texts = [run.tokens for run in alike]
        repeats = statistics.fmean(map(repetition, texts))
        summaries.append(Summary(temperature, repeats, variety(texts), bits))
    return summaries


class Runs:
    def __init__(self, session: Session) -> None:
        self.runs: list[Run] = []
        self.running = False
        self.steps = 0
        self.origin: Place = session.work.place
        self._session = session
        self._work = session.work
        session.listen(Change.MODEL, self._drop_if_stale)

    def start(self, temperatures: Sequence[float], each: int, steps: int) -> None:
        """`each` runs at every temperature but 0, where they would all be the same."""
        session, work = self._session, self._session.work
        if not session.predictor or not work.context:
            raise SmolvizError("Runs need a loaded model and a prompt that it can read.")
        listed = [value for value in temperatures for _ in range(each if value else 1)]
        self.runs = plan(session.settings, listed)
        self.origin, self._work, self.steps, self.running = work.place, work, steps, True
        numbers = range(len(work.steps), len(work.steps) + steps)
        all_settings = [run.settings for run in self.runs]
        rounds = generate(session.predictor, work.context, all_settings, numbers)
        session.worker.submit("runs", in_handfuls(only_rounds(rounds)), self._receive, self.cancel)
        session.tell(Change.RUNS)

    def cancel(self) -> None:
        self._session.worker.cancel("runs")
        self.running = False
        self._session.tell(Change.RUNS)

    def start_text(self) -> Transcript:
        return transcript(self.origin)

    def transcripts(self) -> list[Transcript]:
        prompt, shared = self.start_text()
        return [Transcript(prompt, shared + run.picks) for run in self.runs]

    def open(self, index: int) -> None:
        """Make a run the current text. It is walked from the prompt, which may have been pruned."""
        session = self._session
        prompt, picks = self.transcripts()[index]
        moves = prompt is not session.work.place
        session.go_to(prompt)
        session.grow(picks, merge=moves)
        session.change_view(tab="next")

    def _receive(self, rounds: list[Round]) -> None:
        for picks in rounds:
            for index, pick in picks.items():
                self.runs[index].picks.append(pick)
        self._session.tell(Change.RUNS)

    def _drop_if_stale(self) -> None:
        if self._work is not self._session.work:
            self.runs = []
        if not self.runs or not self._session.is_live(self.start_text().prompt):
            self.cancel()
