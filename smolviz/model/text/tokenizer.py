"""Text to token ids, and ids back to bytes."""

import re
from functools import cached_property
from itertools import groupby
from pathlib import Path

import msgspec

from smolviz.errors import SmolvizError
from smolviz.files import stamp_of
from smolviz.model.config import Config
from smolviz.model.text.pipeline import read_pipeline
from smolviz.model.text.settings import TokenizerSettings
from smolviz.model.text.vocabulary import Piece, Vocabulary

# A byte-level tokenizer stores each byte as a character: itself if visible, else one from U+0100.
_VISIBLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
_HIDDEN = sorted(set(range(256)) - set(_VISIBLE))
_CHARACTER_OF = {byte: chr(byte) for byte in _VISIBLE} | {
    byte: chr(256 + index) for index, byte in enumerate(_HIDDEN)
}
_BYTE_OF = {character: bytes([byte]) for byte, character in _CHARACTER_OF.items()}
_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


def spell_bytes(data: bytes) -> str:
    return "".join(_CHARACTER_OF[byte] for byte in data)


def bytes_of_spelling(spelled: str) -> bytes:
    return b"".join(_BYTE_OF.get(character, character.encode()) for character in spelled)


class _Rules(msgspec.Struct):
    merges: list[str | tuple[str, str]] | None = None  # Older files join a pair with a space.


class _File(msgspec.Struct):
    model: _Rules


class Tokenizer(Vocabulary):
    """A whole vocabulary, which can also cut text into its tokens."""

    def __init__(
        self, path: Path, config: Config | None = None, folder: Path | None = None
    ) -> None:
        """`folder` has its settings, if they are not beside it."""
        self._path, self._stamp = path, stamp_of(path)
        self.settings = TokenizerSettings(folder or path.parent, config or {})
        pipeline = read_pipeline(path, self.settings)
        self._compiled, self._byte_level, self.start, self.named_tokens = pipeline
        super().__init__(self._compiled.get_vocab_size())
        self._added = self._compiled.added_tokens
        for token, added in self._added.items():
            self.pieces[token] = Piece(added.content.encode(), added.special)

    def encode(self, text: str, *, add_start: bool = True) -> tuple[int, ...]:
        encoding = self._compiled.encode(
            text,
            add_special_tokens=False,
            encode_special_tokens=bool(self.settings.values.get("split_special_tokens")),
            # A tokenizer can carry settings that would pad or cut the text.
            padding=None,
            truncation=None,
        )
        return (*(self.start if add_start else ()), *encoding.ids)

    def check_message(self, message: str) -> None:
        """Refuse a chat message whose control tokens this model wants read as plain text."""
        if not self.settings.values.get("sanitize_control_tokens"):
            return
        for token in self._added.values():
            if token.content in message:
                raise SmolvizError(
                    f"smolviz cannot put {token.content} in a chat message, because this "
                    "model's tokenizer_config.json sets sanitize_control_tokens."
                )

    def typed_text(self, tokens: tuple[int, ...]) -> str:
        """These tokens' text, without the start token and spaces that `encode` adds by itself."""
        if tokens[: len(self.start)] == self.start:
            tokens = tokens[len(self.start) :]
        parts, before = [], ""
        for is_added, run in groupby(tokens, self._added.__contains__):
            if is_added:
                for token in run:
                    content = self._added[token].content
                    parts.append(" " * self._takes_space(before, token) + content)
                    before = content
            else:
                text = self.text(run)
                parts.append(text[1:] if self._adds_space(before, text) else text)
                before = "a"  # Any letter stands for ordinary text.
        return "".join(parts)

    def _takes_space(self, before: str, token: int) -> bool:
        """Some added tokens are matched only after a space, which becomes part of them."""
        content = self._added[token].content
        joined, apart = (self.encode(before + space + content)[-1:] for space in ("", " "))
        return joined != apart == (token,)

    def _adds_space(self, before: str, text: str) -> bool:
        """Whether the space that begins `text` is the tokenizer's own, after this added token."""
        if not text.startswith(" "):
            return False
        probe = re.sub("(?s)[^ ].*", "a", text)  # Only the leading spaces matter.
        without, whole = (
            self.text(self.encode(before + typed, add_start=False)) for typed in (probe[1:], probe)
        )
        return without == before + probe or whole == f"{before} {probe}"

    def token_for(self, text: str) -> int | None:
        """The one token that is exactly this text, if there is one."""
        spelled = spell_bytes(text.encode()) if self._byte_level else text.replace(" ", "▁")
        for name in (spelled, text, f"<0x{text.encode().hex().upper()}>"):
            token = self._compiled.token_to_id(name)
            if token is not None and self.piece(token).data == text.encode():
                return token
        return None

    def is_added(self, token: int) -> bool:
        return token in self._added

    @cached_property
    def merge_rules(self) -> dict[tuple[str, ...], int]:
        """Each pair's place in the list. The library does not give them out."""
        if stamp_of(self._path) != self._stamp:
            raise SmolvizError("The tokenizer's file has changed. Choose the model again.")
        merges = msgspec.json.decode(self._path.read_bytes(), type=_File).model.merges
        if merges is None:
            raise SmolvizError("This tokenizer picks whole pieces from its list, with no merges.")
        pairs = (tuple(each.split(" ")) if isinstance(each, str) else each for each in merges)
        return {pair: rank for rank, pair in enumerate(pairs)}

    def first_pieces(self, token: int) -> list[str]:
        """The bytes or characters that merging starts from, as the rules spell them."""
        spelled = self._compiled.id_to_token(token) or ""
        is_byte = not self._byte_level and _BYTE_TOKEN.fullmatch(spelled)
        return [spelled] if is_byte or not spelled else list(spelled)

    def piece(self, token: int) -> Piece:
        if token not in self.pieces:
            self.pieces[token] = Piece(self.bytes_of(self._compiled.id_to_token(token) or ""))
        return self.pieces[token]

    def bytes_of(self, spelled: str) -> bytes:
        if self._byte_level:
            return bytes_of_spelling(spelled)
        if byte := _BYTE_TOKEN.fullmatch(spelled):
            return bytes.fromhex(byte[1])
        return spelled.replace("▁", " ").encode()
