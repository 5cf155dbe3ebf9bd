"""The keys and values of the tokens read so far, which spare each new token from rereading them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smolviz.model.graph.runtime import Session, share
from smolviz.model.graph.weights import Weights
from smolviz.sampling.prediction import Floats, Ids

_NOTHING = np.zeros(0, np.float32)
_YES, _NO = np.array([True]), np.array([False])
_ORDINARY = {
    "writing": _YES,
    "tracing": _NO,
    "resuming": _NO,
    "given": _NOTHING,
    "mask": _NOTHING,
    "window_mask": _NOTHING,
    "start": np.zeros(1, np.int64),
    "rows": np.ones(4, np.int64),
}


class KeyValueCache:
    """One array that attention reads and writes in place, with a row for each text.

    `switches` are [layers, heads + 1]: 1 for each head and then the feed-forward, or 0 if off.
    """

    def __init__(self, weights: Weights, rows: int, capacity: int, switches: Floats) -> None:
        shape = weights.shape
        self.capacity = capacity
        self.array = np.zeros(
            (2 * shape.layers, rows, shape.key_value_heads, capacity, shape.padded_head_size),
            np.float32,
        )
        self._shape = shape
        self._weights = weights
        self._switches = switches
        self._bindings: dict[tuple[int, str], Any] = {}

    def copy_from(self, other: KeyValueCache, length: int) -> None:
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
        end = start + ids.shape[1]
        if end > self.capacity:  # The attention kernel would write past the array.
            raise ValueError(f"{end} positions do not fit a cache of {self.capacity}")
        inputs = _placed(ids, np.tile(np.arange(start, end), (len(ids), 1)))
        return self._run(session, len(ids), "write", inputs, ["states"])[0].copy()

    def trace(self, session: Session, tokens: ArrayLike, positions: ArrayLike) -> list[Floats]:
        """Pass tokens that it holds through the layers again. Returns each layer's work."""
        places = np.array(positions)
        inputs = _placed(np.array([tokens], np.int64), places[None])
        inputs |= {"writing": _NO, "tracing": _YES} | self._masks(places, self.capacity)
        layers = range(self._shape.layers)
        return self._run(session, 1, "trace", inputs, [f"trace.{each}" for each in layers])

    def resume(
        self, session: Session, states: Floats, start: int, layers: range, switches: Floats | None
    ) -> Floats:
        """Take [rows, count, hidden] states, which follow its first `start` tokens, through layers.

        `switches` are [rows, heads + 1], and stand in for its own in the first of those layers.
        """
        rows, count, _ = states.shape
        places = np.arange(start, start + count)
        inputs = _placed(np.zeros((rows, count), np.int64), np.tile(places, (rows, 1)))
        inputs |= {"writing": _NO, "resuming": _YES, "given": np.ascontiguousarray(states)}
        inputs |= {"start": np.array([start]), "rows": np.array([rows, 1, 1, 1])}
        inputs |= self._masks(places, start + count)
        for layer, own in enumerate(self._switches):
            varies = switches is not None and layer == layers[0]
            inputs |= self._layer_inputs(layer, switches if varies else own, layer in layers)
        return self._run(session, 1, "resume", inputs, ["states"])[0].copy()

    def _masks(self, positions: Ids, length: int) -> dict[str, Floats]:
        shape, back = self._shape, positions[:, None] - np.arange(length)
        hidden = {"mask": back < 0}
        if shape.window:
            hidden["window_mask"] = (back < 0) | (back >= shape.window)
        sharing = shape.heads // shape.key_value_heads
        return {
            name: np.tile(np.where(each, np.float32(-np.inf), np.float32(0)), (sharing, 1))
            for name, each in hidden.items()
        }

    def _layer_inputs(self, layer: int, switches: Any, runs: bool = True) -> dict[str, Any]:
        by_row = switches.reshape(-1, 1, self._shape.heads + 1)
        return {
            f"runs.{layer}": _YES if runs else _NO,
            f"heads.{layer}": by_row[..., :-1].repeat(self._shape.head_size, axis=-1),
            f"feed_forward.{layer}": by_row[..., -1:].copy(),
        }

    def _run(
        self, session: Session, rows: int, kind: str, inputs: dict[str, Any], outputs: list[str]
    ) -> list[Floats]:
        if (rows, kind) not in self._bindings:
            self._bindings[rows, kind] = self._bind(session, rows)
        binding = self._bindings[rows, kind]
        tables = self._weights.rotation_tables(max(self.capacity, int(inputs["length"][0])))
        for name, value in (inputs | tables).items():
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
        for inputs in (
            _ORDINARY,
            *map(self._layer_inputs, range(self._shape.layers), self._switches, strict=True),
        ):
            for name, array in inputs.items():
                binding.bind_cpu_input(name, array)
        return binding


def _placed(ids: Ids, positions: Ids) -> dict[str, Any]:
    end = int(positions.max()) + 1
    return {
        "tokens": ids,
        "positions": positions.astype(np.int64),
        "last_position": np.full(len(ids), end - 1, np.int32),
        "length": np.array([end], np.int32),
    }
