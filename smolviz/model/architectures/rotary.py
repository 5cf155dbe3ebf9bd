"""Rotary positions: each pair of numbers in a head is turned by its position times a speed."""

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, Shape, number, require
from smolviz.sampling.prediction import Floats


def rotary_speeds(config: Config, shape: Shape) -> Floats:
    """Radians per position for each pair, in 32 bits as the model was trained."""
    rope: Config = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if any(isinstance(value, dict) for value in rope.values()):
        raise SmolvizError("smolviz cannot run a model whose rope_parameters differ by layer.")
    require(config | rope, "partial_rotary_factor", 1, None)
    theta = number(config | rope, "rope_theta", 10_000)
    exponents = np.arange(0, shape.head_size, 2, dtype=np.float32) / np.float32(shape.head_size)
    speeds: Floats = 1 / (theta ** exponents.astype(np.float64)).astype(np.float32)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "default":
        return speeds
    if kind == "linear":
        return speeds / number(rope, "factor")
    if kind == "llama3":
        # Slow pairs are slowed further to reach a longer context; fast ones are left alone.
        # Unlike the other keys, this one counts for more outside the rope's own settings.
        trained = number(rope | config, "original_max_position_embeddings", shape.context)
        turns = trained * speeds / (2 * np.pi)
        low, high = number(rope, "low_freq_factor"), number(rope, "high_freq_factor")
        fast = np.clip((turns - low) / (high - low), 0, 1)
        slowed = speeds / number(rope, "factor")
        return np.asarray((1 - fast) * slowed + fast * speeds, np.float32)
    raise SmolvizError(f"smolviz cannot run a model whose rope type is {kind!r}.")
