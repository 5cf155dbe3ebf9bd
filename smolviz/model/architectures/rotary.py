"""Rotary positions: each pair of numbers in a head is turned by its position times a speed."""

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, require
from smolviz.sampling.prediction import Floats


def rotary_speeds(config: Config, head_size: int) -> Floats:
    """Radians per position for each pair, in 32 bits as the model was trained."""
    rope: Config = config.get("rope_scaling") or config.get("rope_parameters") or {}
    require(config | rope, "partial_rotary_factor", 1, None)
    theta = float((config | rope).get("rope_theta", 10_000))
    exponents = np.arange(0, head_size, 2, dtype=np.float32) / np.float32(head_size)
    speeds: Floats = 1 / (theta ** exponents.astype(np.float64)).astype(np.float32)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "default":
        return speeds
    if kind == "linear":
        return speeds / float(rope["factor"])
    if kind == "llama3":
        # Slow pairs are slowed further to reach a longer context; fast ones are left alone.
        turns = rope["original_max_position_embeddings"] * speeds / (2 * np.pi)
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        fast = np.clip((turns - low) / (high - low), 0, 1)
        return np.asarray((1 - fast) * speeds / rope["factor"] + fast * speeds, np.float32)
    raise SmolvizError(f"smolviz cannot run a model whose rope type is {kind!r}.")
