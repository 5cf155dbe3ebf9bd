"""From a typed word to the tokens that spell it."""

import re
from typing import TYPE_CHECKING, NamedTuple

from smolviz.model.text.vocabulary import SIGNS
from smolviz.text import whole_characters

if TYPE_CHECKING:
    from smolviz.model.text.tokenizer import Tokenizer


class Found(NamedTuple):
    """The tokens that match, and anything to say about them."""

    tokens: list[int]
    note: str = ""


def find_tokens(tokenizer: "Tokenizer", typed: str) -> Found:
    """Its forms with a leading space or a capital. A label (·the) or an id (#260) works too."""
    if number := re.fullmatch(r"#([0-9]{1,9})", typed.strip()):
        if int(number[1]) < tokenizer.size:
            return Found([int(number[1])])
        return Found([], f"Ids go from 0 to {tokenizer.size - 1:,}.")
    text = literal = whole_characters(typed)
    for character, sign in SIGNS.items():
        text = text.replace(sign, character)
    word = text.strip(" ")
    cases = [word, word.lower(), word.capitalize()] if word else []
    forms = [*(space + case for case in cases for space in (" ", "")), text, literal]
    tokens = [token for form in forms if form and (token := tokenizer.token_for(form)) is not None]
    if not word or tokenizer.token_for(f" {word}") is not None or (tokens and not word.isalnum()):
        return Found(list(dict.fromkeys(tokens)))
    parts = tokenizer.encode(f" {word}", add_start=False)
    labels = " + ".join(map(tokenizer.label, parts[:8])) + " …" * (len(parts) > 8)
    note = f"After a space, this is {len(parts)} tokens: {labels}"
    return Found(list(dict.fromkeys([*tokens, *parts[:1]])), note)
