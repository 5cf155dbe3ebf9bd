"""What every way of running a model offers: scores for any text, reusing what it has read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from smolviz.model.progress import Progress
from smolviz.sampling.prediction import Floats

type Context = tuple[int, ...]
# Takes texts, each a token longer than one that it had last time, and gives their logits.
type Batch = Callable[[Sequence[Context]], Floats]

CHUNK = 256


def shared_length(left: Sequence[object], right: Sequence[object]) -> int:
    """How far two sequences agree. Comparing halves keeps the work out of Python's loops."""
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        if left[low:middle] == right[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


class Engine(ABC):
    """Use it from one thread only."""

    context_limit: int
    vocabulary_size: int
    bytes_per_position: int
    approximate = False

    def __init__(self) -> None:
        self.held: Context = ()  # the tokens whose keys and values are in the cache
        self.positions_computed = 0

    def read(self, tokens: Context) -> Iterator[Progress]:
        """Work through a long text in chunks, so that `logits` has one short pass left."""
        while len(tokens) - (done := shared_length(self.held, tokens)) > CHUNK:
            yield Progress("Reading the text", done, len(tokens), "tokens")
            # Other work may have used the cache during that pause.
            self._hold(tokens[: shared_length(self.held, tokens) + CHUNK], len(tokens))

    def forget(self, length: int) -> None:
        """Drop all that the cache holds past `length` tokens."""
        self.held = self.held[:length]

    def replaced(self) -> bool:
        """Whether files that smolviz built for this engine are no longer the ones it opened."""
        return False

    def most_rows(self, length: int) -> int:
        """How many texts of this length `fork` may take at once."""
        return 1

    def fork(self, tokens: Context, rows: int, steps: int) -> Batch:
        """Room to continue `tokens` in up to `rows` ways side by side."""
        raise NotImplementedError

    @abstractmethod
    def logits(self, tokens: Context, count: int = 1) -> Floats:
        """One row of scores after each of the last `count` tokens."""

    @abstractmethod
    def blank(self) -> Self:
        """The same model with an empty cache of its own."""

    @abstractmethod
    def _hold(self, tokens: Context, room: int) -> None:
        """Get these tokens into the cache, which will soon need `room` positions."""
