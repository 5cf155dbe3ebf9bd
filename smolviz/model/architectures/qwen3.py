"""Qwen3 is Llama with each head's query and key normalised."""

from typing import TYPE_CHECKING

from smolviz.model.architectures import llama, qwen2
from smolviz.model.config import Config, Shape

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph


def read_shape(config: Config) -> Shape:
    return qwen2.read_shape({"head_dim": 128} | config)


def describe(graph: Graph, config: Config) -> None:
    def normalise_heads(packed: str, name: str, epsilon: float) -> str:
        return graph.normalise_heads(packed, f"{name}.q_norm", f"{name}.k_norm", epsilon)

    llama.describe(graph, config | {"mlp_bias": False}, before_attention=normalise_heads)
