"""Several continuations of one text, and what they were made from."""

from dataclasses import dataclass, field

from smolviz.analysis.runs import Run
from smolviz.analysis.transcript import Transcript
from smolviz.sampling.parts import switched_off
from smolviz.session.history.tree import next_serial


@dataclass(eq=False)
class Experiment:
    """One press of Run. It has its own copy of the text, so it outlives edits to the tree."""

    start: Transcript
    runs: list[Run]
    length: int
    cancelled: bool = False  # A file says only whether each run finished.
    serial: int = field(default_factory=next_serial)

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
        return ", ".join([*parts, seeds, *switched_off(first.off)])
