"""What each token id stands for, and how to show it."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

SIGNS = {" ": "·", "\n": "↵", "\t": "⇥"}
_RESERVED = {*SIGNS.values(), "⟨", "◌", "\ufffd"}
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


class Piece(NamedTuple):
    """The bytes that one token stands for."""

    data: bytes  # empty for an id that the tokenizer does not use
    special: bool = False


class Vocabulary:
    """A saved session carries the pieces that it uses, so it reads without its model."""

    def __init__(self, size: int, pieces: dict[int, Piece] | None = None) -> None:
        self.size = size
        self.pieces = pieces or {}

    def piece(self, token: int) -> Piece:
        return self.pieces[token]

    def label(self, token: int) -> str:
        data = self.piece(token).data
        return label_of(data) if data else f"⟨unused {token}⟩"

    def quote(self, token: int) -> str:
        """For a sentence, in which only a word with its dot is plainly a token."""
        label = self.label(token)
        return label if label[0] == "·" and label[1:].isalnum() else f"“{label}”"

    def text(self, tokens: Iterable[int]) -> str:
        """Running text. An unfinished last character is held back; stray bytes are spelled out."""
        return _spell_bytes(_decode(self._bytes(tokens)))

    def finished_character(self, tokens: Sequence[int], position: int) -> tuple[int, str] | None:
        """If this token ends a character that earlier ones began: the first of them, and it."""
        data = self.piece(tokens[position]).data
        if not data or not _continues(data[0]):
            return None
        for first in range(position - 1, max(position - 4, -1), -1):
            before = self._bytes(tokens[first:position])
            if not all(map(_continues, before)):
                character = _decode(before + data)[len(_decode(before)) :][:1]
                is_whole = character and not _STRAY_BYTES.match(character)
                return (first, character) if is_whole else None
        return None

    def _bytes(self, tokens: Iterable[int]) -> bytes:
        return b"".join([self.piece(token).data for token in tokens])


@lru_cache(maxsize=16_384)
def label_of(data: bytes) -> str:
    """Bytes as a label in which everything is visible and no two things look alike."""
    label = _spell_bytes("".join(map(_visible, data.decode(errors="surrogateescape"))))
    return "◌" + label if unicodedata.category(label[0]).startswith("M") else label


def printable(text: str) -> str:
    """A model must not be able to send a terminal its control codes."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda code: label_of(code[0].encode()), text)


def _visible(character: str) -> str:
    if character in SIGNS:
        return SIGNS[character]
    hidden = not character.isprintable() or "\ufe00" <= character <= "\ufe0f"
    if character in _RESERVED or (hidden and not _STRAY_BYTES.match(character)):
        return f"⟨U+{ord(character):04X}⟩"
    return character


def _continues(byte: int) -> bool:
    return 0x80 <= byte < 0xC0


def _decode(data: bytes) -> str:
    return codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(data)


def _spell_bytes(text: str) -> str:
    return _STRAY_BYTES.sub(
        lambda stray: f"⟨{stray[0].encode(errors='surrogateescape').hex(' ').upper()}⟩", text
    )
