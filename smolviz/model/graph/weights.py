"""The file of weights, read by what each table or matrix is for."""

import math
import mmap
import weakref
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from smolviz.model.config import Shape
from smolviz.sampling.prediction import Floats


class Stored(NamedTuple):
    """Where an array is in the file."""

    offset: int
    shape: tuple[int, ...]


class Rotation(NamedTuple):
    """A `Rotary`, as it is stored."""

    speeds: list[float]
    stretch: float


class Index(Struct):
    """What the file holds."""

    counts: dict[str, int]  # the number of weights in each part
    tables: dict[str, Stored]  # such as tokens, output, and the final norm's scale
    # For each part and layer, its matrices in the order of their use, each with any bias.
    matrices: dict[str, list[list[tuple[Stored, Stored | None]]]]
    rotations: list[Rotation] = []
    layer_rotations: list[int | None] = []
    embedding_scale: float = 1
    activation: str = ""


class Linear(NamedTuple):
    """A matrix with a row for each input and a column for each output, and its bias."""

    matrix: Floats
    bias: Floats | None

    def times(self, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self.matrix
        return outputs if self.bias is None else outputs + self.bias


class Weights:
    """Arrays that are read from the disk as they are used. Any thread may read them.

    Each is mapped by itself, so what has been read of it leaves the memory when it is dropped.
    """

    def __init__(self, path: Path, shape: Shape, index: Index) -> None:
        self.shape = shape
        self.counts = index.counts
        self.activation = index.activation
        self.embedding_scale = index.embedding_scale
        self._index = index
        self._turned: tuple[int, dict[str, Floats]] = 0, {}
        # A rebuilt graph is in new files, so this keeps the weights that it was opened on.
        self._file = path.open("rb")
        weakref.finalize(self, self._file.close)
        self.tables = {name: self.table(name) for name in index.tables}
        self.tied = index.tables["tokens"] == index.tables["output"]

    def table(self, name: str) -> Floats:
        """For reading through. `tables` is for looking up a row."""
        return self._read(self._index.tables[name])

    @cached_property
    def output_matrices(self) -> list[Floats]:
        """Attention's, which every diagram needs."""
        return [self.attention(layer)["output"].matrix for layer in range(self.shape.layers)]

    def embedding(self, token: int, position: int) -> Floats:
        """The state that a token starts with."""
        row: Floats = self.tables["tokens"][token] * np.float32(self.embedding_scale)
        return row + self.tables["positions"][position] if "positions" in self.tables else row

    def rotation_speeds(self, layer: int) -> Floats:
        """Radians per position, for each pair of a head's numbers that turns."""
        return np.array(self._index.rotations[self._index.layer_rotations[layer] or 0].speeds)

    def rotation_tables(self, length: int) -> dict[str, Floats]:
        """The graph's inputs, for at least so many positions."""
        if length > self._turned[0]:
            positions, tables = np.arange(2 * length, dtype=np.float32), {}
            for number, (speeds, stretch) in enumerate(self._index.rotations):
                angles = np.outer(positions, np.array(speeds, np.float32)).astype(float)
                tables[f"cosines.{number}"] = (stretch * np.cos(angles)).astype(np.float32)
                tables[f"sines.{number}"] = (stretch * np.sin(angles)).astype(np.float32)
            self._turned = len(positions), tables
        return self._turned[1]

    @property
    def norms_additions(self) -> bool:
        return "norm after attention 0" in self.tables

    def output_of(self, layer: int, mixes: Floats, added: Floats) -> Linear:
        """What took the heads' mixes to this addition, with any norm held at its real divisor."""
        stored = self._index.matrices["attention"][layer][-1][1]
        output = Linear(self.output_matrices[layer], self._read(stored) if stored else None)
        if not self.norms_additions:
            return output
        scale = self.tables[f"norm after attention {layer}"]
        scaled = output.times(mixes.ravel()) * scale
        gain = scale * (scaled @ added) / max(float(scaled @ scaled), 1e-30)
        return Linear(output.matrix * gain, None if output.bias is None else output.bias * gain)

    def attention(self, layer: int) -> dict[str, Linear]:
        """Layers count from 0 here."""
        (matrix, bias), output = self._linears("attention", layer)
        shape = self.shape
        ends = np.cumsum([shape.heads, shape.key_value_heads]) * shape.head_size
        biases = [None] * 3 if bias is None else np.split(bias, ends)
        parts = map(Linear, np.split(matrix, ends, axis=1), biases, strict=True)
        return dict(zip(("query", "key", "value", "output"), (*parts, output), strict=True))

    def feed_forward(self, layer: int) -> dict[str, Linear]:
        linears = self._linears("feed-forward", layer)
        return dict(zip(("gate", "up", "down")[-len(linears) :], linears, strict=True))

    def _linears(self, part: str, layer: int) -> list[Linear]:
        return [
            Linear(self._read(matrix), self._read(bias) if bias else None)
            for matrix, bias in self._index.matrices[part][layer]
        ]

    def _read(self, stored: Stored) -> Floats:
        count, before = math.prod(stored.shape), stored.offset % mmap.ALLOCATIONGRANULARITY
        size, start = before + 4 * count, stored.offset - before
        mapped = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
        return np.frombuffer(mapped, np.float32, count, before).reshape(stored.shape)
