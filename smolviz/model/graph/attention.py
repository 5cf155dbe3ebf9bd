"""Attention in two forms that give the same mix.

The fused kernel is fast, adds new tokens to the cache, and shows nothing of its work. The traced
form spells each step out, for any tokens that the cache already holds, and only reads it. Both are
in one graph, so that they share one copy of the weights.
"""

from collections.abc import Sequence

from smolviz.model.config import Shape
from smolviz.model.graph.writer import GraphWriter


def attention(
    writer: GraphWriter, shape: Shape, packed: str, layer: int, rotation: Sequence[str]
) -> str:
    """`packed` has each token's queries, keys and values side by side."""
    node, sizes = writer.node, writer.integers
    keys, values = f"keys.{layer}", f"values.{layer}"
    heads, size = shape.heads, shape.head_size

    def traced() -> list[str]:
        queries = node("Slice", packed, sizes(0), sizes(heads * size), sizes(2))
        if rotation:
            queries = node("com.microsoft.RotaryEmbedding", queries, "positions", *rotation)
        by_head = node(
            "Transpose", node("Reshape", queries, sizes(-1, heads, size)), perm=[1, 0, 2]
        )
        # Heads that share their keys and values take their turns together.
        grouped = node("Reshape", by_head, sizes(1, shape.key_value_heads, -1, size))
        matches = node("com.microsoft.FusedMatMul", grouped, keys, transB=1, alpha=size**-0.5)
        weights = node("Softmax", node("Add", matches, "mask"))
        mixes = node("Reshape", node("MatMul", weights, values), sizes(heads, -1, size))
        mixed = node(
            "Reshape", node("Transpose", mixes, perm=[1, 0, 2]), sizes(1, -1, heads * size)
        )
        return [mixed, node("Identity", keys), node("Identity", values), queries, weights]

    def fused() -> list[str]:
        node(
            "com.microsoft.GroupQueryAttention",
            *[packed, "", "", keys, values, "last_position", "length", *rotation],
            num_heads=heads,
            kv_num_heads=shape.key_value_heads,
            do_rotary=int(bool(rotation)),
        )
        return [*writer.outputs(3), writer.nothing(), writer.nothing()]

    mixed, new_keys, new_values, queries, weights = writer.either("tracing", traced, fused)
    writer.rename(new_keys, f"new_{keys}")
    writer.rename(new_values, f"new_{values}")
    writer.stack("queries", queries)
    writer.stack("attention weights", weights)
    return mixed
