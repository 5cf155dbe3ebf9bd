"""Making a tokenizer.json from what stands in for one: a GGUF's header, or GPT-2's two files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, read_config

_CONTROL, _USER_DEFINED, _NORMAL = 3, 4, 1
_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WORDS, _SPACES = r"[^\r\n\p{L}\p{N}]?\p{L}+", r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CASED = rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*"
_LLAMA_3 = rf"{_ENDINGS}|{_WORDS}|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
# How text is cut into words, by llama.cpp's names. Those that are empty use GPT-2's rule.
_SPLITS = {
    **dict.fromkeys(("gpt-2", "olmo", "mpt", "smollm", "starcoder", "refact"), ""),
    **dict.fromkeys(("llama-bpe", "llama3", "llama-v3", "falcon3", "dbrx", "smaug-bpe"), _LLAMA_3),
    **dict.fromkeys(("qwen2", "deepseek-r1-qwen"), _LLAMA_3.replace("{1,3}", "")),
    "tekken": rf"{_CASED}|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
    "gpt-4o": rf"(?:{_CASED}){_ENDINGS}?|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}",
}
_SINGLE_DIGITS = "smollm", "starcoder", "refact"
_COMPOSING = "qwen2", "deepseek-r1-qwen", "olmo", "mpt"  # They join accents to their letters.
_WHOLE_WORDS_FIRST = "llama-bpe", "llama3", "llama-v3", "falcon3", "tekken"
_TURN_ENDS = "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<|end|>"


def from_vocab_and_merges(folder: Path, config: Config) -> Config:
    lines = (folder / "merges.txt").read_text("utf-8").splitlines()
    merges = [line for line in lines if line and not line.startswith("#version")]
    split = "qwen2" if str(config.get("model_type")).startswith("qwen") else "gpt-2"
    return _byte_level(read_config(folder / "vocab.json"), merges, split)


def from_gguf(value: Callable[..., Any], architecture: str) -> dict[str, Config]:
    """Each settings file that a folder would have, by its name."""

    def own(key: str, default: Any = None) -> Any:
        return value(f"tokenizer.ggml.{key}", default)

    tokens, kind = own("tokens", []), own("model")
    types, template = (
        own("token_type") or [_NORMAL] * len(tokens),
        value("tokenizer.chat_template", ""),
    )
    if architecture == "gemma3":  # Its converter writes runs of ▁ as spaces.
        tokens = [each if each.strip(" ") else "▁" * len(each) for each in tokens]
    ids = {token: at for at, token in reversed(list(enumerate(tokens)))}
    settings: Config = {"chat_template": template}
    if kind == "gpt2" and own("pre") in _SPLITS:
        file = _byte_level(ids, own("merges", []), own("pre"))
    elif kind == "llama":
        spaced = own("add_space_prefix", architecture != "gemma3")
        ranks = range(0, -len(tokens), -1) if architecture == "gemma3" else own("scores")
        file = _sentencepiece(
            ids, own("merges") or _merges_of(ids, ranks), spaced, tokens[own("unknown_token_id", 0)]
        )
        if architecture == "llama":
            settings |= {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": spaced}
    else:
        raise SmolvizError(
            f"smolviz does not know how this file's tokenizer ({kind}, {own('pre', 'unnamed')}) "
            "cuts text. Give the original model's with --tokenizer."
        )
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    file["added_tokens"] = [
        {"id": at, "content": token, **flags, "special": types[at] == _CONTROL}
        for token, at in sorted(ids.items(), key=lambda item: item[1])
        if types[at] in (_CONTROL, _USER_DEFINED)
    ]
    for role, key in {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}.items():
        at = own(f"{key}_token_id")
        settings[f"{role}_token"] = tokens[at] if at in range(len(tokens)) else None
    if settings["bos_token"] and own(
        "add_bos_token", kind == "llama" or own("pre") in _WHOLE_WORDS_FIRST
    ):
        file["post_processor"] = _starting_with(settings["bos_token"], own("bos_token_id"))
    ends = [own(f"{key}_token_id") for key in ("eos", "eot", "eom")]
    ends += [ids.get(each) for each in _TURN_ENDS if each in template]
    return {
        "tokenizer.json": file,
        "tokenizer_config.json": settings,
        "generation_config.json": {"eos_token_id": [each for each in ends if each is not None]},
    }


def _byte_level(ids: Config, merges: Sequence[str], split: str) -> Config:
    pattern = _SPLITS[split]
    bytes_step = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": not pattern,
    }
    steps: list[Config] = [{"type": "Digits", "individual_digits": True}] * (
        split in _SINGLE_DIGITS
    )
    steps += [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    ] * bool(pattern)
    model = {
        "type": "BPE",
        "vocab": ids,
        "merges": [each.split(" ") for each in merges],
        "ignore_merges": split in _WHOLE_WORDS_FIRST,
    }
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "NFC"} if split in _COMPOSING else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*steps, bytes_step]}
        if steps
        else bytes_step,
        "decoder": bytes_step,
        "model": model,
    }


def _sentencepiece(ids: Config, merges: Sequence[Any], spaced: bool, unknown: str) -> Config:
    def replacing(old: str, new: str) -> Config:
        return {"type": "Replace", "pattern": {"String": old}, "content": new}

    steps = [*[{"type": "Prepend", "prepend": "▁"}] * spaced, replacing(" ", "▁")]
    return {
        "version": "1.0",
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "decoder": {
            "type": "Sequence",
            "decoders": [replacing("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}],
        },
        "model": {
            "type": "BPE",
            "vocab": ids,
            "merges": merges,
            "unk_token": unknown,
            "byte_fallback": True,
            "fuse_unk": True,
        },
    }


def _merges_of(ids: dict[str, int], scores: Sequence[float]) -> list[tuple[str, str]]:
    """SentencePiece joins whichever neighbours make the piece with the highest score."""
    pairs = [
        (piece[:at], piece[at:])
        for piece in ids
        for at in range(1, len(piece))
        if piece[:at] in ids and piece[at:] in ids
    ]
    return sorted(
        pairs,
        key=lambda pair: (
            -scores[ids["".join(pair)]],
            -len("".join(pair)),
            ids["".join(pair)],
            -len(pair[0]),
        ),
    )


def _starting_with(token: str, number: int) -> Config:
    single = [
        {"SpecialToken": {"id": token, "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": [*single, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {token: {"id": token, "ids": [number], "tokens": [token]}},
    }
