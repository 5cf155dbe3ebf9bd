"""Turns nodes and weights into ONNX files.

Three graphs share one file of weights:
  body.onnx     token ids to the last layer's hidden states
  head.onnx     hidden states to logits
  inspect.onnx  the body again, also giving out what each layer does
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from smolviz.model.config import Shape
from smolviz.sampling.prediction import Floats

_PAGE = 65_536  # Weights that start on a page boundary are mapped, not copied.


class GraphWriter:
    """Gathers nodes, and writes their weights to one file."""

    def __init__(self, shape: Shape, weights_file: BinaryIO) -> None:
        self.scope = "input"
        self.offsets: dict[str, int] = {}
        self._shape = shape
        self._file = weights_file
        self._constants: dict[str, TensorProto] = {}
        self._body: list[NodeProto] = []
        self._head: list[NodeProto] = []
        self._nodes = self._body
        self._taps: dict[str, list[str]] = defaultdict(list)

    def node(self, operation: str, *inputs: str, **attributes: Any) -> str:
        domain, _, kind = operation.rpartition(".")
        name = f"{self.scope}/{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, None, domain, **attributes))
        return name

    def split(self, value: str, widths: Sequence[int]) -> list[str]:
        first = self.node("Split", value, self.integers(*widths), axis=-1)
        self._nodes[-1].output.extend(f"{first}/{index}" for index in range(1, len(widths)))
        return list(self._nodes[-1].output)

    def attention(self, packed: str, layer: int, rotation: Sequence[str]) -> str:
        cache = [f"keys.{layer}", f"values.{layer}"]
        mixed = self.node(
            "com.microsoft.GroupQueryAttention",
            *[packed, "", "", *cache, "last_position", "length", *rotation],
            num_heads=self._shape.heads,
            kv_num_heads=self._shape.key_value_heads,
            do_rotary=int(bool(rotation)),
        )
        self._nodes[-1].output.extend(f"new_{name}" for name in cache)
        return mixed

    def weight(self, name: str, array: Floats) -> str:
        data = np.ascontiguousarray(array, dtype=np.float32)
        self._file.write(bytes(-self._file.tell() % (_PAGE if data.nbytes > _PAGE else 64)))
        self.offsets[name] = self._file.tell()
        self._file.write(data.data)
        tensor = TensorProto(name=name, dims=data.shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": "weights.bin", "offset": self.offsets[name], "length": data.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants[name] = tensor
        return name

    def integers(self, *values: int) -> str:
        name = str(values)
        self._constants[name] = numpy_helper.from_array(np.array(values, np.int64), name)
        return name

    def tap(self, kind: str, value: str) -> None:
        """Show a value in the inspecting graph, stacked with the others of its kind."""
        self._taps[kind].append(value)

    def start_head(self, state: str) -> str:
        self._body.append(helper.make_node("Identity", [state], ["states"]))
        self._nodes, self.scope = self._head, "output"
        return "states"

    def finish_head(self) -> None:
        self._head[-1].output[0] = "logits"

    def save(self, folder: Path) -> None:
        cache = [f"{kind}.{n}" for n in range(self._shape.layers) for kind in ("keys", "values")]
        inputs = ["tokens", "positions", "last_position", "length", *cache]
        outputs = ["states", *(f"new_{name}" for name in cache)]
        self._save(folder / "body.onnx", self._body, inputs, outputs)
        self._save(folder / "head.onnx", self._head, ["states"], ["logits"])
        for node in self._body:
            if node.op_type == "GroupQueryAttention":
                node.attribute.append(helper.make_attribute("qk_output", 2))
                node.output.append(f"{node.name}/weights")
                self.tap("attention_weights", node.output[-1])
        stacks = [
            helper.make_node("Concat", values, [kind], axis=0)
            for kind, values in self._taps.items()
        ]
        self._save(folder / "inspect.onnx", self._body + stacks, inputs, [*outputs, *self._taps])

    def _save(
        self, path: Path, nodes: Sequence[NodeProto], inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        kinds = {
            "tokens": TensorProto.INT64,
            "positions": TensorProto.INT64,
            "last_position": TensorProto.INT32,
            "length": TensorProto.INT32,
        }

        def declare(names: Sequence[str]) -> list[Any]:
            return [
                helper.make_tensor_value_info(name, kinds.get(name, TensorProto.FLOAT), None)
                for name in names
            ]

        used = {name for node in nodes for name in node.input}
        constants = [tensor for name, tensor in self._constants.items() if name in used]
        graph = helper.make_graph(nodes, path.stem, declare(inputs), declare(outputs), constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        path.write_bytes(model.SerializeToString())
