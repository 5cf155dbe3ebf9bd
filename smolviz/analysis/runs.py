"""Planning several continuations of one text, and summing them up."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.sampling.filters.table import FILTERS
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import SEED, Settings
from smolviz.sampling.statistics import repetition, variety, variety_of_each
from smolviz.text import quoted_end

MOST_RUNS = 64


@dataclass(eq=False)
class Run:
    """One continuation, with its own seed."""

    settings: Settings
    picks: list[Pick] = field(default_factory=list)
    finished: bool = False  # It stopped, or reached its length or the model's limit.
    stopped: bool = False  # by itself: at an end token or a stop string

    @property
    def tokens(self) -> list[int]:
        return [pick.token for pick in self.picks]


class Group(NamedTuple):
    """The runs that differ only in their seeds."""

    name: str
    settings: Settings
    runs: list[Run]


class Spread(NamedTuple):
    """A group's figure, and the standard deviation among its runs if it has several."""

    value: float
    deviation: float | None


class Summary(NamedTuple):
    """How one group's finished runs came out."""

    runs: int
    stopped: int
    length: Spread
    repetition: Spread
    variety: Spread
    surprisal_bits: Spread


def plan(groups: Sequence[tuple[Settings, int]]) -> list[Run]:
    """So many runs under each of these settings. In every group, run r uses seed + r."""
    if not 1 <= (total := sum(count for _, count in groups)) <= MOST_RUNS:
        raise SmolvizError(f"There can be from 1 to {MOST_RUNS} runs, not {total:,}.")
    for settings, count in groups:
        if settings.seed > (highest := SEED.limits[1] - count + 1):
            raise SmolvizError(
                f"Each run takes the next seed, so with {count} runs the seed can be at most "
                f"{highest}, not {settings.seed}."
            )
    return [
        Run(replace(settings, seed=settings.seed + index))
        for settings, count in groups
        for index in range(count)
    ]


def varied(runs: Sequence[Run]) -> list[str]:
    """The keys of the settings in which the groups differ."""
    keys = (key for key in Settings.__struct_fields__ if key != "seed")
    return [key for key in keys if len({getattr(run.settings, key) for run in runs}) > 1]


def name_of(key: str) -> str:
    return next((each.name for each in FILTERS if each.key == key), key.replace("_", " "))


def describe_key(settings: Settings, key: str) -> str:
    value = getattr(settings, key)
    if any(
        each.key == key and value == each.default not in each.stops for each in FILTERS
    ) or value in ("", ()):
        return "off"
    return (
        " ".join(map(quoted_end, value))
        if isinstance(value, tuple)
        else f"{value:{'' if isinstance(value, str) else 'g'}}"
    )


def group(runs: Sequence[Run]) -> list[Group]:
    """Named by the one setting that they differ in, or else by letter."""
    alike: dict[Settings, list[Run]] = {}
    for run in runs:
        alike.setdefault(replace(run.settings, seed=0), []).append(run)
    key, *more = varied(runs) or ["temperature"]
    return [
        Group(
            chr(ord("A") + at) if more else f"{name_of(key)} {describe_key(settings, key)}",
            own[0].settings,
            own,
        )
        for at, (settings, own) in enumerate(alike.items())
    ]


def summarise(runs: Sequence[Run]) -> Summary | None:
    if not (done := [run for run in runs if run.finished]):
        return None

    def spread(each: Sequence[float], whole: float | None = None) -> Spread:
        deviation = statistics.stdev(each) if each[1:] else None
        return Spread(statistics.fmean(each) if whole is None else whole, deviation)

    texts = [run.tokens for run in done]
    bits = [[pick.score.surprisal_bits for pick in run.picks] for run in done]
    return Summary(
        len(done),
        sum(run.stopped for run in done),
        spread(list(map(len, texts))),
        spread(list(map(repetition, texts))),
        spread(variety_of_each(texts), variety(texts)),
        spread(list(map(statistics.fmean, bits))),
    )
