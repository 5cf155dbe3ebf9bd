"""Mistral is Llama in which each token may read only a window of the latest ones."""

from typing import TYPE_CHECKING

from smolviz.model.architectures import llama
from smolviz.model.config import Config, Shape, with_window

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "intermediate_size": 14_336,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131_072,
    "sliding_window": 4096,
}


def read_shape(config: Config) -> Shape:
    config = _DEFAULTS | config
    return with_window(llama.read_sizes(config), config, lambda _: True)


def describe(graph: Graph, config: Config) -> None:
    llama.describe(graph, config | {"attention_bias": False, "mlp_bias": False})
