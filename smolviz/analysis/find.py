"""From a typed word to the tokens that spell it."""

import re
from typing import TYPE_CHECKING, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.text.vocabulary import SIGNS
from smolviz.text import whole_characters

if TYPE_CHECKING:
    from smolviz.model.text.tokenizer import Tokenizer


class Found(NamedTuple):
    """The tokens that match, and anything to say about them."""

    tokens: list[int]
    note: str = ""
    word: str = ""  # with its space, if that takes several tokens


def find_tokens(tokenizer: Tokenizer, typed: str) -> Found:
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
    return Found(list(dict.fromkeys([*tokens, *parts[:1]])), note, f" {word}")


def one_token(tokenizer: Tokenizer, typed: str, name: str) -> int:
    """Exactly this text. Failing that, a label (·the) or an id (#260)."""
    text = literal = whole_characters(typed)
    for character, sign in SIGNS.items():
        text = text.replace(sign, character)
    for form in filter(None, (literal, text)):
        if (token := tokenizer.token_for(form)) is not None:
            return token
    if re.fullmatch(r"#[0-9]{1,9}", typed):
        if tokens := (found := find_tokens(tokenizer, typed)).tokens:
            return tokens[0]
        raise SmolvizError(f"{name} {typed} is no token. {found.note}")
    parts = tokenizer.encode(text[:200], add_start=False)
    labels = " + ".join(map(tokenizer.label, parts[:8])) + " …" * (len(parts) > 8)
    spaced = " With a space before it, it is one." * (tokenizer.token_for(f" {text}") is not None)
    raise SmolvizError(
        f"{name} must be one token, and “{typed[:40]}” is {labels or 'empty'}.{spaced}"
    )
