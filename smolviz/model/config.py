"""A model's JSON files, and the shape that they describe."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.files import read_bytes
from smolviz.sampling.prediction import Floats

type Config = dict[str, Any]

_MOST_LAYERS, _WIDEST = 1000, 2**22


def read_config(path: Path) -> Config:
    """The file's contents, or nothing if there is no such file."""
    if not path.exists():
        return {}
    try:
        config = json.loads(read_bytes(path, 50_000_000, "a model's settings are far smaller"))
    except (ValueError, RecursionError) as error:
        raise SmolvizError(f"{path} is damaged ({error}). Get the model again.") from error
    if not isinstance(config, dict):
        raise SmolvizError(f"{path} is damaged: it holds no settings. Get the model again.")
    return config


def size(config: Config, key: str, default: int | None = None) -> int:
    value = config.get(key) or default
    if not isinstance(value, int) or value < 1:
        raise SmolvizError(f"The model's config.json has no usable {key}.")
    return value


def number(config: Config, key: str, default: float | None = None) -> float:
    value = config.get(key, default)
    if not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise SmolvizError(f"The model's config.json has no usable {key}.")
    return float(value)


def require_whole_context(config: Config, key: str, context: int) -> None:
    """Refuse a limit on how far back attention looks, unless no text could reach it."""
    if size(config, key, context) < context:
        require(config, key, None)


def require(config: Config, key: str, *allowed: object) -> None:
    """Refuse a variant that would run wrongly. A missing key means the first allowed value."""
    if config.get(key, allowed[0]) not in allowed:
        raise SmolvizError(f"smolviz cannot run a model whose {key} is {config[key]!r}.")


@dataclass(frozen=True)
class Shape:
    """A model's sizes."""

    vocabulary: int
    context: int
    layers: int
    hidden: int
    feed_forward: int
    heads: int
    key_value_heads: int
    head_size: int
    window: int = 0  # In the layers that slide, a token reads only this many, itself included.
    sliding: frozenset[int] = frozenset()
    parallel: bool = False  # The feed-forward reads the state as it was before attention.

    def __post_init__(self) -> None:
        widest = max(self.hidden, self.feed_forward, self.heads * self.head_size, self.vocabulary)
        if self.layers > _MOST_LAYERS or widest > _WIDEST:
            raise SmolvizError(
                f"The model's settings are damaged: they give it {self.layers:,} layers, and a "
                f"width of {widest:,}."
            )
        if self.heads % self.key_value_heads:
            raise SmolvizError(
                f"smolviz cannot run attention with {self.heads} heads over "
                f"{self.key_value_heads} key/value heads."
            )

    @property
    def padded_head_size(self) -> int:
        """The attention kernel takes only multiples of 8."""
        return self.head_size + -self.head_size % 8


class Rotary(NamedTuple):
    """Radians per position for each pair that turns, in 32 bits as the model was trained."""

    speeds: Floats
    stretch: float = 1  # Some long-context models also lengthen each pair.


def with_window(shape: Shape, config: Config, slides: Callable[[int], bool]) -> Shape:
    """`slides` says which layers do, unless the config lists them."""
    kinds, window = config.get("layer_types"), size(config, "sliding_window", shape.context)
    if kinds and len(kinds) < shape.layers:
        raise SmolvizError("The model's config.json has no usable layer_types.")
    sliding = frozenset(
        at
        for at in range(shape.layers)
        if (kinds[at] == "sliding_attention" if kinds else slides(at))
    )
    return (
        replace(shape, window=window, sliding=sliding)
        if sliding and window < shape.context
        else shape
    )


def activation(config: Config, key: str, usual: str) -> str:
    """One of silu, gelu and gelu_tanh."""
    tanh = dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), "gelu_tanh")
    known = {"silu": "silu", "swish": "silu", "gelu": "gelu"} | tanh
    require(config, key, usual, *known)
    return known[config.get(key, usual)]
