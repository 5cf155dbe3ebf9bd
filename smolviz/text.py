"""Text from files, and the limits on a prompt that hold for every model."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.files import read_bytes

MOST_CHARACTERS = 500_000
_MOST_SCORED = 100_000_000  # bytes
_SAVE_AS_UTF_8 = "open it in an editor, choose Save As, and set the encoding to UTF-8."

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # It warns of an empty file.


def check_length(characters: int, context_limit: int | None = None) -> None:
    """Refuse a huge text before any time is spent on it."""
    if characters > MOST_CHARACTERS:
        tokens = f" and {context_limit:,} tokens" if context_limit else ""
        raise SmolvizError(
            f"The text has {characters:,} characters, and a prompt can have at most "
            f"{MOST_CHARACTERS:,} characters{tokens}."
        )


class Decoded(NamedTuple):
    """A text file's text, and how it was read."""

    text: str  # with plain line ends
    encoding: str
    caveat: str  # to tell the user, if the encoding was a guess


def decode(data: bytes, name: str) -> Decoded:
    """A text file as any editor saves it."""
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so it marks the files that the other two cannot read.
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if encoding == "latin-1" or "\0" in text:
        raise SmolvizError(
            f"{name} is not a text file in UTF-8, UTF-16 or Windows-1252. "
            f"If it is text, {_SAVE_AS_UTF_8}"
        )
    caveat = (
        f"{name} is not UTF-8, so it was read as Windows-1252 (Western European). "
        f"If its letters look wrong, {_SAVE_AS_UTF_8}"
    )
    plain = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return Decoded(plain, encoding, caveat if encoding == "windows-1252" else "")


def read_prompt(path: Path) -> Decoded:
    why = f"a prompt can have at most {MOST_CHARACTERS:,} characters"
    prompt = decode(read_bytes(path, 4 * MOST_CHARACTERS + 4, why), path.name)
    check_length(len(prompt.text))
    return prompt


def read_long_text(path: Path) -> Decoded:
    return decode(
        read_bytes(path, _MOST_SCORED, f"at most {_MOST_SCORED:,} can be scored"), path.name
    )


def quoted_end(text: str, length: int = 40) -> str:
    """The end of a text, on one line."""
    shown = text[-length:].replace("\n", "↵").replace("\r", "")
    return f"“{'…' * (len(text) > length)}{shown}”"


def whole_characters(text: str) -> str:
    """Half of a surrogate pair has no bytes, so it becomes the replacement character."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
