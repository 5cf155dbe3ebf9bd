"""The seed's random numbers, from 0 to 1."""

import numpy as np


def roll_for(seed: int, number: int) -> float:
    """Generated token `number` (from 0) uses that value of `default_rng(seed).random()`."""
    return np.random.Generator(np.random.PCG64(seed).advance(number)).random()


def xtc_roll_for(seed: int, number: int) -> float:
    """From a stream of its own, so that XTC shifts no other roll."""
    return np.random.Generator(np.random.PCG64(seed).jumped().advance(number)).random()
