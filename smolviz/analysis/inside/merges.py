"""How byte-pair encoding built a word's tokens."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context

if TYPE_CHECKING:
    from smolviz.model.text.tokenizer import Tokenizer

_LONGEST_WORD = 16  # bytes, unless one token has more


class Merge(NamedTuple):
    """Two neighbours become one. The places count the word's first pieces."""

    start: int
    middle: int
    end: int
    rule: int | None  # its place in the tokenizer's list, from 0; None for a word taken whole


class Word(NamedTuple):
    """A word's first pieces, and the merges that made its tokens of them, in order."""

    pieces: list[bytes]
    merges: list[Merge]
    tokens: dict[tuple[int, int], int]  # by start and end
    rules: int


def replay(tokenizer: Tokenizer, context: Context, position: int) -> Iterator[Word]:
    """No merge ever crossed from one of the final tokens to another, so none is tried."""
    if tokenizer.is_added(context[position]):
        label = tokenizer.label(context[position])
        raise SmolvizError(f"{label} is matched whole, before any merge. Click another chip.")
    rules, tokens = tokenizer.merge_rules, _word_at(tokenizer, context, position)
    spellings = [tokenizer.first_pieces(token) for token in tokens]
    pieces = [piece for spelling in spellings for piece in spelling]
    bounds = [0, *accumulate(map(len, spellings))]
    cuts, merges = list(range(len(pieces) + 1)), []
    while True:
        possible = [
            (rule, start, middle, end)
            for start, middle, end in zip(cuts, cuts[1:], cuts[2:], strict=False)
            for pair in [("".join(pieces[start:middle]), "".join(pieces[middle:end]))]
            if middle not in bounds and (rule := rules.get(pair)) is not None
        ]
        if not possible:
            break
        rule, start, middle, end = min(possible)  # the earliest rule, at its leftmost place
        merges.append(Merge(start, middle, end, rule))
        cuts.remove(middle)
    for start, end in pairwise(bounds):
        if left_apart := [cut for cut in cuts if start < cut < end]:
            merges.append(Merge(start, left_apart[0], end, None))
    spans = dict(zip(pairwise(bounds), tokens, strict=True))
    yield Word([tokenizer.bytes_of(piece) for piece in pieces], merges, spans, len(rules))


def _word_at(tokenizer: Tokenizer, context: Context, position: int) -> Context:
    def data(at: int) -> bytes:
        return tokenizer.piece(context[at]).data

    def joins(at: int) -> bool:
        """Whether this token goes on with the word of the one before it."""
        if not 0 < at < len(context) or any(map(tokenizer.is_added, context[at - 1 : at + 1])):
            return False
        edge = data(at - 1)[-1:], data(at)[:1]
        return all(byte.isalnum() or not byte.isascii() for byte in edge)

    start, end, room = position, position + 1, _LONGEST_WORD - len(data(position))
    while joins(start) and len(data(start - 1)) <= room:
        room -= len(data(start := start - 1))
    while joins(end) and len(data(end)) <= room:
        room, end = room - len(data(end)), end + 1
    return context[start:end]
