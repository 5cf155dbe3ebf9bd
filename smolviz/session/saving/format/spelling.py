"""Whether a saved prompt's tokens still spell its text, judged without the model."""

import re
import unicodedata

from smolviz.analysis.transcript import Prompt


def spells(prompt: Prompt) -> bool:
    vocabulary, tokens = prompt.model.vocabulary, prompt.tokens
    if not tokens or vocabulary.text(tokens) == prompt.text:
        return True
    pieces = [vocabulary.piece(token) for token in tokens]
    spelled = b"".join(piece.data for piece in pieces).decode(errors="ignore")
    specials = {piece.data.decode(errors="ignore") for piece in pieces if piece.special}
    typed, spelled = _essence(prompt.text, specials), _essence(spelled, specials)
    # A template adds words of its own, and may trim the message.
    return typed.strip() in spelled if prompt.chat else typed == spelled


def _essence(text: str, specials: set[str]) -> str:
    """Without what a tokenizer may add, drop or respell: special tokens, spaces and controls."""
    if names := sorted(filter(None, specials), key=len, reverse=True):
        *before, last = re.split("|".join(map(re.escape, names)), text)
        text = "".join(part.strip() for part in before) + last.lstrip()
    text = unicodedata.normalize("NFKC", text).replace("▁", " ")
    return "".join(each for each in text if each.isprintable() or each in "\n\t").lstrip(" ")
