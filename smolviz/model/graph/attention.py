"""Attention in three forms that give the same mix. All are in one graph, to share its weights.

The fused kernel is fast, adds new tokens to the cache, and shows nothing of its work. The other two
spell each step out, and only read the cache: one traces tokens that it holds, and one takes
several variants of a text's ending at once, which the kernel cannot do.
"""

from collections.abc import Sequence

from smolviz.model.config import Shape
from smolviz.model.graph.writer import GraphWriter


def attention(
    writer: GraphWriter, shape: Shape, packed: str, layer: int, rotation: int | None, turned: int
) -> str:
    """`packed` has each token's queries, keys and values side by side. `turned` is of a head."""
    node, sizes = writer.node, writer.integers
    keys, values = f"keys.{layer}", f"values.{layer}"
    heads, shared, size = shape.heads, shape.key_value_heads, shape.head_size
    tables = () if rotation is None else (f"cosines.{rotation}", f"sines.{rotation}")
    slides, padding = layer in shape.sliding, shape.padded_head_size - size

    def apart(turn: Sequence[str]) -> list[str]:
        query, key, value = writer.split(packed, [each * size for each in (heads, shared, shared)])
        if turn:
            query, key = (
                node(
                    "com.microsoft.RotaryEmbedding",
                    each,
                    "positions",
                    *turn,
                    num_heads=count,
                    rotary_embedding_dim=turned,
                )
                for each, count in ((query, heads), (key, shared))
            )
        return [query, key, value]

    def by_head(side_by_side: str) -> str:
        """From [rows, tokens, width] to [rows, heads, tokens, size]."""
        return node(
            "Transpose", node("Reshape", side_by_side, sizes(0, 0, -1, size)), perm=[0, 2, 1, 3]
        )

    def resized(side_by_side: str, width: int, by: int) -> str:
        """Each head gains zeros at its end, or loses them again."""
        each = node("Reshape", side_by_side, sizes(0, 0, -1, width))
        return node("Reshape", node("Pad", each, sizes(*[0] * 7, by)), sizes(0, 0, -1))

    def held(cache: str) -> str:
        return node("Slice", cache, sizes(0), sizes(size), sizes(3)) if padding else cache

    def attend(queries: str, all_keys: str, all_values: str) -> tuple[str, str]:
        # Heads that share their keys and values take their turns together.
        grouped = node("Reshape", by_head(queries), sizes(0, shared, -1, size))
        matches = node("com.microsoft.FusedMatMul", grouped, all_keys, transB=1, alpha=size**-0.5)
        weights = node("Softmax", node("Add", matches, "window_mask" if slides else "mask"))
        mixes = node("Reshape", node("MatMul", weights, all_values), sizes(0, heads, -1, size))
        return node(
            "Reshape", node("Transpose", mixes, perm=[0, 2, 1, 3]), sizes(0, 0, -1)
        ), weights

    def traced() -> list[str]:
        queries = apart(tables)[0]
        mixed, weights = attend(queries, held(keys), held(values))
        return [
            mixed,
            node("Concat", *(node("Flatten", each, axis=0) for each in (queries, weights)), axis=1),
        ]

    def varied() -> list[str]:
        queries, *own = apart(tables)
        joined = [
            node(
                "Concat",
                node("Expand", node("Slice", held(cache), sizes(0), "start", sizes(2)), "rows"),
                by_head(new),
                axis=2,
            )
            for cache, new in zip((keys, values), own, strict=True)
        ]
        return [attend(queries, *joined)[0], writer.nothing()]

    def plain() -> list[str]:
        return [
            *writer.either("tracing", traced, varied),
            node("Identity", keys),
            node("Identity", values),
        ]

    def fused() -> list[str]:
        # The kernel only rotates whole heads, whose size is a multiple of 16.
        inputs, turn = packed, tables
        if tables and (size % 16 or turned < size):
            inputs, turn = node("Concat", *apart(tables), axis=-1), ()
        inputs = resized(inputs, size, padding) if padding else inputs
        node(
            "com.microsoft.GroupQueryAttention",
            *[inputs, "", "", keys, values, "last_position", "length", *turn],
            num_heads=heads,
            kv_num_heads=shared,
            do_rotary=int(bool(turn)),
            local_window_size=shape.window if slides else -1,
            scale=size**-0.5,
        )
        mixed, *cache = writer.outputs(3)
        mixed = resized(mixed, size + padding, -padding) if padding else mixed
        return [mixed, writer.nothing(), *cache]

    mixed, work, *cache = writer.either("writing", fused, plain)
    writer.layer.cache, writer.layer.attention = cache, work
    return mixed
