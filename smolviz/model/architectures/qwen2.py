"""Qwen2 is Llama with a bias on queries, keys and values, which `Graph.linear` finds and adds."""

from smolviz.model.architectures.llama import describe, read_shape

__all__ = ["describe", "read_shape"]
