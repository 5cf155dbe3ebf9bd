"""Numbers as a person types them, in a field or an option, with either decimal mark."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import cast

from smolviz.errors import SmolvizError

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, '’_])\d{3}(\1\d{3})*")
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


def parse_number(typed: str, name: str, limits: tuple[float, float], *, whole: bool) -> float:
    """A number that cannot be used is refused with the reason, never rounded or clamped."""
    text = _normalised(typed)
    if whole and _GROUPED_BY_POINTS.fullmatch(text) and text.count(".") == 1:
        raise SmolvizError(
            f"{name} “{typed}” could be {float(text):g} or {text.replace('.', '')}. "
            "Type it without the point."
        )
    if whole and (_GROUPED.fullmatch(text) or _GROUPED_BY_POINTS.fullmatch(text)):
        text = re.sub(r"[^\d+-]", "", text)
    value = float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else math.nan
    low, high = limits
    if not low <= value <= high or (whole and not value.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise SmolvizError(f"{name} must be {kind} from {low:,} to {high:,}, not “{typed}”.")
    return int(value) if whole else value + 0.0  # Adding 0 turns -0 into 0.


def parse_numbers(typed: str, name: str, limits: tuple[float, float]) -> list[float]:
    """'0, 0.8' and '0; 0,8' are two numbers. '0,8' alone could be one or two."""
    words = [word for word in re.split(r",?[\s;]+|,$", _normalised(typed)) if word]
    if "." in typed:
        words = [part for word in words for part in word.split(",") if part]
    elif len(words) == 1 and "," in words[0]:
        raise SmolvizError(f"“{typed}” could be one number or several. Write 0.8, or 0, 1.")
    return [parse_number(word, name, limits, whole=False) for word in words]


def _normalised(typed: str) -> str:
    """Pasted numbers bring wide digits, no-break spaces and the typographer's minus."""
    return unicodedata.normalize("NFKC", typed).replace("−", "-").strip()


@dataclass(frozen=True)
class Option[Number: float]:
    """A number that can be set, under the same key in Python, files and (with dashes) flags."""

    key: str
    default: Number  # An int here means that it must be whole.
    limits: tuple[float, float]
    help: str

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def parse(self, value: object, name: str = "") -> Number:
        number = parse_number(str(value), name or self.key, self.limits, whole=self.whole)
        return cast(Number, number)
