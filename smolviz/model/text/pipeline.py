"""tokenizer.json, with the tokens and the leading space that its settings add.

How text is split is left to tokenizer.json, which is what the model was trained with.
"""

import copy
import json
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import tokenizers
from tokenizers import AddedToken, models, normalizers, piece_normalizers

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, require
from smolviz.model.text.settings import (
    DEFAULT_TOKENS,
    PLAIN_CLASS,
    TokenEntry,
    TokenizerSettings,
)

_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


class Pipeline(NamedTuple):
    """A compiled tokenizer, and what its settings add to it."""

    compiled: tokenizers.CompiledTokenizer
    byte_level: bool
    start: tuple[int, ...]  # what goes before every text
    named_tokens: dict[str, str]  # by role, such as bos_token


def read_pipeline(path: Path, settings: TokenizerSettings) -> Pipeline:
    try:
        return _configure(tokenizers.Tokenizer.from_file(path), settings)
    except SmolvizError:
        raise
    except Exception as error:  # The library raises plain Exception.
        raise SmolvizError(f"Cannot read {path} ({error}). Get the model again.") from error


def _configure(stored: tokenizers.Tokenizer, settings: TokenizerSettings) -> Pipeline:
    decoder = repr(stored.decoder)
    byte_level = "ByteLevel" in decoder
    if not byte_level and "▁" not in decoder and "Metaspace" not in decoder:
        raise SmolvizError(
            "smolviz reads byte-level and SentencePiece-style tokenizers, and this model's "
            f"decoder is {decoder.partition('(')[0]}."
        )
    kind = settings.declared_class
    if kind == "LlamaTokenizer" and byte_level:  # The class is for SentencePiece: a common slip.
        kind = PLAIN_CLASS
    defaults = DEFAULT_TOKENS.get(kind, {})
    if kind == PLAIN_CLASS and stored.padding:
        defaults = {"pad_token": stored.padding.pad_token}
    named = settings.named_tokens(defaults)
    if settings.class_is_known:
        _set_prefix_space(stored, kind, byte_level, settings.values)
    _add_tokens(stored, kind, named, settings)
    compiled = stored.compile()
    _check_ids(compiled, settings)
    if kind != PLAIN_CLASS and not settings.class_is_known:
        spaced = compiled.tokenize("a", add_special_tokens=False)[0].startswith(("Ġ", "▁"))
        require(settings.values, "add_prefix_space", None, spaced)
    roles = {role: entry["content"] for role, entry in named.items()}
    return Pipeline(compiled, byte_level, _start_of(stored), roles)


def _set_prefix_space(
    stored: tokenizers.Tokenizer, kind: str, byte_level: bool, values: Config
) -> None:
    wanted = values.get("add_prefix_space")
    if kind == "LlamaTokenizer":
        # `legacy` also puts a space after every added token.
        where = "never" if wanted is False else "always" if values.get("legacy") else "first"
        stored.normalizer = _without_spacing(stored.normalizer)
        stored.piece_normalizer = piece_normalizers.Metaspace(prepend=where)
    elif kind in ("GPT2Tokenizer", "Qwen2Tokenizer") and byte_level:
        if kind == "Qwen2Tokenizer":  # It would put a space before every word and digit.
            require(values, "add_prefix_space", None, False)
        stored.piece_normalizer = piece_normalizers.PrefixSpace() if wanted else None


def _without_spacing(normalizer: normalizers.Normalizer | None) -> normalizers.Normalizer | None:
    """Older SentencePiece tokenizers write their ▁ here, whatever the settings say."""
    if isinstance(normalizer, normalizers.Sequence):
        steps = [_without_spacing(normalizer[index]) for index in range(len(normalizer))]
        return normalizers.Sequence([step for step in steps if step is not None])
    prepends = isinstance(normalizer, normalizers.Prepend) and normalizer.prepend == "▁"
    replaces = isinstance(normalizer, normalizers.Replace) and normalizer.content == "▁"
    return None if prepends or replaces else normalizer


def _add_tokens(
    stored: tokenizers.Tokenizer,
    kind: str,
    named: dict[str, TokenEntry],
    settings: TokenizerSettings,
) -> None:
    """A token that the vocabulary lacks takes the next id, so the order here matters."""
    entries = {entry["content"]: entry for entry in _stored_entries(stored)}
    for _, entry in sorted(settings.added_tokens.items()):
        if settings.lists_added_tokens or entry["content"] not in entries:
            entries[entry["content"]] = entry
    for content in entries.keys() & {entry["content"] for entry in named.values()}:
        entries[content] = _token(entries[content]).__getstate__() | {"special": True}
    special = {entry["content"]: entry for entry in (*named.values(), *settings.extra_tokens)}
    entries |= {content: entry for content, entry in special.items() if content not in entries}
    if kind == "Qwen2Tokenizer":  # It resets the flags of its special tokens.
        entries |= {content: {"content": content, "special": True} for content in special}
    stored.add_tokens([_token(entry) for entry in entries.values()])


def _stored_entries(stored: tokenizers.Tokenizer) -> list[TokenEntry]:
    # The library shows added tokens only once compiled, or as JSON. Both are quick with no model.
    bare = copy.copy(stored)
    bare.model = models.BPE()
    return list(json.loads(bare.to_str())["added_tokens"])


def _token(entry: TokenEntry) -> AddedToken:
    return AddedToken(entry["content"], **{flag: entry[flag] for flag in _FLAGS if flag in entry})


def _check_ids(compiled: tokenizers.CompiledTokenizer, settings: TokenizerSettings) -> None:
    file = "tokenizer_config.json" if settings.lists_added_tokens else "added_tokens.json"
    ids = {added.content: token for token, added in compiled.added_tokens.items()}
    for token, entry in settings.added_tokens.items():
        if (real := ids.get(entry["content"])) != token:
            raise SmolvizError(
                f"The model's {file} gives the token {entry['content']!r} the id {token}, "
                f"but by its tokenizer.json the id is {real}."
            )


def _start_of(stored: tokenizers.Tokenizer) -> tuple[int, ...]:
    """What the post-processor puts after a text is for training: a prompt has not ended."""
    if stored.post_processor is None:
        return ()
    template = json.loads(stored.post_processor.__getstate__())["single"]
    before = takewhile(lambda part: "ids" in part, template)
    return tuple(token for part in before for token in part["ids"])
