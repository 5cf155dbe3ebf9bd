"""GPT-NeoX and Pythia: both parts of a layer read the same state, and part of each head turns."""

from dataclasses import replace
from typing import TYPE_CHECKING

from smolviz.model.architectures import llama
from smolviz.model.architectures.rotary import rotary
from smolviz.model.config import Config, Shape, activation, number
from smolviz.sampling.prediction import Floats

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "vocab_size": 50_432,
    "hidden_size": 6144,
    "intermediate_size": 24_576,
    "num_hidden_layers": 44,
    "num_attention_heads": 64,
}


def _settled(config: Config) -> Config:
    older = {
        "rope_theta": config.get("rotary_emb_base", 10_000),
        "partial_rotary_factor": config.get("rotary_pct", 0.25),
    }
    unused = {"hidden_act": "silu", "head_dim": None, "num_key_value_heads": None}
    return _DEFAULTS | config | older | unused


def read_shape(config: Config) -> Shape:
    activation(config, "hidden_act", "gelu")
    shape = llama.read_sizes(_settled(config), partial_rotation=True)
    return replace(shape, parallel=bool(config.get("use_parallel_residual", True)))


def describe(graph: Graph, config: Config) -> None:
    shape, epsilon = graph.shape, number(config, "layer_norm_eps", 1e-5)
    rotation = graph.rotation(rotary(_settled(config), shape, partial=True))
    bias, curve = config.get("attention_bias", True), activation(config, "hidden_act", "gelu")

    def by_kind(stored: Floats) -> list[Floats]:
        """Each head's query, key and value are stored together."""
        by_head = stored.reshape(shape.heads, 3, shape.head_size, *stored.shape[1:])
        return [by_head[:, kind].reshape(-1, *stored.shape[1:]) for kind in range(3)]

    def attention(state: str, name: str) -> str:
        kinds = "query", "key", "value"
        graph.take_apart(f"{name}.query_key_value", kinds, by_kind)
        packed = graph.linear(
            state, [f"{name}.{kind}" for kind in kinds], graph.attention_width, bias
        )
        return graph.linear(graph.attend(packed, rotation), [f"{name}.dense"], shape.hidden, bias)

    def feed_forward(state: str, name: str) -> str:
        wide = graph.linear(state, [f"{name}.dense_h_to_4h"], shape.feed_forward, True)
        return graph.linear(
            graph.activate(wide, curve), [f"{name}.dense_4h_to_h"], shape.hidden, True
        )

    state = graph.start_state(graph.embed_tokens("embed_in"))

    for layer in graph.layers():
        name, before = f"layers.{layer}", state
        with graph.part("attention"):
            seen = graph.layer_norm(state, f"{name}.input_layernorm", epsilon)
            state = graph.add_to_state(state, attention(seen, f"{name}.attention"))
        with graph.part("feed-forward"):
            seen = graph.layer_norm(
                before if shape.parallel else state, f"{name}.post_attention_layernorm", epsilon
            )
            state = graph.add_to_state(state, feed_forward(seen, f"{name}.mlp"))

    state = graph.layer_norm(graph.start_output(state), "final_layer_norm", epsilon)
    graph.score(state, "embed_in", tied=config.get("tie_word_embeddings", False))
