"""The limits on a prompt that hold for every model."""

import re
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.files import read_text

MOST_CHARACTERS = 500_000


def check_length(characters: int, context_limit: int | None = None) -> None:
    """Refuse a huge text before any time is spent on it."""
    if characters > MOST_CHARACTERS:
        tokens = f" and {context_limit:,} tokens" if context_limit else ""
        raise SmolvizError(
            f"The text has {characters:,} characters, and a prompt can have at most "
            f"{MOST_CHARACTERS:,} characters{tokens}."
        )


def read_prompt(path: Path) -> str:
    text = read_text(
        path, 4 * MOST_CHARACTERS, f"a prompt can have at most {MOST_CHARACTERS:,} characters"
    )
    check_length(len(text))
    return text


def whole_characters(text: str) -> str:
    """Half of a surrogate pair has no bytes, so it becomes the replacement character."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
