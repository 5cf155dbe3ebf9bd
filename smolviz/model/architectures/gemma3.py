"""Gemma 3: most layers read only a window, with a rotation of their own. Each has four norms."""

from functools import partial
from typing import TYPE_CHECKING

from smolviz.model.architectures import llama
from smolviz.model.architectures.rotary import rotary
from smolviz.model.config import Config, Shape, activation, number, require, size, with_window

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {
    "vocab_size": 262_208,
    "hidden_size": 2304,
    "intermediate_size": 9216,
    "num_hidden_layers": 26,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "head_dim": 256,
    "max_position_embeddings": 131_072,
    "sliding_window": 4096,
}


def _settled(config: Config) -> tuple[Config, Config]:
    """As the layers that read everything have it, and as those that slide do."""
    config = _DEFAULTS | config | (config.get("text_config") or {}) | {"hidden_act": "silu"}
    ropes = config.get("rope_parameters") or {}
    whole = (
        {"rope_theta": config.get("rope_theta", 1e6)}
        | (ropes.get("full_attention") or {})
        | (config.get("rope_scaling") or {})
    )
    near = {"rope_theta": config.get("rope_local_base_freq", 1e4)} | (
        ropes.get("sliding_attention") or {}
    )
    return config | {"rope_scaling": whole}, config | {"rope_scaling": near}


def _slides(config: Config, layer: int) -> bool:
    if kinds := config.get("layer_types"):
        return bool(kinds[layer] == "sliding_attention")
    return (layer + 1) % size(config, "sliding_window_pattern", 6) > 0


def read_shape(config: Config) -> Shape:
    config, _ = _settled(config)
    activation(config, "hidden_activation", "gelu_pytorch_tanh")
    for key in ("final_logit_softcapping", "attn_logit_softcapping", "use_bidirectional_attention"):
        require(config, key, None, False)
    return with_window(llama.read_sizes(config), config, partial(_slides, config))


def describe(graph: Graph, config: Config) -> None:
    shape, (config, near) = graph.shape, _settled(config)
    epsilon, bias = number(config, "rms_norm_eps", 1e-6), bool(config.get("attention_bias"))
    rotations = [graph.rotation(rotary(each, shape)) for each in (config, near)]
    curve = activation(config, "hidden_activation", "gelu_pytorch_tanh")
    longer = (shape.head_size / number(config, "query_pre_attn_scalar", 256)) ** 0.5
    # A norm's scale is stored less 1. The queries' also takes on the model's own divisor.
    graph.change_weights(r".*q_norm\.weight", lambda stored: (stored + 1) * longer)
    graph.change_weights(r".*(?<!q_)norm\.weight", lambda stored: stored + 1)

    def attention(state: str, name: str, layer: int) -> str:
        packed = graph.linear(
            state, [f"{name}.{kind}_proj" for kind in "qkv"], graph.attention_width, bias
        )
        packed = graph.normalise_heads(packed, f"{name}.q_norm", f"{name}.k_norm", epsilon)
        mixed = graph.attend(packed, rotations[_slides(config, layer)])
        return graph.linear(mixed, [f"{name}.o_proj"], shape.hidden, bias)

    def feed_forward(state: str, name: str) -> str:
        gate, up = (
            graph.linear(state, [f"{name}.{kind}_proj"], shape.feed_forward, False)
            for kind in ("gate", "up")
        )
        wide = graph.multiply(graph.activate(gate, curve), up)
        return graph.linear(wide, [f"{name}.down_proj"], shape.hidden, False)

    state = graph.start_state(graph.embed_tokens("embed_tokens", shape.hidden**0.5))

    for layer in graph.layers():
        name = f"layers.{layer}"
        with graph.part("attention"):
            seen = graph.rms_norm(state, f"{name}.input_layernorm", epsilon)
            added = attention(seen, f"{name}.self_attn", layer)
            state = graph.add_to_state(
                state, graph.rms_norm(added, f"{name}.post_attention_layernorm", epsilon)
            )
        with graph.part("feed-forward"):
            seen = graph.rms_norm(state, f"{name}.pre_feedforward_layernorm", epsilon)
            added = feed_forward(seen, f"{name}.mlp")
            state = graph.add_to_state(
                state, graph.rms_norm(added, f"{name}.post_feedforward_layernorm", epsilon)
            )

    state = graph.rms_norm(graph.start_output(state), "norm", epsilon)
    graph.score(state, "embed_tokens", tied=config.get("tie_word_embeddings", True))
