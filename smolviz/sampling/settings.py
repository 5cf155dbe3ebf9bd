"""The settings that shape a draw, and the range of each."""

import secrets
from typing import Literal, get_args

from msgspec import Struct

from smolviz.errors import SmolvizError

Order = Literal["transformers", "llama.cpp"]
ORDERS: tuple[Order, ...] = get_args(Order)

RANGES: dict[str, tuple[float, float]] = {
    "temperature": (0, 10),
    "top_k": (0, 1_000_000),
    "top_p": (0, 1),
    "min_p": (0, 1),
    "repetition_penalty": (0.1, 10),
    "seed": (0, 10**15 - 1),  # A spreadsheet rounds longer numbers.
}


class OutOfRange(SmolvizError, ValueError):
    """A ValueError too, so that a reader of files reports where the value stands."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    temperature: float = 0.8
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    order: Order = "transformers"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if not low <= value <= high:
                words = name.replace("_", " " if name == "repetition_penalty" else "-")
                raise OutOfRange(f"The {words} must be from {low:,} to {high:,}, not {value}.")

    def describe(self) -> str:
        """The settings that are switched on, in a few words."""
        parts = f"temperature {self.temperature:g}", *self.describe_filters(), f"seed {self.seed}"
        return ", ".join(parts)

    def describe_filters(self) -> list[str]:
        filters = [
            f"{name} {value:g}"
            for name, value, off in (
                ("top-k", self.top_k, 0),
                ("top-p", self.top_p, 1),
                ("min-p", self.min_p, 0),
                ("repetition penalty", self.repetition_penalty, 1),
            )
            if value != off
        ]
        return [*filters, f"{self.order} order"] if filters else []


def random_seed() -> int:
    """Short enough to read out to a class."""
    return secrets.randbelow(1_000_000)
