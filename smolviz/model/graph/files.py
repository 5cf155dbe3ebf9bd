"""A built graph's folder, opened."""

from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import Struct

from smolviz.errors import SmolvizError
from smolviz.files import Stamp, stamp_of
from smolviz.model.config import Shape
from smolviz.model.graph.runtime import Session, open_session
from smolviz.sampling.prediction import Floats

GRAPH_FILES = ("weights.bin", "body.onnx", "head.onnx", "inspect.onnx")

Stamps = dict[str, Stamp | None]


class Manifest(Struct):
    """What a graph was built from, and what it holds."""

    recipe: str
    sources: Stamps
    files: Stamps
    weight_counts: dict[str, int]
    table_offset: int


class GraphFiles:
    """The sessions and tables of one built graph."""

    def __init__(self, folder: Path, shape: Shape, manifest: Manifest) -> None:
        self.shape = shape
        self.weight_counts = manifest.weight_counts
        self._folder = folder
        self._stamps = manifest.files
        # The embedding table, read from the disk as it is used. A rebuilt graph is in new files,
        # so this mapping keeps the weights that it was opened on.
        size = shape.vocabulary, shape.hidden
        self.token_table: Floats = np.memmap(
            folder / "weights.bin", np.float32, "r", manifest.table_offset, size
        )
        # The head is briefly in memory twice as it loads, so it goes first.
        self.head = self._open("head.onnx")
        self.body = self._open("body.onnx")

    @cached_property
    def inspector(self) -> Session:
        return self._open("inspect.onnx", repack=False)

    def replaced(self) -> bool:
        """Whether the folder has been deleted or built again since it was opened."""
        return any(stamp_of(self._folder / name) != stamp for name, stamp in self._stamps.items())

    def _open(self, name: str, repack: bool = True) -> Session:
        try:
            return open_session(self._folder / name, repack=repack)
        finally:
            # Checked afterwards, because another process may replace the files at any moment.
            if self.replaced():
                raise SmolvizError(
                    "This model's files were replaced or deleted after it was loaded. "
                    "Choose the model again to look inside it."
                )
