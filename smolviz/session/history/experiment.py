"""Several continuations of one text, and what they were made from."""

from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from smolviz.analysis.runs import Group, Run, describe_key, group, name_of, varied
from smolviz.analysis.transcript import Transcript
from smolviz.sampling.parts import switched_off
from smolviz.sampling.settings import Settings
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

    @cached_property
    def groups(self) -> list[Group]:
        return group(self.runs)

    @cached_property
    def varied(self) -> list[str]:
        return varied(self.runs)

    def describe_settings(self) -> str:
        """What differs between the groups comes first."""
        first, plain = self.runs[0].settings, Settings()
        keys = list(dict.fromkeys([*self.varied, "temperature"]))
        parts = [
            f"{name_of(key)} "
            + " / ".join(
                describe_key(each.settings, key)
                for each in (self.groups if key in self.varied else self.groups[:1])
            )
            for key in keys
        ]
        shared = replace(first, **{key: getattr(plain, key) for key in keys}).describe_filters()
        if "order" in keys:
            shared = shared[:-1]
        elif not shared and keys != ["temperature"]:
            shared = [f"{first.order} order"]
        last = max(run.settings.seed for run in self.runs)
        seeds = f"seeds {first.seed} to {last}" if last != first.seed else f"seed {first.seed}"
        return ", ".join([*parts, *shared, seeds, *switched_off(first.off)])
