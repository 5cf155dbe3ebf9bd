"""The keys and values of the tokens read so far, which spare each new token from rereading them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smolviz.model.config import Shape
from smolviz.model.graph.runtime import Session, share
from smolviz.sampling.prediction import Floats, Ids

_NO_MASK = np.zeros(0, np.float32)


class KeyValueCache:
    """One array that attention reads and writes in place, with a row for each text."""

    def __init__(self, shape: Shape, rows: int, capacity: int) -> None:
        self.capacity = capacity
        self.array = np.zeros(
            (2 * shape.layers, rows, shape.key_value_heads, capacity, shape.head_size), np.float32
        )
        self._bindings: dict[tuple[Session, int, tuple[str, ...]], Any] = {}
        self._sharing = shape.heads // shape.key_value_heads

    def copy_from(self, other: "KeyValueCache", length: int) -> None:
        self.array[:, :1, :, :length] = other.array[:, :1, :, :length]

    def rearrange(self, sources: Sequence[int], length: int) -> None:
        """Make each row a copy of the row that `sources` names for it."""
        if moved := [row for row, source in enumerate(sources) if row != source]:
            for part in self.array:  # One at a time, so that the copy in between is small.
                part[moved, :, :length] = part[[sources[row] for row in moved], :, :length]

    def write(self, session: Session, tokens: ArrayLike, start: int) -> Floats:
        """Pass [rows, count] tokens through the layers, keeping their keys and values.

        Returns the last layer's states.
        """
        ids = np.array(tokens, np.int64)
        positions = np.arange(start, start + ids.shape[1])
        return self._run(session, ids, positions, _NO_MASK, ("states",))[0].copy()

    def read(
        self, session: Session, tokens: ArrayLike, positions: ArrayLike, outputs: tuple[str, ...]
    ) -> list[Floats]:
        """Pass tokens that it holds through the layers again, tracing them. It stays as it is."""
        places = np.array(positions)
        is_later = np.arange(self.capacity) > places[:, None]
        mask = np.tile(np.where(is_later, -np.inf, 0).astype(np.float32), (self._sharing, 1))
        return self._run(session, np.array([tokens], np.int64), places, mask, outputs)

    def _run(
        self, session: Session, ids: Ids, positions: Ids, mask: Floats, outputs: tuple[str, ...]
    ) -> list[Floats]:
        rows, end = len(ids), int(positions.max()) + 1
        if end > self.capacity:  # The attention kernel would write past the array.
            raise ValueError(f"{end} positions do not fit a cache of {self.capacity}")
        if (key := (session, rows, outputs)) not in self._bindings:
            self._bindings[key] = self._bind(session, rows)
        binding = self._bindings[key]
        inputs = {
            "tokens": ids,
            "positions": np.tile(positions.astype(np.int64), (rows, 1)),
            "last_position": np.full(rows, end - 1, np.int32),
            "length": np.array([end], np.int32),
            "tracing": np.array([mask.size > 0]),
            "traced": np.arange(len(positions) if mask.size else 0, dtype=np.int64),
            "mask": mask,
        }
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        for name in outputs:
            binding.bind_output(name)
        session.run_with_iobinding(binding)
        return [value.numpy() for value in binding.get_outputs()[len(self.array) :]]

    def _bind(self, session: Session, rows: int) -> Any:
        binding = session.io_binding()
        for index, part in enumerate(self.array):
            name, value = f"{('keys', 'values')[index % 2]}.{index // 2}", share(part[:rows])
            binding.bind_ortvalue_input(name, value)
            binding.bind_ortvalue_output(f"new_{name}", value)
        return binding
