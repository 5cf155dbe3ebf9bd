"""Qwen2 is Llama with a bias on queries, keys and values, and on nothing else."""

from typing import TYPE_CHECKING

from smolviz.model.architectures import llama
from smolviz.model.config import Config, Shape, with_window

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "vocab_size": 151_936,
    "max_position_embeddings": 32_768,
    "intermediate_size": 22_016,
    "num_key_value_heads": 32,
    "sliding_window": 4096,
}


def read_shape(config: Config) -> Shape:
    config = _DEFAULTS | config
    shape, first = llama.read_sizes(config), config.get("max_window_layers", 28)
    is_used = config.get("use_sliding_window")
    return with_window(shape, config, lambda layer: layer >= first) if is_used else shape


def describe(graph: Graph, config: Config) -> None:
    llama.describe(graph, config | {"attention_bias": False, "mlp_bias": False}, qkv_bias=True)
