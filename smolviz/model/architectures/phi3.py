"""Phi-3 is Llama with some matrices stored as one. It may turn only part of each head."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from smolviz.model.architectures import llama
from smolviz.model.architectures.rotary import rope_of
from smolviz.model.config import Config, Shape, with_window

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "vocab_size": 32_064,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "max_position_embeddings": 4096,
    "original_max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5,
}


def _settled(config: Config) -> Config:
    rope = rope_of(config)
    if rope["rope_type"] in ("su", "yarn"):  # its earlier names
        rope["rope_type"] = "longrope"
    return _DEFAULTS | config | {"rope_scaling": rope, "attention_bias": False, "mlp_bias": False}


def read_shape(config: Config) -> Shape:
    return with_window(
        llama.read_sizes(_settled(config), partial_rotation=True), config, lambda _: True
    )


def describe(graph: Graph, config: Config) -> None:
    shape = graph.shape
    ends = np.cumsum([shape.heads, shape.key_value_heads]) * shape.head_size
    for layer in range(shape.layers):
        graph.take_apart(
            f"layers.{layer}.self_attn.qkv_proj",
            ["q_proj", "k_proj", "v_proj"],
            partial(np.split, indices_or_sections=ends),
        )
        graph.take_apart(
            f"layers.{layer}.mlp.gate_up_proj",
            ["gate_proj", "up_proj"],
            partial(np.split, indices_or_sections=2),
        )
    llama.describe(graph, _settled(config))
