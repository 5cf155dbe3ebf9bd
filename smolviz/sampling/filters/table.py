"""What stands between the scores and the draw.

A filter is a function and an entry in `FILTERS`. Its slider, flag, keyword, CSV column, key in
files and spelling for other programs all follow from that entry.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from smolviz.parsing import Option
from smolviz.sampling.filters import cuts, penalties
from smolviz.sampling.filters.survivors import Survivors

Program = Literal["transformers", "llama.cpp", "Ollama", "vLLM", "OpenAI"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Filter(Option[float]):
    """One filter, whose default value switches it off; or, with no function, a setting for some."""

    name: str
    apply: Callable[[Survivors, Any], NDArray[Any]] | None = None  # a mask to keep, or new scores
    is_penalty: bool = False  # It gives new scores, before any token is cut.
    is_basic: bool = False  # It is on the first screen.
    stops: Sequence[float]  # the slider's positions after the default, from mild to strong
    spelled: Mapping[Program, str]  # by each program that has it
    processor: str = ""  # transformers' class
    sampler: str = ""  # its name in llama.cpp's --samplers

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]


def _hundredths(first: int, last: int, step: int = 1) -> list[float]:
    return [each / 100 for each in range(first, last + step, step)]


def _as(name: str, *programs: Program) -> dict[Program, str]:
    return dict.fromkeys(programs, name)


FILTERS = [
    Filter(
        key="top_k",
        name="top-k",
        help="Keep only this many of the likeliest tokens.",
        apply=cuts.top_k,
        default=0,
        limits=(0, 1_000_000),
        stops=[1000, 500, 200, 100, 80, 60, *range(50, 20, -5), *range(20, 0, -1)],
        is_basic=True,
        spelled=_as("top_k", "transformers", "llama.cpp", "Ollama", "vLLM"),
        processor="TopKLogitsWarper",
        sampler="top_k",
    ),
    Filter(
        key="top_p",
        name="top-p",
        help="Keep the fewest tokens that together hold this share of the chance.",
        apply=cuts.top_p,
        default=1.0,
        limits=(0, 1),
        stops=_hundredths(99, 0, -1),
        is_basic=True,
        spelled=_as("top_p", "transformers", "llama.cpp", "Ollama", "vLLM", "OpenAI"),
        processor="TopPLogitsWarper",
        sampler="top_p",
    ),
    Filter(
        key="min_p",
        name="min-p",
        help="Keep the tokens that are at least this share as likely as the best.",
        apply=cuts.min_p,
        default=0.0,
        limits=(0, 1),
        stops=_hundredths(1, 100),
        is_basic=True,
        spelled=_as("min_p", "transformers", "llama.cpp", "Ollama", "vLLM"),
        processor="MinPLogitsWarper",
        sampler="min_p",
    ),
    Filter(
        key="repetition_penalty",
        name="repetition penalty",
        help="Lower the score of every token that is already in the text.",
        apply=penalties.repetition_penalty,
        default=1.0,
        limits=(0.1, 10),
        stops=_hundredths(101, 200),
        is_penalty=True,
        is_basic=True,
        spelled=_as("repetition_penalty", "transformers", "vLLM")
        | _as("repeat_penalty", "llama.cpp", "Ollama"),
        sampler="penalties",
    ),
    Filter(
        key="presence_penalty",
        name="presence penalty",
        help="Subtract this from the score of every token that has been used.",
        apply=penalties.presence_penalty,
        default=0.0,
        limits=(-10, 10),
        stops=_hundredths(5, 200, 5),
        is_penalty=True,
        spelled=_as("presence_penalty", "llama.cpp", "Ollama", "vLLM", "OpenAI"),
        sampler="penalties",
    ),
    Filter(
        key="frequency_penalty",
        name="frequency penalty",
        help="Subtract this from a token's score for each time that it has been used.",
        apply=penalties.frequency_penalty,
        default=0.0,
        limits=(-10, 10),
        stops=_hundredths(5, 200, 5),
        is_penalty=True,
        spelled=_as("frequency_penalty", "llama.cpp", "Ollama", "vLLM", "OpenAI"),
        sampler="penalties",
    ),
    Filter(
        key="penalty_last_n",
        name="penalty window",
        help="The three penalties look only at this many of the last tokens.",
        default=-1,
        limits=(-1, 1_000_000),
        stops=[2048, 1024, 512, 256, 128, 96, 64, 48, 32, 24, 16, 8, 4, 2, 1],
        spelled=_as("repeat_last_n", "llama.cpp", "Ollama"),
    ),
    Filter(
        key="dry_multiplier",
        name="DRY",
        help="Lower a token that would lengthen a repeated phrase: the longer, the more.",
        apply=penalties.dry,
        default=0.0,
        limits=(0, 10),
        stops=_hundredths(5, 300, 5),
        is_penalty=True,
        spelled=_as("dry_multiplier", "llama.cpp"),
        sampler="dry",
    ),
    Filter(
        key="top_n_sigma",
        name="top-n-sigma",
        help="Keep the scores within this many standard deviations of the best.",
        apply=cuts.top_n_sigma,
        default=0.0,
        limits=(0, 100),
        stops=_hundredths(400, 10, -10),
        spelled=_as("top_n_sigma", "llama.cpp"),
        sampler="top_n_sigma",
    ),
    Filter(
        key="typical_p",
        name="typical",
        help="Keep this share of the chance, from the tokens nearest to the usual surprise.",
        apply=cuts.typical,
        default=1.0,
        limits=(0.001, 1),
        stops=_hundredths(99, 1, -1),
        spelled=_as("typical_p", "transformers", "llama.cpp", "Ollama"),
        processor="TypicalLogitsWarper",
        sampler="typ_p",
    ),
    Filter(
        key="xtc_probability",
        name="XTC",
        help="How often to cut the top choices: all over the threshold, but the last.",
        apply=cuts.xtc,
        default=0.0,
        limits=(0, 1),
        stops=_hundredths(5, 100, 5),
        spelled=_as("xtc_probability", "llama.cpp"),
        sampler="xtc",
    ),
    Filter(
        key="xtc_threshold",
        name="XTC threshold",
        help="The chance from which XTC counts a token as a top choice.",
        default=0.1,
        limits=(0, 1),
        stops=_hundredths(50, 1, -1),
        spelled=_as("xtc_threshold", "llama.cpp"),
    ),
]
