"""Llama's operations again, each with its way back.

Training must know, for every weight, how the loss would change if that weight grew a little. That
is its gradient. The chain rule finds them all in one sweep. Going forward, each operation computes
its result, and leaves a note: given the gradient of that result, how to get the gradients of its
inputs. Going back, the notes are followed from the loss to the first operation.

A value that was used twice gets the sum of two gradients. That is all that there is to it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from smolviz.model.architectures import llama
from smolviz.model.config import Config, Rotary
from smolviz.sampling.prediction import Floats, Ids

type Names = tuple[str, ...]  # Matrices that take the same input are kept as one.
type WeightOf = Callable[[Names, tuple[int, ...]], Value]


@dataclass(eq=False, slots=True)
class Value:
    """Some numbers and, once the way back has reached them, the gradient of each."""

    data: Any
    gradient: Any = None

    def receive(self, gradient: Any) -> None:
        self.gradient = gradient if self.gradient is None else self.gradient + gradient


class Pass:
    """Some windows of text, run forward. Each value has one row for each of their tokens."""

    def __init__(self, config: Config, weight_of: WeightOf, windows: Ids) -> None:
        self.shape = shape = llama.read_shape(config)
        self.attention_width = 3 * shape.heads * shape.head_size
        self._weight_of = weight_of
        self._windows = windows
        self._notes: list[tuple[Value, Callable[[Any], None]]] = []
        llama.describe(self, config)

    def _result(self, data: Any, back: Callable[[Any], None]) -> Value:
        self._notes.append((result := Value(data), back))
        return result

    # From the scores to the loss, and back

    def chances(self) -> Floats:
        """Softmax: the chance of every token, after each position."""
        weights = np.exp(self.logits.data - self.logits.data.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def backward(self, truth: Ids, share: float = 1) -> None:
        """Give every weight its gradient of the loss. `truth` has each position's next token.

        The loss is the mean of minus the log of the true tokens' chances, times `share`.
        """
        gradient, true = self.chances(), (np.arange(truth.size), truth.ravel())
        # Raising a score raises the loss by that token's chance; for the true one, by that less 1.
        gradient[true] -= 1
        gradient *= share / truth.size
        self.logits.receive(gradient)
        while self._notes:
            result, back = self._notes.pop()
            back(result.gradient)

    # Arithmetic

    def add_to_state(self, state: Value, addition: Value) -> Value:
        def back(gradient: Any) -> None:
            """A sum passes its gradient on whole. This is how it reaches the earliest layers."""
            state.receive(gradient)
            addition.receive(gradient)

        return self._result(state.data + addition.data, back)

    def multiply(self, left: Value, right: Value) -> Value:
        def back(gradient: Any) -> None:
            """Each factor matters as much as the other is large."""
            left.receive(gradient * right.data)
            right.receive(gradient * left.data)

        return self._result(left.data * right.data, back)

    def linear(self, value: Value, names: Sequence[str], width: int, bias: bool) -> Value:
        assert not bias
        matrix = self._weight_of(tuple(names), (width, value.data.shape[1]))

        def back(gradient: Any) -> None:
            """The same rule as for `multiply`, summed over every product that each is in."""
            matrix.receive(gradient.T @ value.data)
            value.receive(gradient @ matrix.data)

        return self._result(value.data @ matrix.data.T, back)

    def silu(self, value: Value) -> Value:
        sigmoid = 1 / (1 + np.exp(-value.data))
        result = value.data * sigmoid

        def back(gradient: Any) -> None:
            """Times the slope of the curve at each number."""
            value.receive(gradient * (sigmoid + result * (1 - sigmoid)))

        return self._result(result, back)

    def rms_norm(self, value: Value, name: str, epsilon: float) -> Value:
        width = value.data.shape[1]
        scale = self._weight_of((name,), (width,))
        shrink = 1 / np.sqrt(np.vecdot(value.data, value.data)[:, None] / width + epsilon)
        unit = value.data * shrink

        def back(gradient: Any) -> None:
            """A row's length makes no difference, so the part that would change it is taken out."""
            scale.receive(np.einsum("tw,tw->w", gradient, unit))
            gradient = gradient * scale.data
            value.receive((gradient - unit * (np.vecdot(gradient, unit)[:, None] / width)) * shrink)

        return self._result(unit * scale.data, back)

    # The two ends

    def embed_tokens(self, name: str) -> Value:
        table = self._weight_of((name,), (self.shape.vocabulary, self.shape.hidden))
        ids = self._windows.ravel()

        def back(gradient: Any) -> None:
            """A row gets the gradients of all the places where its token stood."""
            stood = np.zeros((len(table.data), len(ids)), np.float32)
            stood[ids, np.arange(len(ids))] = 1
            table.receive(stood @ gradient)

        return self._result(table.data[ids], back)

    def score(self, state: Value, embedding: str, tied: bool) -> None:
        self.logits = self.linear(
            state, [embedding if tied else "lm_head"], self.shape.vocabulary, False
        )

    # Attention

    def rotation(self, rotary: Rotary) -> Any:
        """Turning a pair of numbers is multiplying a complex number."""
        return np.exp(1j * np.outer(np.arange(self._windows.shape[1]), rotary.speeds)).astype(
            np.complex64
        )

    def attend(self, packed: Value, rotation: Any) -> Value:
        (count, length), heads, size = self._windows.shape, self.shape.heads, self.shape.head_size

        def by_head(rows: Any) -> Any:
            """Seen as [query, key or value; window; head; token; number]."""
            return rows.reshape(count, length, -1, heads, size).transpose(2, 0, 3, 1, 4)

        given, turn = by_head(packed.data), rotation * size**-0.25  # The match is over √size.
        (queries, keys), values = _turned(given[:2], turn), given[2]
        # A column for each token that reads, and a row for each that is read.
        shares = keys @ queries.mT
        shares += _later(length)
        shares -= shares.max(axis=-2, keepdims=True)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=-2, keepdims=True)
        mixes = np.empty((count * length, heads * size), np.float32)
        np.matmul(shares.mT, values, out=by_head(mixes)[0])

        def back(gradient: Any) -> None:
            of_mixes, of_packed = by_head(gradient)[0], np.empty_like(packed.data)
            np.matmul(shares, of_mixes, out=by_head(of_packed)[2])
            # The shares add up to 1, so a match gains only by how far its value beats the mix.
            of_matches = values @ of_mixes.mT
            of_matches -= np.vecdot(of_mixes, by_head(mixes)[0])[..., None, :]
            of_matches *= shares
            of_turned = np.stack([of_matches.mT @ keys, of_matches @ queries])
            _turn_back(of_turned, turn, by_head(of_packed)[:2])
            packed.receive(of_packed)

        return self._result(mixes, back)

    # These only mark out a graph, and here there is none.

    def start_state(self, embedding: Value) -> Value:
        return embedding

    def start_output(self, state: Value) -> Value:
        return state

    def layers(self) -> Iterator[int]:
        return iter(range(self.shape.layers))

    def part(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()


@cache
def _later(length: int) -> Floats:
    """Minus infinity where a token would read a later one."""
    return np.tril(np.full((length, length), -np.inf, np.float32), -1)


def _turned(vectors: Any, turn: Any) -> Any:
    """Each number of the first half pairs with one of the second, and they end up side by side."""
    half = vectors.shape[-1] // 2
    pairs = np.empty((*vectors.shape[:-1], half), np.complex64)
    pairs.real, pairs.imag = vectors[..., :half], vectors[..., half:]
    pairs *= turn
    return pairs.view(np.float32)


def _turn_back(gradient: Any, turn: Any, out: Any) -> None:
    pairs, half = gradient.view(np.complex64) * turn.conj(), out.shape[-1] // 2
    out[..., :half], out[..., half:] = pairs.real, pairs.imag
