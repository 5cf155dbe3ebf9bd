"""A built graph's folder, opened."""

from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import Struct

from smolviz.files import Stamp
from smolviz.model.config import Shape
from smolviz.model.runtime import Session, open_session
from smolviz.sampling.prediction import Floats

Stamps = dict[str, Stamp | None]


class Manifest(Struct):
    recipe: str
    sources: Stamps
    files: Stamps
    weight_counts: dict[str, int]
    table_offset: int


class GraphFiles:
    def __init__(self, folder: Path, shape: Shape, manifest: Manifest) -> None:
        self.shape = shape
        self.weight_counts = manifest.weight_counts
        self._folder = folder
        self._table_offset = manifest.table_offset
        # The head is briefly in memory twice as it loads, so it goes first.
        self.head = open_session(folder / "head.onnx")
        self.body = open_session(folder / "body.onnx")

    @cached_property
    def inspector(self) -> Session:
        return open_session(self._folder / "inspect.onnx", repack=False)

    def token_table(self) -> Floats:
        """The embedding table, read from the disk as it is used."""
        size = self.shape.vocabulary, self.shape.hidden
        return np.memmap(self._folder / "weights.bin", np.float32, "r", self._table_offset, size)
