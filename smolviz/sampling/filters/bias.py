"""Logit bias: a number that is added to one token's score. Minus infinity bans the token."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

from smolviz.errors import SmolvizError
from smolviz.parsing import parse_number

BAN = -math.inf
LIMITS = -100, 100
_MOST = 300


@lru_cache(maxsize=64)
def parse_bias(typed: str) -> Mapping[int, float]:
    """From words such as 504=2.5 and 198=-inf."""
    found = {}
    for word in re.sub(r"\s*=\s*", "=", typed).split():
        token, _, value = word.rstrip(",;").removeprefix("#").partition("=")
        if not (re.fullmatch("[0-9]{1,9}", token) and value):
            raise SmolvizError(
                f"A logit bias is ID=VALUE, such as 504=2 or 504=-inf, not “{word}”."
            )
        is_ban = value.lower() in ("-inf", "−inf", "ban")
        name = "A logit bias other than -inf"
        found[int(token)] = BAN if is_ban else parse_number(value, name, LIMITS, whole=False)
    if len(found) > _MOST:
        raise SmolvizError(f"At most {_MOST} tokens can have a logit bias, not {len(found):,}.")
    return {token: value for token, value in found.items() if value}


def spell_bias(bias: Mapping[int, float]) -> str:
    return " ".join(f"{token}={value:.12g}" for token, value in sorted(bias.items()) if value)


def bias_from(given: object) -> str:
    """A caller's mapping from ids to numbers, or their words."""
    if isinstance(given, Mapping):
        given = [f"{token}={value}" for token, value in given.items()]
    words = given if isinstance(given, list | tuple) else [given or ""]
    return spell_bias(parse_bias(" ".join(map(str, words))))
