"""Qwen2 is Llama with a bias on queries, keys and values, and on nothing else."""

from typing import TYPE_CHECKING

from smolviz.model.architectures import llama
from smolviz.model.config import Config, Shape

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "vocab_size": 151_936,
    "max_position_embeddings": 32_768,
    "intermediate_size": 22_016,
    "num_key_value_heads": 32,
}


def read_shape(config: Config) -> Shape:
    # Here the window counts only with use_sliding_window, which is refused.
    return llama.read_shape(_DEFAULTS | config | {"sliding_window": None})


def describe(graph: Graph, config: Config) -> None:
    llama.describe(graph, config | {"attention_bias": False, "mlp_bias": False}, qkv_bias=True)
