"""The keys and values of the tokens read so far, which spare each new token from rereading them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smolviz.model.config import Shape
from smolviz.model.graph.runtime import Session, share
from smolviz.sampling.prediction import Floats


class KeyValueCache:
    """One array that attention reads and writes in place, with a row for each text."""

    def __init__(self, shape: Shape, rows: int, capacity: int) -> None:
        self.capacity = capacity
        self.array = np.zeros(
            (2 * shape.layers, rows, shape.key_value_heads, capacity, shape.head_size), np.float32
        )
        self._bindings: dict[tuple[Session, int], Any] = {}

    def copy_from(self, other: "KeyValueCache", length: int) -> None:
        self.array[:, :1, :, :length] = other.array[:, :1, :, :length]

    def rearrange(self, sources: Sequence[int], length: int) -> None:
        """Make each row a copy of the row that `sources` names for it."""
        if moved := [row for row, source in enumerate(sources) if row != source]:
            for part in self.array:  # One at a time, so that the copy in between is small.
                part[moved, :, :length] = part[[sources[row] for row in moved], :, :length]

    def run(self, session: Session, tokens: ArrayLike, start: int, *outputs: str) -> list[Floats]:
        """Pass [rows, count] tokens through the layers, writing their keys and values in place."""
        ids = np.array(tokens, np.int64)
        rows, count = ids.shape
        end = start + count
        if end > self.capacity:  # The attention kernel would write past the array.
            raise ValueError(f"{end} positions do not fit a cache of {self.capacity}")
        binding = self._bindings.get((session, rows)) or self._bind(session, rows)
        binding.bind_cpu_input("tokens", ids)
        inputs = {
            "positions": np.tile(np.arange(start, end, dtype=np.int64), (rows, 1)),
            "last_position": np.full(rows, end - 1, np.int32),
            "length": np.array([end], np.int32),
        }
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        for name in outputs:
            binding.bind_output(name)
        session.run_with_iobinding(binding)
        return [value.numpy().copy() for value in binding.get_outputs()[len(self.array) :]]

    def _bind(self, session: Session, rows: int) -> Any:
        binding = self._bindings[session, rows] = session.io_binding()
        for index, part in enumerate(self.array):
            name, value = f"{('keys', 'values')[index % 2]}.{index // 2}", share(part[:rows])
            binding.bind_ortvalue_input(name, value)
            binding.bind_ortvalue_output(f"new_{name}", value)
        return binding
