"""What is on show. It lives here, not in widgets, so that it is kept and a lesson can set it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from smolviz.analysis.runs import MOST_RUNS
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.settings import Settings
from smolviz.sampling.tally import MOST_PICKS
from smolviz.text import MOST_CHARACTERS

# Each tab is a file or folder of that name in ui/tabs.
Tab = Literal["next", "picks", "runs", "surprise", "inside", "compare", "why", "train"]
InsidePage = Literal[
    "tokens",
    "embedding",
    "drift",
    "layers",
    "attention",
    "heads",
    "position",
    "neurons",
    "scores",
    "lens",
    "positions",
    "weights",
    "cost",
]
Matrix = Literal[
    "tokens", "positions", "query", "key", "value", "output", "gate", "up", "down", "scores"
]
WhyPage = Literal["words", "parts", "swap"]
WhyMap = Literal["parts", "removal"]
ComparePage = Literal["next", "text", "answers"]
TrainPage = Literal["tokenizer", "learning", "step"]
Colouring = Literal["plain", "surprisal", "entropy"]
HistoryPage = Literal["steps", "branches"]

FEWEST_BARS = 5
LAST_STAGE = 3
A_BESIDE_B = "a_b"
MOST_RUN_LENGTH = 1000
LONGEST_FIELD = 400
LONGEST_OTHER = 20_000
# These say only where a person is looking, so changing them makes no unsaved work.
NAVIGATION = (
    "tab",
    "inside",
    "history",
    "experiment",
    "why_page",
    "why_map",
    "part",
    "span",
    "train_page",
    "stage",
    "show_chat",
    "compare_page",
)
WHY_QUESTION = ("why", "rival", "watch", "span", "part")
Typed = Annotated[str, Meta(max_length=LONGEST_FIELD)]


class View(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The tab, and every option of every tab."""

    tab: Tab = "next"
    inside: InsidePage = "weights"
    bars: Annotated[int, Meta(ge=FEWEST_BARS, le=MOST_CANDIDATES)] = 10
    log_scale: bool = False
    show_math: bool = False
    guess_first: bool = False
    colour: Colouring = "plain"
    picks: Annotated[int, Meta(ge=1, le=MOST_PICKS)] = 1000
    layer: Annotated[int, Meta(ge=0, le=10_000)] = 0  # from 1; 0 is the one most worth seeing
    head: Annotated[int, Meta(ge=0, le=10_000)] = 0  # likewise
    skip_first: bool = False
    source: Annotated[int, Meta(ge=0)] | None = None  # the position that heads are ordered by
    neuron: Annotated[int, Meta(ge=0)] | None = None  # None is the most active.
    matrix: Matrix = "query"
    embed: Typed = ""  # in place of the selected token
    similar_to: Typed = ""
    first_text: Typed = "He sat fishing on the river bank"
    second_text: Typed = "She paid the money into the bank"
    why: Typed = ""  # the token to explain, as typed in Find; or else the likeliest
    rival: Typed = ""
    other: Annotated[str, Meta(max_length=LONGEST_OTHER)] = ""  # the text to borrow states from
    watch: Typed = ""
    span: tuple[Annotated[int, Meta(ge=0)], Annotated[int, Meta(ge=0)]] = (0, 0)  # opened
    part: Typed = ""  # such as 24.5; or else the head that pushes most
    why_page: WhyPage = "words"
    why_map: WhyMap = "parts"
    train_page: TrainPage = "learning"
    train_prompt: Typed = ""  # or else the text's opening words
    sentence: Typed = ""  # for one step, slowly; likewise
    stage: Annotated[int, Meta(ge=0, le=LAST_STAGE)] = 0  # of that step
    compare_with: str = ""
    compare_page: ComparePage = "next"
    wordings: Annotated[str, Meta(max_length=LONGEST_OTHER)] = ""  # one to a line
    answers: Annotated[str, Meta(max_length=LONGEST_OTHER)] = ""  # likewise
    both_answer: bool | None = None  # None is yes, once a second model has been chosen.
    compare_chat: bool | None = None  # None follows the prompt's own Chat switch.
    find: Typed = ""
    history: HistoryPage = "steps"
    show_chat: bool = True  # in place of the history, while Chat is on
    message: Annotated[str, Meta(max_length=MOST_CHARACTERS)] = ""  # typed, but not yet sent
    samplers: tuple[Typed, ...] = ()  # the keys of those that were added, even if they are off
    show_chain: bool = False
    vary: Typed = "temperature"  # in Runs: a setting's key, or A_BESIDE_B
    temperatures: Typed = ""  # for Runs, as typed
    values: Typed = ""  # likewise, for any other setting
    settings_a: Settings | None = None
    runs_each: Annotated[int, Meta(ge=1, le=MOST_RUNS)] = 3
    run_length: Annotated[int, Meta(ge=1, le=MOST_RUN_LENGTH)] = 48
    experiment: Annotated[int, Meta(ge=0)] = 0  # from 1; 0 is the newest

    def for_new_work(self) -> View:
        """The same tab and options, without what was typed for the old work."""
        typed = dict.fromkeys(
            (
                "find",
                "temperatures",
                "embed",
                "similar_to",
                "other",
                "message",
                "wordings",
                "answers",
            ),
            "",
        )
        return replace(self.for_new_text(), experiment=0, **typed)

    def for_new_text(self) -> View:
        """Without the question that Why was asked about the old text."""
        return replace(self, **{key: getattr(View(), key) for key in WHY_QUESTION})
