"""Turns nodes and weights into ONNX files.

Two graphs share one file of weights:
  body.onnx  token ids to the last layer's hidden states, and on request what each layer did
  head.onnx  hidden states to logits
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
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
    "tracing": TensorProto.BOOL,
    "traced": TensorProto.INT64,
    "mask": TensorProto.FLOAT,
}

Branch = Callable[[], list[str]]  # Writes some nodes, and names their results.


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
        self._taps: dict[str, list[str]] = defaultdict(list)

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

    def tap(self, kind: str, value: str) -> None:
        """Give out a value for the tokens that are traced. In an ordinary pass there are none."""
        self.stack(kind, self.node("Gather", value, "traced", axis=1))

    def stack(self, kind: str, value: str) -> None:
        """Give out a value, after the others of its kind."""
        self._taps[kind].append(value)

    def start_head(self, state: str) -> str:
        self._body.append(helper.make_node("Identity", [state], ["states"]))
        self._nodes, self.scope = self._head, "output"
        return "states"

    def finish_head(self, normalised: str) -> None:
        self.rename(self._head[-1].output[0], "logits")
        self._head.append(helper.make_node("Identity", [normalised], ["normalised"]))

    def save(self, folder: Path) -> None:
        cache = [f"{kind}.{n}" for n in range(self._shape.layers) for kind in ("keys", "values")]
        inputs = [*_INPUTS, *cache]
        outputs = ["states", *(f"new_{name}" for name in cache), *self._taps]
        stacks = [
            helper.make_node("Concat", values, [kind], axis=0)
            for kind, values in self._taps.items()
        ]
        self._save(folder / "body.onnx", self._body + stacks, inputs, outputs)
        self._save(folder / "head.onnx", self._head, ["states"], ["logits", "normalised"])

    def _save(
        self, path: Path, nodes: Sequence[NodeProto], inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        inner = [each for node in nodes for branch in node.attribute for each in branch.g.node]
        used = {name for node in (*nodes, *inner) for name in node.input}
        constants = [tensor for name, tensor in self._constants.items() if name in used]
        graph = helper.make_graph(nodes, path.stem, _declare(inputs), _declare(outputs), constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        path.write_bytes(model.SerializeToString())


def _declare(names: Sequence[str]) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, _INPUTS.get(name, TensorProto.FLOAT), None)
        for name in names
    ]
