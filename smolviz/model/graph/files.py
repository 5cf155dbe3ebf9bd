"""A built graph's folder, opened."""

from pathlib import Path

from msgspec import Struct

from smolviz.errors import SmolvizError
from smolviz.files import Stamp, stamp_of
from smolviz.model.config import Shape
from smolviz.model.files.cache import WEIGHTS_FILE
from smolviz.model.graph.runtime import open_session
from smolviz.model.graph.weights import Index, Weights

GRAPH_FILES = (WEIGHTS_FILE, "body.onnx", "head.onnx")

type Stamps = dict[str, Stamp | None]


class Manifest(Struct):
    """What a graph was built from, and what it holds."""

    build: str  # the name of its folder
    recipe: str
    sources: Stamps
    files: Stamps
    index: Index


class GraphFiles:
    """The sessions and weights of one built graph."""

    def __init__(self, folder: Path, shape: Shape, manifest: Manifest) -> None:
        self.shape = shape
        self._folder = folder
        self._stamps = manifest.files
        self.weights = Weights(folder / WEIGHTS_FILE, shape, manifest.index)
        # The head is briefly in memory twice as it loads, so it goes first.
        self.head = open_session(folder / "head.onnx")
        self.body = open_session(folder / "body.onnx")
        # Checked afterwards, because another process may replace the files at any moment.
        if self.replaced():
            raise SmolvizError("This model's files were replaced as it loaded. Choose it again.")

    def replaced(self) -> bool:
        """Whether the folder has been deleted or built again since it was opened."""
        return any(stamp_of(self._folder / name) != stamp for name, stamp in self._stamps.items())
