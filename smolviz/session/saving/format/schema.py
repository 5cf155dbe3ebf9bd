"""Session format 2, as it is on disk. docs/formats.md describes it.

Nothing here is a run-time type, so those can change freely. A key that a later release adds must
be optional. An unknown key is refused, so no release drops what it cannot show.
"""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

FORMAT = "smolviz-session"
VERSION = 2
MOST_BYTES = 1_000_000_000

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Rank = Annotated[int, Meta(ge=1)]
Logit = Annotated[float, Meta(ge=-1e30, le=1e30)]
Probability = Annotated[float, Meta(ge=0, le=1)]
# Settings and views are objects with the names that options and lessons use, so a new sampler or
# a new field needs no change here.
Named = Raw


class _Record(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    pass


class Model(_Record):
    """A model's identity, and the text of each token that the file uses."""

    name: Annotated[str, Meta(min_length=1, max_length=4096)]
    revision: str
    vocabulary_size: Count
    pieces: dict[Count, Annotated[str, Meta(max_length=4096)]]  # each token's bytes, in hex
    special: list[Count]


class Verdict(_Record):
    """How well the model expected one token."""

    rank: Rank
    logit: Logit
    surprisal_bits: Annotated[float, Meta(ge=0, le=1e30)]
    entropy_bits: Annotated[float, Meta(ge=0, le=64)]


class Candidates(_Record):
    """The top of the distribution that a token was drawn from."""

    tokens: tuple[Count, ...]
    ranks: tuple[Rank, ...]
    logits: tuple[Logit, ...]
    probabilities: tuple[Probability, ...]
    removed_by: tuple[str, ...]
    log_total: Logit
    penalised: tuple[Count, ...] = ()


class Pick(_Record):
    """One generated token."""

    token: Count
    roll: Probability | None
    span: tuple[Probability, Probability]
    settings: Named
    verdict: Verdict
    candidates: Candidates


class Message(_Record):
    """One turn of a chat."""

    role: str
    content: str


class Prompt(_Record):
    """A root of the tree."""

    id: int
    model: Count  # an index into the same object's models
    text: Annotated[str, Meta(max_length=4_000_000)]
    chat: bool
    tokens: tuple[Count, ...]
    verdicts: list[Verdict]
    page: Count = 0
    messages: tuple[Message, ...] = ()  # before `text`, which is the user's last
    prefill: str = ""


class Step(_Record):
    """A pick and its place in the tree."""

    id: int
    parent: int
    pick: Pick


class Experiment(_Record):
    """What one press of Run began from."""

    prompt: Prompt  # its own copy, whose id is the experiment's
    picks: list[Raw]  # between the prompt and the runs
    length: Annotated[int, Meta(ge=1, le=1_000_000)]
    settings: Annotated[list[Named], Meta(min_length=1, max_length=1000)]  # of each run


class Run(_Record):
    """The picks of one run, or some more of them."""

    experiment: int
    index: Count
    picks: list[Raw]
    finished: bool
    first: Count = 0  # how many of its picks came in earlier lines of an autosave
    stopped: bool = False


class Sweep(_Record):
    """One of Why's experiments, as far as it ran."""

    kind: Literal["words", "removal", "swap"]
    revision: str
    off: str
    context: tuple[Count, ...]
    tokens: tuple[Count, ...]
    shape: tuple[Rank, ...]
    chances: list[Probability | None]
    spans: tuple[tuple[Count, Count], ...] = ()
    other: tuple[Count, ...] = ()


class Response(_Record):
    """To the question on a lesson's page."""

    given: str = ""
    first: str | None = None
    from_model: str = ""


class Workspace(_Record):
    """Where the user stands in a tree, and with which settings."""

    current: int
    settings: Named
    view: Named
    pins: dict[str, tuple[Count, ...]] = {}
    selected: Count | None = None
    page: Count = 0
    needs_setup: bool = False
    sweeps: list[Sweep] = []
    response: Response | None = None


class Summary(_Record):
    """The last line of an autosave: all that Earlier work and a launch need to know of it."""

    text: str  # the start of the prompt, or the lesson's title
    prompts: Count = 0
    steps: Count = 0
    runs: Count = 0
    unsaved: bool = False
    file: str = ""  # where it was saved, as a file: URI
    file_digest: str = ""
    lesson_digest: str = ""
    lesson_autosave: str = ""  # the name of the lesson's own autosave, while one is open
    # Where the user was. An autosave of saved work is cut down to its summary.
    page: Count = 0
    place: Count | None = None
    tab: str = ""


class Session(_Record):
    """A session file, or one line of an autosave."""

    format: str
    version: int
    lesson: str = ""  # the text of its file
    page: Count | None = None
    student: str = ""
    workspaces: list[Workspace] = []
    models: list[Model] = []
    prompts: list[Prompt] = []
    # Steps and picks are converted one by one, which leaves gaps for the window's thread to run in.
    steps: list[Raw] = []
    experiments: list[Experiment] = []
    runs: list[Run] = []
    summary: Summary | None = None
