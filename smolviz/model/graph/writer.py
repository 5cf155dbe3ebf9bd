"""Turns nodes and weights into ONNX files.

Two graphs share one file of weights:
  body.onnx  token ids to the last layer's hidden states, and on request what each layer did
  head.onnx  hidden states to logits
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from smolviz.model.config import Shape
from smolviz.model.graph.weights import Stored
from smolviz.sampling.prediction import Floats

_PAGE = 65_536  # Weights that start on a page boundary are mapped, not copied.
_INPUTS = {
    "tokens": TensorProto.INT64,
    "positions": TensorProto.INT64,
    "last_position": TensorProto.INT32,
    "length": TensorProto.INT32,
    "writing": TensorProto.BOOL,  # to the cache, as an ordinary pass does
    "tracing": TensorProto.BOOL,
    "resuming": TensorProto.BOOL,  # from given states, in place of the tokens' embeddings
    "given": TensorProto.FLOAT,
    "mask": TensorProto.FLOAT,
    "window_mask": TensorProto.FLOAT,
    "start": TensorProto.INT64,
    "rows": TensorProto.INT64,
}
# Whether the layer runs, and what its mixes and its feed-forward's addition are multiplied by.
_LAYER_INPUTS = {
    "runs": TensorProto.BOOL,
    "heads": TensorProto.FLOAT,
    "feed_forward": TensorProto.FLOAT,
}

type Branch = Callable[[], list[str]]  # Writes some nodes, and names their results.


@dataclass
class LayerValues:
    """The names of what the layer that is being written gives out."""

    cache: list[str] = field(default_factory=list)  # its keys and values
    attention: str = ""  # its queries and weights, when traced
    taps: list[str] = field(default_factory=list)


class GraphWriter:
    """Gathers nodes, and writes their weights to one file."""

    def __init__(self, shape: Shape, weights_file: BinaryIO) -> None:
        self.scope = "input"
        self.stored: dict[str, Stored] = {}
        self._shape = shape
        self._file = weights_file
        self._constants: dict[str, TensorProto] = {}
        self._body: list[NodeProto] = []
        self._head: list[NodeProto] = []
        self._nodes = self._body
        self._numbers = itertools.count()
        self.layer = LayerValues()

    def node(self, operation: str, *inputs: str, **attributes: Any) -> str:
        domain, _, kind = operation.rpartition(".")
        name = f"{self.scope}/{kind}_{next(self._numbers)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, None, domain, **attributes))
        return name

    def split(self, value: str, widths: Sequence[int]) -> list[str]:
        self.node("Split", value, self.integers(*widths), axis=-1)
        return self.outputs(len(widths))

    def outputs(self, count: int) -> list[str]:
        """Let the last node give this many values."""
        names = self._nodes[-1].output
        names.extend([f"{names[0]}/{index}" for index in range(1, count)])
        return list(names)

    def rename(self, value: str, name: str) -> None:
        """Give one of the last node's values the name that the engine knows it by."""
        names = self._nodes[-1].output
        names[list(names).index(value)] = name

    def either(self, condition: str, then: Branch, otherwise: Branch) -> list[str]:
        """The values of one branch or the other. Only that one is computed."""
        outer, graphs = self._nodes, []
        for write in (then, otherwise):
            self._nodes = []
            results = _declare(write())
            graphs.append(helper.make_graph(self._nodes, self.scope, [], results))
        self._nodes = outer
        self.node("If", condition, then_branch=graphs[0], else_branch=graphs[1])
        return self.outputs(len(results))

    def start_layer(self) -> None:
        self._nodes, self.layer = [], LayerValues()

    def finish_layer(self, number: int, before: str, after: str) -> str:
        """Wrap its nodes so that a pass can skip them. Returns the state."""
        layer, cache = self.layer, [f"keys.{number}", f"values.{number}"]

        def trace() -> list[str]:
            taps = self.node("Flatten", self.node("Concat", *layer.taps, axis=-1), axis=0)
            return [self.node("Concat", taps, layer.attention, axis=1)]

        results = [after, *layer.cache, *self.either("tracing", trace, lambda: [self.nothing()])]
        nodes, self._nodes = self._nodes, self._body

        def run() -> list[str]:
            self._nodes += nodes
            return results

        def skip() -> list[str]:
            return [*(self.node("Identity", each) for each in (before, *cache)), self.nothing()]

        state, *new_cache, traced = self.either(f"runs.{number}", run, skip)
        for value, name in zip(new_cache, cache, strict=True):
            self.rename(value, f"new_{name}")
        self.rename(traced, f"trace.{number}")
        return state

    def nothing(self) -> str:
        return self.node("Constant", value=numpy_helper.from_array(np.zeros(0, np.float32)))

    def weight(self, name: str, array: Floats) -> str:
        data = np.ascontiguousarray(array, dtype=np.float32)
        self._file.write(bytes(-self._file.tell() % (_PAGE if data.nbytes > _PAGE else 64)))
        offset = self._file.tell()
        self.stored[name] = Stored(offset, data.shape)
        self._file.write(data.data)
        tensor = TensorProto(name=name, dims=data.shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": "weights.bin", "offset": offset, "length": data.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants[name] = tensor
        return name

    def integers(self, *values: int) -> str:
        name = str(values)
        self._constants[name] = numpy_helper.from_array(np.array(values, np.int64), name)
        return name

    def start_head(self, state: str) -> str:
        self._body.append(helper.make_node("Identity", [state], ["states"]))
        self._nodes, self.scope = self._head, "output"
        return "states"

    def finish_head(self, normalised: str) -> None:
        self.rename(self._head[-1].output[0], "logits")
        self._head.append(helper.make_node("Identity", [normalised], ["normalised"]))

    def save(self, folder: Path, rotations: int) -> None:
        cache = [f"{kind}.{n}" for n in range(self._shape.layers) for kind in ("keys", "values")]
        layers = range(self._shape.layers)
        inputs = [*_INPUTS, *cache, *(f"{kind}.{n}" for n in layers for kind in _LAYER_INPUTS)]
        inputs += [f"{kind}.{n}" for n in range(rotations) for kind in ("cosines", "sines")]
        outputs = ["states", *(f"new_{name}" for name in cache), *(f"trace.{n}" for n in layers)]
        self._save(folder / "body.onnx", self._body, inputs, outputs)
        self._save(folder / "head.onnx", self._head, ["states"], ["logits", "normalised"])

    def _save(
        self, path: Path, nodes: Sequence[NodeProto], inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        used = set(_inputs_of(nodes))
        constants = [tensor for name, tensor in self._constants.items() if name in used]
        graph = helper.make_graph(nodes, path.stem, _declare(inputs), _declare(outputs), constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        path.write_bytes(model.SerializeToString())


def _inputs_of(nodes: Iterable[NodeProto]) -> Iterator[str]:
    for node in nodes:
        yield from node.input
        for branch in node.attribute:
            yield from _inputs_of(branch.g.node)


def _declare(names: Sequence[str]) -> list[Any]:
    types = _INPUTS | _LAYER_INPUTS
    return [
        helper.make_tensor_value_info(
            name, types.get(name.partition(".")[0], TensorProto.FLOAT), None
        )
        for name in names
    ]
