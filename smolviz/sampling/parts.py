"""The parts of a model that can be switched off. Each pick records which were."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from smolviz.errors import SmolvizError

_PART = re.compile(r"L?([1-9][0-9]{0,3})\.(?:H?([1-9][0-9]{0,3})|ff)", re.IGNORECASE)


class BadPart(SmolvizError, ValueError):
    """A ValueError too, so that a reader of files reports where the value stands."""


class Part(NamedTuple):
    """A head, or a feed-forward network. Layers and heads count from 0 here."""

    layer: int
    head: int | None = None  # None is the layer's feed-forward.

    def __str__(self) -> str:
        """The L keeps a spreadsheet from reading head 10 as head 1, or either as a date."""
        return f"L{self.layer + 1}.{'ff' if self.head is None else self.head + 1}"

    @property
    def place(self) -> int:
        """In a row of the layer's heads and then its feed-forward."""
        return -1 if self.head is None else self.head

    @property
    def name(self) -> str:
        return f"layer {self.layer + 1}" + (
            "'s feed-forward" if self.head is None else f", head {self.head + 1}"
        )


def parse_parts(text: str) -> list[Part]:
    """Such as `24.5 3.ff`."""
    parts = []
    for word in re.findall(r"[^\s,;]+", text):
        if not (found := _PART.fullmatch(word)):
            raise BadPart(
                f"“{word[:40]}” names no part of a model. Write 24.5 for layer 24, head 5, "
                "or 3.ff for layer 3's feed-forward."
            )
        parts.append(Part(int(found[1]) - 1, int(found[2]) - 1 if found[2] else None))
    return parts


def spell_parts(parts: Iterable[Part]) -> str:
    """One spelling for each set."""
    return " ".join(
        map(str, sorted(set(parts), key=lambda each: (each.layer, each.head is None, each.head)))
    )


def switched_off(text: str) -> list[str]:
    """A phrase for a caption, if any part is off."""
    parts = parse_parts(text)
    names = " and ".join(part.name for part in parts) if len(parts) < 3 else text
    return [f"{names} switched off"] if parts else []
