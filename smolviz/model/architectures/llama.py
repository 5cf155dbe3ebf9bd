"""Llama, and the many models built like it, SmolLM2 among them."""

from collections.abc import Callable
from functools import partial

from smolviz.model.architectures.operations import Operations
from smolviz.model.architectures.rotary import rotary, usable_context
from smolviz.model.config import Config, Shape, number, require, require_whole_context, size

_DEFAULTS: Config = {
    "vocab_size": 32_000,
    "max_position_embeddings": 2048,
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 11_008,
    "num_attention_heads": 32,
}


def read_shape(config: Config) -> Shape:
    config = _DEFAULTS | config
    if set(config.get("layer_types") or ()) != {"full_attention"}:
        require_whole_context(config, "sliding_window", size(config, "max_position_embeddings"))
    return read_sizes(config)


def read_sizes(config: Config, *, partial_rotation: bool = False) -> Shape:
    """For any model that uses Llama's names for them."""
    config = _DEFAULTS | config
    require(config, "hidden_act", "silu", "swish")
    require(config, "rope_interleaved", False, None)
    require_whole_context(config, "attention_chunk_size", size(config, "max_position_embeddings"))
    hidden, heads = size(config, "hidden_size"), size(config, "num_attention_heads")
    shape = Shape(
        vocabulary=size(config, "vocab_size"),
        context=usable_context(config, size(config, "max_position_embeddings")),
        layers=size(config, "num_hidden_layers"),
        hidden=hidden,
        feed_forward=size(config, "intermediate_size"),
        heads=heads,
        key_value_heads=size(config, "num_key_value_heads", heads),
        head_size=size(config, "head_dim", hidden // heads),
    )
    rotary(config, shape, partial=partial_rotation)  # Refuses a kind that it does not know.
    return shape


def describe[Value](
    graph: Operations[Value],
    config: Config,
    *,
    before_attention: Callable[[Value, str, float], Value] | None = None,
    qkv_bias: bool = False,
) -> None:
    shape = graph.shape
    epsilon = number(config, "rms_norm_eps", 1e-6)
    rotation = graph.rotation(rotary(config, shape, partial=True))
    attention_bias = bool(config.get("attention_bias"))

    def attention(state: Value, name: str) -> Value:
        """The only place where tokens exchange information."""
        projections = [f"{name}.q_proj", f"{name}.k_proj", f"{name}.v_proj"]
        packed = graph.linear(state, projections, graph.attention_width, attention_bias or qkv_bias)
        if before_attention:
            packed = before_attention(packed, name, epsilon)
        mixed = graph.attend(packed, rotation)
        return graph.linear(mixed, [f"{name}.o_proj"], shape.hidden, attention_bias)

    def feed_forward(state: Value, name: str) -> Value:
        """Each token on its own. Most of the weights are here."""
        linear = partial(graph.linear, bias=bool(config.get("mlp_bias")))
        gate = graph.silu(linear(state, [f"{name}.gate_proj"], shape.feed_forward))
        wide = graph.multiply(gate, linear(state, [f"{name}.up_proj"], shape.feed_forward))
        return linear(wide, [f"{name}.down_proj"], shape.hidden)

    # Each token id selects a row of a table. That row is the start of its hidden state.
    state = graph.start_state(graph.embed_tokens("embed_tokens"))

    # Every layer reads the state and adds two things to it.
    for layer in graph.layers():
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
