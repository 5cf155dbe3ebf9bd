"""A model's JSON files, and the shape that they describe."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smolviz.errors import SmolvizError
from smolviz.files import read_bytes

type Config = dict[str, Any]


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

    def __post_init__(self) -> None:
        if self.head_size % 8 or self.heads % self.key_value_heads:
            raise SmolvizError(
                f"smolviz cannot run attention with {self.heads} heads of size {self.head_size} "
                f"over {self.key_value_heads} key/value heads."
            )
