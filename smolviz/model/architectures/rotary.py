"""Rotary positions: each pair of numbers in a head is turned by its position times a speed."""

import math

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, Rotary, Shape, number, require
from smolviz.sampling.prediction import Floats

_ORIGINAL = "original_max_position_embeddings"


def rope_of(config: Config) -> Config:
    rope: Config = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if any(isinstance(value, dict) for value in rope.values()):
        raise SmolvizError("smolviz cannot run a model whose rope_parameters differ by layer.")
    return rope | {"rope_type": rope.get("rope_type", rope.get("type", "default"))}


def rotary(config: Config, shape: Shape, *, partial: bool = False) -> Rotary:
    """With `partial`, the config may turn only the first part of each head."""
    rope = rope_of(config)
    if not partial:
        require(config | rope, "partial_rotary_factor", 1, None)
    width = int(shape.head_size * ((config | rope).get("partial_rotary_factor") or 1))
    if width % 2 or not 0 < width <= shape.head_size:
        raise SmolvizError(
            f"smolviz cannot turn {width} of a head's {shape.head_size} numbers in pairs."
        )
    theta = number(config | rope, "rope_theta", 10_000)
    if not 1 <= theta < 1e30:
        raise SmolvizError("The model's config.json has no usable rope_theta.")
    exponents = np.arange(0, width, 2, dtype=np.float32) / np.float32(width)
    speeds: Floats = 1 / (theta ** exponents.astype(np.float64)).astype(np.float32)
    # Unlike the other keys, this one counts for more outside the rope's own settings.
    longest = number(config, "max_position_embeddings", shape.context)
    trained = number(rope | config, _ORIGINAL, longest)
    match rope["rope_type"]:
        case "default" | "dynamic":  # That changes only past the context.
            return Rotary(speeds)
        case "linear":
            return Rotary(speeds / number(rope, "factor"))
        case "llama3":
            low, high = number(rope, "low_freq_factor"), number(rope, "high_freq_factor")
            fast = (trained * speeds / (2 * np.pi) - low) / (high - low)
            return Rotary(_slowed(speeds, fast, number(rope, "factor")))
        case "yarn":
            return _yarn(rope, speeds, theta, trained, rope.get("factor") or longest / trained)
        case "longrope":
            growth = max(1, rope.get("factor") or longest / trained)
            usual = math.sqrt(1 + math.log(growth) / math.log(trained))
            return Rotary(
                speeds / np.array(rope["short_factor"], np.float32),
                rope.get("attention_factor") or usual,
            )
    raise SmolvizError(f"smolviz cannot run a model whose rope type is {rope['rope_type']!r}.")


def usable_context(config: Config, context: int) -> int:
    """Past its original length longrope turns every token anew, which no cache can follow."""
    rope = rope_of(config)
    is_cut = rope["rope_type"] == "longrope"
    return min(context, int(number(rope | config, _ORIGINAL, context))) if is_cut else context


def _slowed(speeds: Floats, fast: Floats, factor: float) -> Floats:
    """Slow pairs are slowed further to reach a longer context, and fast ones are left alone."""
    fast = np.clip(fast, 0, 1)
    return np.asarray((1 - fast) * (speeds / factor) + fast * speeds, np.float32)


def _yarn(rope: Config, speeds: Floats, theta: float, trained: float, factor: float) -> Rotary:
    def pair_that_makes(turns: float) -> float:
        return len(speeds) * math.log(trained / (2 * math.pi * turns), theta)

    def stretch(strength: float) -> float:
        return 1 + 0.1 * strength * math.log(max(1, factor))

    first, last = (
        pair_that_makes(rope.get("beta_fast") or 32),
        pair_that_makes(rope.get("beta_slow") or 1),
    )
    if rope.get("truncate", True):
        first, last = math.floor(first), math.ceil(last)
    first, last = max(first, 0), min(last, 2 * len(speeds) - 1)
    slow = (np.arange(len(speeds), dtype=np.float32) - first) / (last - first or 0.001)
    own, whole = rope.get("mscale"), rope.get("mscale_all_dim")
    usual = stretch(own) / stretch(whole) if own and whole else stretch(1)
    return Rotary(_slowed(speeds, 1 - slow, factor), rope.get("attention_factor") or usual)
