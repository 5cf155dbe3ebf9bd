"""The settings that shape a draw."""

import secrets
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from msgspec import Struct, defstruct, structs

from smolviz.errors import SmolvizError
from smolviz.parsing import Option
from smolviz.sampling.filters.bias import bias_from, parse_bias, spell_bias
from smolviz.sampling.filters.table import FILTERS, Filter
from smolviz.sampling.parts import parse_parts, spell_parts, switched_off
from smolviz.text import quoted_end, whole_characters

Order = Literal["transformers", "llama.cpp", "vllm"]
ORDERS: tuple[Order, ...] = get_args(Order)
# A filter that an engine lacks stands where llama.cpp has it, or else last.
_PENALTIES = "repetition_penalty", "frequency_penalty", "presence_penalty", "dry_multiplier"
_CHAINS: dict[Order, tuple[str, ...]] = {
    "transformers": ("temperature", "top_n_sigma", "top_k", "top_p", "min_p", "typical_p"),
    "llama.cpp": ("top_n_sigma", "top_k", "typical_p", "top_p", "min_p"),
    "vllm": ("temperature", "top_n_sigma", "min_p", "top_k", "top_p", "typical_p"),
}
_MOST_STOPS, _LONGEST_STOP = 16, 200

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
    logit_bias: str = ""  # such as 504=-inf 7042=2
    stop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.off:
            structs.force_setattr(self, "off", spell_parts(parse_parts(self.off)))
        if self.logit_bias:
            try:
                structs.force_setattr(self, "logit_bias", spell_bias(self.bias))
            except SmolvizError as error:
                raise OutOfRange(str(error)) from error
        if len(self.stop) > _MOST_STOPS or not all(
            0 < len(each) <= _LONGEST_STOP for each in self.stop
        ):
            raise OutOfRange(
                f"There can be {_MOST_STOPS} stop strings, of 1 to {_LONGEST_STOP} characters each."
            )
        for option in NUMBERS:
            value, (low, high) = getattr(self, option.key), option.limits
            if not low <= value <= high:
                name = option.name if isinstance(option, Filter) else option.key
                raise OutOfRange(f"The {name} must be from {low:,} to {high:,}, not {value}.")

    @property
    def bias(self) -> Mapping[int, float]:
        return parse_bias(self.logit_bias)

    def value_of(self, option: Option[Any] | str) -> float:
        value: float = getattr(self, option if isinstance(option, str) else option.key)
        return value

    def active_filters(self) -> list[Filter]:
        return [each for each in FILTERS if self.value_of(each) != each.default]

    def chain(self) -> list[Option[Any]]:
        """The temperature and the filters that are on, in the order in which they act."""
        return in_order(
            [TEMPERATURE, *(each for each in self.active_filters() if each.apply)], self.order
        )

    def describe(self) -> str:
        """The settings that are switched on, in a few words."""
        parts = f"temperature {self.temperature:g}", *self.describe_filters(), f"seed {self.seed}"
        return ", ".join([*parts, *switched_off(self.off)])

    def describe_filters(self) -> list[str]:
        filters = [f"{each.name} {self.value_of(each):g}" for each in self.active_filters()]
        filters += [f"logit bias {self.logit_bias}"] * bool(self.logit_bias)
        filters += [f"stop at {quoted_end(each)}" for each in self.stop]
        return [*filters, f"{self.order} order"] if filters else []


# Those, and a field for each filter.
if TYPE_CHECKING:

    class Settings(_Settings, frozen=True, kw_only=True):
        """The settings that shape a draw."""

        penalty_last_n: int = -1
        xtc_probability: float = 0
        xtc_threshold: float = 0
else:
    _fields = [(each.key, type(each.default), each.default) for each in FILTERS]
    Settings = defstruct("Settings", _fields, bases=(_Settings,), module=__name__)


def in_order[Link: Option[Any]](links: Iterable[Link], order: Order) -> list[Link]:
    places = {key: at for at, key in enumerate((*_PENALTIES, *_CHAINS[order]))}
    return sorted(links, key=lambda each: places.get(each.key, len(places) + (each is TEMPERATURE)))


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
        **{"seed": random_seed(), **numbers},
        order=order,
        off=parse_off(values.get("off")),
        logit_bias=bias_from(values.get("logit_bias")),
        stop=strings(values.get("stop"), "stop must be a string"),
    )


def parse_off(given: object) -> str:
    """One string such as "24.5", or several."""
    words = strings(given, 'off must be a string such as "24.5"')
    return spell_parts(parse_parts(" ".join(words)))


def strings(given: object, refusal: str) -> tuple[str, ...]:
    words = [given] if isinstance(given, str) else given or []
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise SmolvizError(f"{refusal}, or a list of them.")
    return tuple(map(whole_characters, words))
