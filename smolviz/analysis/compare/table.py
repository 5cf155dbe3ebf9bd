"""A scored text as a table, whose rows are worked out as they are read."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from smolviz.analysis.compare.surprise import Reading, Surprise, Totals, surprises, window_for
from smolviz.analysis.meter import Meter
from smolviz.analysis.table import Row, Table
from smolviz.formatting import counted
from smolviz.model.progress import Progress
from smolviz.model.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from smolviz.model.model import Model

_MOST_KEPT = 20_000  # Beyond that, reading the rows again scores the text again.


def columns_for(has_other: bool) -> list[str]:
    other = ["other_surprisal_bits", "kl_bits", "top_agrees"] * has_other
    return ["position", "token_id", "token", "surprisal_bits", *other, "token_hex"]


def rows_of(vocabulary: Vocabulary, found: Iterable[Surprise], has_other: bool) -> Iterator[Row]:
    for position, (token, bits, other_bits, kl_bits, agree) in enumerate(found):
        other, data = (
            (other_bits, kl_bits, None if agree is None else int(agree)) * has_other,
            vocabulary.piece(token).data,
        )
        yield (
            position,
            token,
            vocabulary.label(token),
            bits,
            *other,
            f"0x{data.hex()}" if data else None,
        )


class ScoreTable(Table):
    """A row for each token. `totals` and `summary` need no memory for the rows."""

    _results = (*Table._results, "_totals", "_about")

    def __init__(self, reading: Reading, other: Model | None, window: int) -> None:
        model = reading.model
        super().__init__(
            columns_for(bool(other)), lambda: rows_of(model.tokenizer, self._score(), bool(other))
        )
        self._job = reading, other, window
        self._about = model.title, other.title if other else "", window_for(model, other, window)
        self._totals: Totals | None = None
        self._kept: list[Surprise] = []

    def _score(self) -> Iterator[Surprise]:
        if self._kept:
            yield from self._kept
            return
        (reading, other, _), done = self._job, 0
        kept: list[Surprise] = []
        totals, size = Totals(bool(other)), len(reading.text.encode())
        with closing(Meter()) as meter:
            for surprise in filter(None, surprises(*self._job)):
                totals.add(
                    surprise, length := len(reading.model.tokenizer.piece(surprise.token).data)
                )
                meter(Progress("Scoring", min(done := done + length, size), size))
                kept += [surprise] * (len(kept) <= _MOST_KEPT)
                yield surprise
        self._totals, self._kept = totals, kept if len(kept) <= _MOST_KEPT else []
        self.caption = " ".join(f"{line.rstrip('.')}." for line in self.summary.splitlines())

    @property
    def totals(self) -> Totals:
        if not self._totals:
            for _ in self._score():
                pass
        assert self._totals
        return self._totals

    @property
    def summary(self) -> str:
        """The loss and the perplexity, and the method."""
        (title, other, window), totals = self._about, self.totals
        method = f"{counted(totals.tokens, 'token')} scored, each after all the text before it."
        if totals.tokens >= window:
            method = (
                f"{counted(totals.tokens, 'token')} scored once each, in windows of {window:,} "
                "that overlap by half. "
                f"So each has at least {window // 2:,} before it, or else all the text."
            )
        return "\n".join(filter(None, [*totals.losses(title, other), totals.likeness(), method]))
