"""How surprised one model, or two, is by each token of a text."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smolviz.analysis.compare.windows import LONGEST_WINDOW, expected, stretches, tokens_of
from smolviz.formatting import counted, exponential
from smolviz.model.engines.engine import Context

if TYPE_CHECKING:
    from smolviz.model.model import Model

_PROBE = "The cat, 12\n\né"


class Surprise(NamedTuple):
    """At one token. The first has no figures, and two tokenizers have no KL divergence."""

    token: int
    bits: float | None = None
    other_bits: float | None = None
    kl_bits: float | None = None  # from the first model to the second, just before this token
    agree: bool | None = None  # on the top token there


class Reading(NamedTuple):
    """A text, and one model's tokens of it. `tokens` can be asked for again."""

    model: Model
    text: str
    tokens: Callable[[], Iterable[int]]

    @classmethod
    def of_text(cls, model: Model, text: str) -> Reading:
        return cls(model, text, lambda: tokens_of(model.tokenizer, text))

    @classmethod
    def of_tokens(cls, model: Model, tokens: Context) -> Reading:
        return cls(model, model.text_for(tokens), lambda: tokens)


def share_tokens(model: Model, other: Model) -> bool:
    """Whether an id means the same to both. A spread of a few hundred shows it."""
    ours, theirs = model.tokenizer, other.tokenizer
    spread = range(0, ours.size, ours.size // 400 + 1)
    return (
        ours.size == theirs.size
        and ours.encode(_PROBE) == theirs.encode(_PROBE)
        and all(ours.piece(each).data == theirs.piece(each).data for each in spread)
    )


def window_for(model: Model, other: Model | None, most: int = LONGEST_WINDOW) -> int:
    """Two models that share their tokens must see the same ones."""
    both = [model, other] if other and share_tokens(model, other) else [model]
    return min(most, *(each.engine.context_limit for each in both))


def surprises(
    reading: Reading, other: Model | None, most: int = LONGEST_WINDOW
) -> Iterator[Surprise | None]:
    """One for each token. None comes between passes."""
    model = reading.model
    if other and not share_tokens(model, other):
        theirs = Reading.of_text(other, reading.text)
        yield from _by_bytes(
            reading, theirs, surprises(reading, None, most), surprises(theirs, None, most)
        )
        return
    yield from map(Surprise, islice(reading.tokens(), 1))
    window, start = window_for(model, other, most), model.tokenizer.start
    second = stretches(other.engine, reading.tokens(), window, start) if other else iter(())
    for stretch in stretches(model.engine, reading.tokens(), window, start):
        yield None
        if not stretch:
            continue
        own = expected(stretch)
        columns: list[NDArray[Any]] = [stretch.tokens, own.surprisal_bits]
        for paired in second:
            yield None
            if paired:
                theirs_now = expected(paired)
                mean_gap = np.vecdot(own.weights, own.gaps - theirs_now.gaps) / np.exp(
                    own.log_totals
                )
                kl = np.maximum(mean_gap - own.log_totals + theirs_now.log_totals, 0) / math.log(2)
                columns += [
                    theirs_now.surprisal_bits,
                    kl,
                    own.gaps.argmax(1) == theirs_now.gaps.argmax(1),
                ]
                break
        yield from map(Surprise, *(each.tolist() for each in columns), strict=True)


def added_bytes(reading: Reading) -> int:
    """Those that its tokens spell before the text: a start token, and perhaps a space."""
    tokenizer, opening = reading.model.tokenizer, reading.text[:1]
    return len(b"".join(tokenizer.piece(each).data for each in tokenizer.encode(opening))) - len(
        opening.encode()
    )


def _by_bytes(
    ours: Reading, theirs: Reading, own: Iterator[Surprise | None], other: Iterator[Surprise | None]
) -> Iterator[Surprise | None]:
    """Each of the second model's tokens has its bits spread evenly over its bytes."""
    at, reached = -added_bytes(ours), -added_bytes(theirs)
    waiting: deque[tuple[int, int, float | None]] = deque()  # each one's start, end and bits
    for surprise in own:
        if not surprise:
            yield None
            continue
        start, at = at, at + len(ours.model.tokenizer.piece(surprise.token).data)
        while reached < at and (found := next(other, False)) is not False:
            yield None
            if isinstance(found, Surprise):
                before, reached = (
                    reached,
                    reached + len(theirs.model.tokenizer.piece(found.token).data),
                )
                waiting.append((before, reached, found.bits))
        while waiting and waiting[0][1] <= max(start, 0):
            waiting.popleft()
        shares = [
            (bits, (min(end, at) - max(first, start, 0)) / (end - max(first, 0)))
            for first, end, bits in waiting
            if first < min(at, end)
        ]
        is_known = (
            surprise.bits is not None
            and shares
            and at <= reached
            and all(bits is not None for bits, _ in shares)
        )
        yield (
            surprise._replace(other_bits=sum((bits or 0) * share for bits, share in shares))
            if is_known
            else surprise
        )


@dataclass
class Totals:
    """Sums over the tokens that every model in question scored."""

    has_other: bool
    tokens: int = 0
    bytes: int = 0
    bits: float = 0
    other_bits: float = 0
    kl_bits: float | None = None
    agreed: int = 0
    first_kl_bits: float = 0  # Quantising often upsets a model most after one token alone.

    def add(self, surprise: Surprise, length: int) -> None:
        _, bits, other_bits, kl_bits, agree = surprise
        if bits is not None and (other_bits is not None or not self.has_other):
            self.first_kl_bits += (kl_bits or 0) * (not self.tokens)
            self.tokens += 1
            self.bytes += length
            self.bits += bits
            self.other_bits += other_bits or 0
            self.agreed += bool(agree)
            self.kl_bits = None if kl_bits is None else (self.kl_bits or 0) + kl_bits

    def losses(self, title: str, other_title: str = "") -> list[str]:
        """A line for each model."""
        if not self.tokens:
            return ["The text is too short: its first token has no score."]
        both = [(title, self.bits), *[(other_title, self.other_bits)] * self.has_other]
        if self.has_other and self.kl_bits is None:
            return [f"{name}: {bits / max(1, self.bytes):.3f} bits per byte" for name, bits in both]
        means = (
            (name, bits / self.tokens, bits / self.tokens * math.log(2)) for name, bits in both
        )
        return [
            f"{name}: loss {bits:.3f} bits ({nats:.3f} nats), perplexity {exponential(nats)}"
            for name, bits, nats in means
        ]

    def likeness(self) -> str:
        if not (self.has_other and self.tokens):
            return ""
        if self.kl_bits is None:
            return (
                "Their tokenizers differ, so they are compared by the byte, and have no KL "
                "divergence."
            )
        rest = (self.kl_bits - self.first_kl_bits) / max(1, self.tokens - 1)
        without = f" ({rest:.3g} without position 1)" * (
            self.tokens > 2 and rest < 0.8 * self.kl_bits / self.tokens
        )
        return (
            f"Mean KL divergence {self.kl_bits / self.tokens:.3g} bits{without}. Their top tokens "
            "agree at "
            f"{self.agreed:,} of {counted(self.tokens, 'position')} "
            f"({self.agreed / self.tokens:.0%})."
        )
