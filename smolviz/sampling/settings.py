"""The settings that shape a draw."""

import secrets
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from msgspec import Struct, defstruct, structs

from smolviz.errors import SmolvizError
from smolviz.parsing import Option
from smolviz.sampling.filters import FILTERS, Filter
from smolviz.sampling.parts import parse_parts, spell_parts, switched_off

Order = Literal["transformers", "llama.cpp"]
ORDERS: tuple[Order, ...] = get_args(Order)

TEMPERATURE = Option("temperature", 0.8, (0, 10), "0 takes the top token; higher is more even.")
# A spreadsheet rounds longer numbers.
SEED = Option("seed", 0, (0, 10**15 - 1), "The same seed and settings give the same text.")
NUMBERS: list[Option[Any]] = [TEMPERATURE, *FILTERS, SEED]


class OutOfRange(SmolvizError, ValueError):
    """A ValueError too, so that a reader of files reports where the value stands."""


class _Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, gc=False):
    temperature: float = TEMPERATURE.default
    order: Order = "transformers"
    seed: int = SEED.default
    off: str = ""  # the parts of the model that are switched off

    def __post_init__(self) -> None:
        if self.off:
            structs.force_setattr(self, "off", spell_parts(parse_parts(self.off)))
        for option in NUMBERS:
            value, (low, high) = getattr(self, option.key), option.limits
            if not low <= value <= high:
                name = option.name if isinstance(option, Filter) else option.key
                raise OutOfRange(f"The {name} must be from {low:,} to {high:,}, not {value}.")

    def value_of(self, each: Filter) -> float:
        value: float = getattr(self, each.key)
        return value

    def active_filters(self) -> list[Filter]:
        return [each for each in FILTERS if self.value_of(each) != each.default]

    def describe(self) -> str:
        """The settings that are switched on, in a few words."""
        parts = f"temperature {self.temperature:g}", *self.describe_filters(), f"seed {self.seed}"
        return ", ".join([*parts, *switched_off(self.off)])

    def describe_filters(self) -> list[str]:
        filters = [f"{each.name} {self.value_of(each):g}" for each in self.active_filters()]
        return [*filters, f"{self.order} order"] if filters else []


# Those, and a field for each filter.
if TYPE_CHECKING:
    Settings = _Settings
else:
    _fields = [(each.key, type(each.default), each.default) for each in FILTERS]
    Settings = defstruct("Settings", _fields, bases=(_Settings,), module=__name__)


def random_seed() -> int:
    """Short enough to read out to a class."""
    return secrets.randbelow(1_000_000)


def parse_settings(given: Mapping[str, object], others: Iterable[str]) -> Settings:
    """Settings from a caller's keywords. With no seed, one is chosen at random.

    `others` are the call's own keywords, which a refusal lists too.
    """
    if unknown := given.keys() - set(Settings.__struct_fields__):
        known = ", ".join([*others, *sorted(Settings.__struct_fields__)])
        raise SmolvizError(f"There is no option {min(unknown)}. The options are {known}.")
    values = {key: value for key, value in given.items() if value is not None}
    order = values.get("order", ORDERS[0])
    if order not in ORDERS:
        raise SmolvizError(f"order must be {' or '.join(ORDERS)}, not “{order}”.")
    numbers = {each.key: each.parse(values[each.key]) for each in NUMBERS if each.key in values}
    return Settings(
        **{"seed": random_seed(), **numbers}, order=order, off=parse_off(values.get("off"))
    )


def parse_off(given: object) -> str:
    """One string such as "24.5", or several."""
    words = [given] if isinstance(given, str) else given or []
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise SmolvizError('off must be a string such as "24.5", or a list of them.')
    return spell_parts(parse_parts(" ".join(words)))
