"""What is on show. It lives here, not in widgets, so that a lesson can set it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.tally import MOST_PICKS

Tab = Literal["next", "picks", "runs", "surprise", "inside", "compare"]
InsidePage = Literal["weights", "embedding", "layers", "attention", "lens", "cost"]
Colouring = Literal["plain", "surprisal", "entropy"]

FEWEST_BARS = 5


class View(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    tab: Tab = "next"
    inside: InsidePage = "weights"
    bars: Annotated[int, Meta(ge=FEWEST_BARS, le=MOST_CANDIDATES)] = 10
    log_scale: bool = False
    show_math: bool = False
    guess_first: bool = False
    colour: Colouring = "plain"
    picks: Annotated[int, Meta(ge=1, le=MOST_PICKS)] = 1000
    layer: Annotated[int, Meta(ge=0, le=10_000)] = 0  # from 1; 0 is the mean of them all
    head: Annotated[int, Meta(ge=0, le=10_000)] = 0  # likewise
    skip_first: bool = False
    compare_with: str = ""
