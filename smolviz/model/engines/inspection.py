"""Only smolviz's own graph can be looked into or changed."""

from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Engine

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import GraphEngine


def require_inspectable(engine: Engine) -> GraphEngine:
    from smolviz.model.engines.graph_engine import GraphEngine  # ONNX Runtime is slow to import.

    if not isinstance(engine, GraphEngine):
        raise SmolvizError(
            "A ready-made ONNX export gives out only its final scores, so its weights and layers "
            "cannot be seen or changed. Load the model's original safetensors to look inside."
        )
    return engine
