"""Adam: gradient descent in which each weight finds its own pace."""

from dataclasses import dataclass

import numpy as np

from smolviz.sampling.prediction import Floats

_MEMORY, _LONG_MEMORY = 0.9, 0.99
_DECAY = 0.1


@dataclass
class Adam:
    """Running means of each weight's gradient, and of its square."""

    mean: Floats
    mean_square: Floats

    @classmethod
    def fresh(cls, size: int) -> Adam:
        return cls(np.zeros(size, np.float32), np.zeros(size, np.float32))

    def update(self, weights: Floats, gradient: Floats, step: int, rate: float) -> None:
        """Move each weight against its gradient, by about `rate` if that has been steady."""
        self.mean *= _MEMORY
        self.mean += (1 - _MEMORY) * gradient
        self.mean_square *= _LONG_MEMORY
        self.mean_square += (1 - _LONG_MEMORY) * np.square(gradient)
        # The means start at 0, so at first they are too small by a known factor.
        correction = (1 - _LONG_MEMORY**step) ** 0.5 / (1 - _MEMORY**step)
        move = self.mean / (np.sqrt(self.mean_square) + 1e-9)
        move *= rate * correction
        weights *= 1 - rate * _DECAY  # A pull toward 0 discourages learning by heart.
        weights -= move


def rate_at(step: int, peak: float) -> float:
    """It rises for 50 steps and eases off after 500. It does not depend on when training ends."""
    return float(peak * min(step / 50, 1, (500 / step) ** 0.5))
