"""GPT-2: positions come from a second table, and every matrix is stored the other way up."""

from functools import partial
from typing import TYPE_CHECKING

from smolviz.model.config import (
    Config,
    Shape,
    activation,
    number,
    require,
    require_whole_context,
    size,
)

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph

_DEFAULTS = {"vocab_size": 50_257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12}
# Llama's names for these sizes are understood too, and win.
_ALIASES = {
    "max_position_embeddings": "n_positions",
    "hidden_size": "n_embd",
    "num_hidden_layers": "n_layer",
    "num_attention_heads": "n_head",
}


def read_shape(config: Config) -> Shape:
    aliased = {key: config[alias] for alias, key in _ALIASES.items() if alias in config}
    config = _DEFAULTS | config | aliased
    for key in ("sliding_window", "attention_chunk_size"):
        require_whole_context(config, key, size(config, "n_positions"))
    activation(config, "activation_function", "gelu_new")
    require(config, "scale_attn_weights", True)
    require(config, "scale_attn_by_inverse_layer_idx", False)
    require(config, "add_cross_attention", False)
    hidden, heads = size(config, "n_embd"), size(config, "n_head")
    return Shape(
        vocabulary=size(config, "vocab_size"),
        context=size(config, "n_positions"),
        layers=size(config, "n_layer"),
        hidden=hidden,
        feed_forward=size(config, "n_inner", 4 * hidden),
        heads=heads,
        key_value_heads=heads,
        head_size=hidden // heads,
    )


def describe(graph: Graph, config: Config) -> None:
    shape = graph.shape
    epsilon = number(config, "layer_norm_epsilon", 1e-5)
    curve = activation(config, "activation_function", "gelu_new")
    linear = partial(graph.linear, bias=True, inputs_first=True)

    def attention(state: str, name: str) -> str:
        packed = linear(state, [f"{name}.c_attn"], graph.attention_width)
        return linear(graph.attend(packed), [f"{name}.c_proj"], shape.hidden)

    def feed_forward(state: str, name: str) -> str:
        wide = graph.activate(linear(state, [f"{name}.c_fc"], shape.feed_forward), curve)
        return linear(wide, [f"{name}.c_proj"], shape.hidden)

    state = graph.start_state(graph.add(graph.embed_tokens("wte"), graph.embed_positions("wpe")))

    for layer in graph.layers():
        name = f"h.{layer}"
        with graph.part("attention"):
            seen = graph.layer_norm(state, f"{name}.ln_1", epsilon)
            state = graph.add_to_state(state, attention(seen, f"{name}.attn"))
        with graph.part("feed-forward"):
            seen = graph.layer_norm(state, f"{name}.ln_2", epsilon)
            state = graph.add_to_state(state, feed_forward(seen, f"{name}.mlp"))

    state = graph.layer_norm(graph.start_output(state), "ln_f", epsilon)
    graph.score(state, "wte", tied=config.get("tie_word_embeddings", True))
