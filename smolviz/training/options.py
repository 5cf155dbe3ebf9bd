"""The choices that make one training."""

from typing import Literal

from msgspec import Struct

from smolviz.parsing import Option
from smolviz.sampling.settings import SEED

Start = Literal["random", "toy"]

STEPS = Option("steps", 1500, (1, 100_000), "How many times the weights are moved.")
LAYERS = Option("layers", 2, (1, 8), "The model's size. Each layer has 55,000 weights.")
LEARNING_RATE = Option("learning_rate", 0.002, (0.000001, 10), "How far each step moves a weight.")
TRAINING_SEED = Option(
    "seed", 1, SEED.limits, "It decides the first weights and the order of reading."
)

WINDOWS, WINDOW = 8, 64  # One step reads this many stretches of the text, each this many tokens.
LONG_WINDOW, LONG_EVERY = 256, 8  # Now and then they are fewer and longer, to teach distances.


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """With the text, these decide every weight at every step."""

    start: Start = "random"
    layers: int = LAYERS.default
    learning_rate: float = LEARNING_RATE.default
    seed: int = TRAINING_SEED.default

    def describe(self) -> str:
        size = (
            "from the toy"
            if self.start == "toy"
            else f"{self.layers} layer{'s' * (self.layers > 1)}"
        )
        return f"{size}, learning rate {self.learning_rate:g}, seed {self.seed}"
