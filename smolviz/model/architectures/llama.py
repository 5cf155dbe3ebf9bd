"""Llama, and the many models built like it, SmolLM2 among them."""

from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.model.architectures.rotary import rotary_speeds
from smolviz.model.config import Config, Shape, require, size

if TYPE_CHECKING:
    from smolviz.model.graph import Graph


def read_shape(config: Config) -> Shape:
    require(config, "hidden_act", "silu", "swish")
    require(config, "use_sliding_window", False, None)
    require(config, "rope_interleaved", False, None)
    for kind in config.get("layer_types") or []:
        if kind != "full_attention":
            raise SmolvizError(f"smolviz cannot run a model with {kind} layers.")
    hidden, heads = size(config, "hidden_size"), size(config, "num_attention_heads")
    shape = Shape(
        vocabulary=size(config, "vocab_size"),
        context=size(config, "max_position_embeddings"),
        layers=size(config, "num_hidden_layers"),
        hidden=hidden,
        feed_forward=size(config, "intermediate_size"),
        heads=heads,
        key_value_heads=size(config, "num_key_value_heads", heads),
        head_size=size(config, "head_dim", hidden // heads),
    )
    rotary_speeds(config, shape.head_size)  # Refuses a kind of rotation that it does not know.
    return shape


def describe(graph: "Graph", config: Config, *, normalise_heads: bool = False) -> None:
    shape = graph.shape
    epsilon = config.get("rms_norm_eps", 1e-6)
    rotation = graph.rotation(rotary_speeds(config, shape.head_size))

    def attention(state: str, name: str) -> str:
        """The only place where tokens exchange information."""
        projections = [f"{name}.q_proj", f"{name}.k_proj", f"{name}.v_proj"]
        packed = graph.linear(state, projections, graph.attention_width)
        if normalise_heads:
            packed = graph.normalise_heads(packed, f"{name}.q_norm", f"{name}.k_norm", epsilon)
        return graph.linear(graph.attend(packed, rotation), [f"{name}.o_proj"], shape.hidden)

    def feed_forward(state: str, name: str) -> str:
        """Each token on its own. Most of the weights are here."""
        gate = graph.silu(graph.linear(state, [f"{name}.gate_proj"], shape.feed_forward))
        wide = graph.multiply(gate, graph.linear(state, [f"{name}.up_proj"], shape.feed_forward))
        return graph.linear(wide, [f"{name}.down_proj"], shape.hidden)

    # Each token id selects a row of a table. That row is the start of its hidden state.
    state = graph.embed_tokens("embed_tokens")

    # Every layer reads the state and adds two things to it.
    for layer in graph.layers(state):
        name = f"layers.{layer}"
        with graph.part("attention"):
            seen = graph.rms_norm(state, f"{name}.input_layernorm", epsilon)
            state = graph.add_to_state(state, attention(seen, f"{name}.self_attn"))
        with graph.part("feed-forward"):
            seen = graph.rms_norm(state, f"{name}.post_attention_layernorm", epsilon)
            state = graph.add_to_state(state, feed_forward(seen, f"{name}.mlp"))

    # The state times the output table gives one score for every token in the vocabulary.
    state = graph.rms_norm(graph.start_output(state), "norm", epsilon)
    graph.score(state, "embed_tokens", tied=config.get("tie_word_embeddings", False))
