"""The few operations that every architecture is written in.

A value is the name of an ONNX tensor of shape [rows, tokens, width].
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Rotary, Shape
from smolviz.model.files.checkpoint import Change, Checkpoint
from smolviz.model.graph.attention import attention
from smolviz.model.graph.weights import Index, Rotation
from smolviz.model.graph.writer import GraphWriter
from smolviz.model.progress import Progress, Report
from smolviz.sampling.prediction import Floats


class Graph:
    """A model's arithmetic, written one operation at a time."""

    def __init__(
        self,
        shape: Shape,
        checkpoint: Checkpoint,
        writer: GraphWriter,
        report: Report,
        rounding: Change,
    ) -> None:
        self.shape = shape
        self.index = Index(Counter(), {}, defaultdict(list))
        self._token_table = self._state = ""
        self._matrix_inputs: list[str] = []  # in the part that is being written
        self._checkpoint = checkpoint
        self._writer = writer
        self._report = report
        self._rounding = rounding
        self._layer = 0
        self._part = "embeddings"
        self._widths = [
            heads * shape.head_size
            for heads in (shape.heads, shape.key_value_heads, shape.key_value_heads)
        ]
        # A query, a key and a value for each head, side by side.
        self.attention_width = sum(self._widths)

    # The outline of a model

    def embed_tokens(self, name: str, scale: float = 1) -> str:
        # A tied table is stored once, under either of its names.
        stored = f"{name}.weight" if f"{name}.weight" in self._checkpoint else "lm_head.weight"
        self._token_table = self._weight(stored, self.shape.vocabulary, self.shape.hidden)
        rows = self._writer.node("Gather", self._table("tokens", self._token_table), "tokens")
        self.index.embedding_scale = scale
        return (
            rows
            if scale == 1
            else self.multiply(rows, self._writer.weight("scale", np.array([scale])))
        )

    def embed_positions(self, name: str) -> str:
        table = self._weight(f"{name}.weight", self.shape.context, self.shape.hidden)
        return self._writer.node("Gather", self._table("positions", table), "positions")

    def start_state(self, embedding: str) -> str:
        """A pass that resumes at a later layer is given its states instead."""
        node = self._writer.node
        given, own = (lambda: [node("Identity", "given")]), (lambda: [node("Identity", embedding)])
        self._state = self._writer.either("resuming", given, own)[0]
        return self._state

    def layers(self) -> Iterator[int]:
        for layer in range(self.shape.layers):
            self._report(Progress("Preparing the model", layer, self.shape.layers))
            self._layer = layer
            self._writer.start_layer()
            yield layer

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """Name the nodes made inside, and count their weights, as this part of the layer."""
        self._part, self._matrix_inputs = name, []
        self.index.matrices[name].append([])
        self._writer.scope = f"{self._layer}/{name}"
        yield
        self._part = "embeddings"

    def add_to_state(self, state: str, addition: str) -> str:
        """The feed-forward's addition ends the layer. A trace has the taps in this order."""
        writer, (first, *_, last) = self._writer, self._matrix_inputs
        if self._part == "attention":
            writer.layer.taps += [last, addition]
            return self.add(state, addition)
        addition = self.multiply(addition, f"feed_forward.{self._layer}")
        writer.layer.taps += [first, last, addition]
        self._state = writer.finish_layer(self._layer, self._state, self.add(state, addition))
        return self._state

    def start_output(self, state: str) -> str:
        """What follows is a graph of its own, so that it can read any position or layer."""
        return self._writer.start_head(state)

    def score(self, state: str, embedding: str, tied: bool) -> None:
        table = self._token_table
        if not tied or (table != "lm_head.weight" and self._differs_from_output_table(table)):
            self._read(f"{embedding}.weight", count=False)  # An untied model must have both.
            table = self._weight("lm_head.weight", self.shape.vocabulary, self.shape.hidden)
        self._writer.node("Gemm", state, self._table("output", table), transB=1)
        self._writer.finish_head(state)

    def _differs_from_output_table(self, table: str) -> bool:
        """Like transformers, trust two different stored tables over a config that ties them."""
        return "lm_head.weight" in self._checkpoint and not np.array_equal(
            self._checkpoint.read(table), self._checkpoint.read("lm_head.weight")
        )

    # Arithmetic

    def add(self, left: str, right: str) -> str:
        return self._writer.node("Add", left, right)

    def multiply(self, left: str, right: str) -> str:
        return self._writer.node("Mul", left, right)

    def silu(self, value: str) -> str:
        return self.activate(value, "silu")

    def activate(self, value: str, curve: str) -> str:
        self.index.activation = curve.removesuffix("_tanh")
        if curve == "silu":
            return self._writer.node("com.microsoft.QuickGelu", value, alpha=1.0)  # x * sigmoid(x)
        return self._writer.node("Gelu", value, approximate="none" if curve == "gelu" else "tanh")

    def linear(
        self, value: str, names: Sequence[str], width: int, bias: bool, inputs_first: bool = False
    ) -> str:
        """Multiply by the named matrices, side by side, and add their biases if they have any."""
        matrices = [self._read(f"{name}.weight") for name in names]
        matrices = [self._rounding(each.T if inputs_first else each).T for each in matrices]
        matrix = np.hstack(matrices)
        _check(names[0], matrix, (len(matrix), width))
        self._matrix_inputs.append(value)
        writer, bias_name = self._writer, f"{names[0]}.bias"
        value = writer.node("MatMul", value, writer.weight(names[0], matrix))
        if bias and any(f"{name}.bias" in self._checkpoint for name in names):
            # As in transformers, a bias that is called for but not stored is zero.
            biases = [
                self._read(f"{name}.bias") if f"{name}.bias" in self._checkpoint else 0 * each[0]
                for name, each in zip(names, matrices, strict=True)
            ]
            joined = _check(bias_name, np.hstack(biases), (width,))
            value = self.add(value, writer.weight(bias_name, joined))
        stored = writer.stored[names[0]], writer.stored.get(bias_name)
        self.index.matrices[self._part][-1].append(stored)
        return value

    def rms_norm(self, value: str, name: str, epsilon: float, width: int = 0) -> str:
        scale = self._weight(f"{name}.weight", width or self.shape.hidden)
        if self._writer.scope == "output":
            self._table("norm scale", scale)
        elif self._part == "attention" and self._matrix_inputs and not width:
            self._table(f"norm after attention {self._layer}", scale)
        return self._writer.node("SimplifiedLayerNormalization", value, scale, epsilon=epsilon)

    def layer_norm(self, value: str, name: str, epsilon: float) -> str:
        scale = self._weight(f"{name}.weight", self.shape.hidden)
        bias = self._weight(f"{name}.bias", self.shape.hidden)
        if self._writer.scope == "output":
            self._table("norm scale", scale)
            self._table("norm bias", bias)
        return self._writer.node("LayerNormalization", value, scale, bias, epsilon=epsilon)

    # Attention

    def rotation(self, rotary: Rotary) -> int:
        """Its number. The engine makes its tables, as far as a text reaches."""
        self.index.rotations.append(Rotation(rotary.speeds.tolist(), float(rotary.stretch)))
        return len(self.index.rotations) - 1

    def normalise_heads(self, packed: str, query_norm: str, key_norm: str, epsilon: float) -> str:
        writer, size = self._writer, self.shape.head_size

        def normalise(heads: str, name: str) -> str:
            apart = writer.node("Reshape", heads, writer.integers(0, 0, -1, size))
            normalised = self.rms_norm(apart, name, epsilon, size)
            return writer.node("Reshape", normalised, writer.integers(0, 0, -1))

        query, key, value = writer.split(packed, self._widths)
        return writer.node(
            "Concat", normalise(query, query_norm), normalise(key, key_norm), value, axis=-1
        )

    def attend(self, packed: str, rotation: int | None = None) -> str:
        """Each query weighs the keys of the tokens so far, and takes that mix of their values."""
        turned = 0 if rotation is None else 2 * len(self.index.rotations[rotation].speeds)
        self.index.layer_rotations.append(rotation)
        mixed = attention(self._writer, self.shape, packed, self._layer, rotation, turned)
        return self.multiply(mixed, f"heads.{self._layer}")  # 0 for a head that is switched off

    # Weights

    def take_apart(
        self, stored: str, names: Sequence[str], split: Callable[[Floats], Sequence[Floats]]
    ) -> None:
        """Let the parts of a stored matrix, and of its bias, be read as its neighbours."""
        for ending in ("weight", "bias"):
            parts = [f"{stored.rpartition('.')[0]}.{name}.{ending}" for name in names]
            self._checkpoint.take_apart(f"{stored}.{ending}", parts, split)

    def change_weights(self, pattern: str, change: Change) -> None:
        for name in self._checkpoint.matching(pattern):
            self._checkpoint.change(name, change)

    def _read(self, name: str, count: bool = True) -> Floats:
        array = self._checkpoint.read(name)
        if count:
            self.index.counts["norms" if _is_norm(name) else self._part] += array.size
        return array

    def _table(self, purpose: str, name: str) -> str:
        self.index.tables[purpose] = self._writer.stored[name]
        return name

    def _weight(self, name: str, *shape: int) -> str:
        return self._writer.weight(name, _check(name, self._read(name), shape))


def _is_norm(name: str) -> bool:
    return "norm" in name or "ln_" in name


def _check(name: str, array: Floats, shape: tuple[int, ...]) -> Floats:
    if array.shape != shape:
        raise SmolvizError(
            f"The model's weights do not fit its config.json: {name} has shape {array.shape}, "
            f"not {shape}."
        )
    return array
