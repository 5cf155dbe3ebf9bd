"""The texts to learn from, and the part of each that is held out."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.files import read_bytes
from smolviz.paths import RESOURCES
from smolviz.text import Decoded, decode

FEWEST_CHARACTERS, MOST_CHARACTERS = 500, 5_000_000
_HELD_OUT = 0.1


class BuiltIn(NamedTuple):
    """A text that comes with smolviz."""

    read: Callable[[], str]
    credit: str


def book() -> str:
    return (RESOURCES / "texts" / "alice.txt").read_text("utf-8")


def _first_page() -> str:
    text = book()
    return text[text.index("Alice was beginning") : text.index("In another moment down")].strip()


def _times_tables() -> str:
    pairs = random.Random(0).choices([(a, b) for a in range(1, 13) for b in range(1, 13)], k=3000)
    return "".join(f"{a} times {b} is {a * b}.\n" for a, b in pairs)


_CREDIT = "Lewis Carroll's book, in the public domain, from Project Gutenberg."
BUILT_IN = {
    "Alice in Wonderland": BuiltIn(book, _CREDIT),
    "One page of Alice": BuiltIn(_first_page, _CREDIT),
    "Times tables": BuiltIn(_times_tables, "3,000 sums, which are nothing like a story."),
}


def check_text(text: str, name: str = "The text") -> None:
    if not FEWEST_CHARACTERS <= len(text.strip()) <= len(text) <= MOST_CHARACTERS:
        count = len(text) if len(text) > MOST_CHARACTERS else len(text.strip())
        raise SmolvizError(
            f"{name} {f'has {count:,} characters' if count else 'is empty'}, and training takes "
            f"from {FEWEST_CHARACTERS} to {MOST_CHARACTERS:,} characters."
        )


def read_text(path: Path) -> Decoded:
    why = f"training takes at most {MOST_CHARACTERS:,} characters"
    found = decode(read_bytes(path, 4 * MOST_CHARACTERS + 4, why), path.name)
    check_text(found.text, path.name)
    return found


def hold_out(text: str) -> tuple[str, str]:
    """The text to train on, and a stretch of its middle that the model never learns from."""
    text = text.strip()  # Editors differ over a last new line, which must not change the model.
    start, end = (round(len(text) * (1 + side * _HELD_OUT) / 2) for side in (-1, 1))
    return text[:start] + text[end:], text[start:end]
