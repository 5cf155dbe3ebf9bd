"""What the files beside tokenizer.json say about it, ranked as transformers ranks them."""

from pathlib import Path
from typing import Any

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, read_config, require
from smolviz.model.files.source import TEMPLATE_FILES

# In the order in which those that the vocabulary lacks are given ids.
ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
PLAIN_CLASS = "TokenizersBackend"  # It runs tokenizer.json as it is.
DEFAULT_TOKENS: dict[str, dict[str, str]] = {
    PLAIN_CLASS: {},
    "GPT2Tokenizer": dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>"),
    "Qwen2Tokenizer": dict.fromkeys(("eos_token", "unk_token", "pad_token"), "<|endoftext|>"),
    "LlamaTokenizer": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
}
_USUAL_CLASS = {
    "llama": PLAIN_CLASS,
    "gpt2": "GPT2Tokenizer",
    "qwen2": "Qwen2Tokenizer",
    "qwen3": "Qwen2Tokenizer",
}
_MISTRAL_TYPES = ("mistral", "mistral3", "ministral", "pixtral", "voxtral")

# A token's content, with any of the flags that say how it is matched.
type TokenEntry = dict[str, Any]


class TokenizerSettings:
    """The tokenizer's settings, merged from all the files that can hold them."""

    def __init__(self, folder: Path, config: Config) -> None:
        self.values = values = read_config(folder / "tokenizer_config.json")
        _refuse_unsupported(values, config)
        self.declared_class = _class_of(values, config)
        # Exports of other architectures may name a class that transformers overrules for them.
        self.class_is_known = (
            self.declared_class in DEFAULT_TOKENS and config.get("model_type") in _USUAL_CLASS
        )
        self.chat_template = _chat_template(folder, values)
        # The two older files count only where tokenizer_config.json lists no added tokens.
        self.lists_added_tokens = "added_tokens_decoder" in values
        older = {} if self.lists_added_tokens else read_config(folder / "special_tokens_map.json")
        self._named = _named_tokens(values) | _named_tokens(older)
        self.extra_tokens = _extra_tokens(values, older)
        self.added_tokens: dict[int, TokenEntry]
        if self.lists_added_tokens:
            listed = values["added_tokens_decoder"]
            self.added_tokens = {int(token): entry for token, entry in listed.items()}
        else:
            self.added_tokens = _older_added_tokens(folder, values, older)
        if self.declared_class not in DEFAULT_TOKENS:
            self._require_no_defaults()

    def named_tokens(self, defaults: dict[str, str]) -> dict[str, TokenEntry]:
        """The tokens that have a role, such as bos_token. A null in the files undoes a default."""
        named = dict.fromkeys(ROLES) | _named_tokens(defaults) | self._named
        return {role: entry for role, entry in named.items() if entry and entry["content"]}

    def _require_no_defaults(self) -> None:
        for role in ROLES:
            if role not in self._named and (role == "eos_token" or role in self.chat_template):
                raise SmolvizError(
                    f"smolviz does not know the default {role} of the tokenizer_class "
                    f"{self.declared_class}. Name that token in tokenizer_config.json."
                )


def _refuse_unsupported(values: Config, config: Config) -> None:
    code = values.get("auto_map")
    if code and (isinstance(code, list) or "AutoTokenizer" in code):
        raise SmolvizError(
            "This model's tokenizer has code of its own (auto_map in tokenizer_config.json), "
            "and smolviz never runs a model's code."
        )
    require(values, "fast_tokenizer_files", None, [], ["tokenizer.json"])
    if config.get("model_type") in _MISTRAL_TYPES:
        require(values, "fix_mistral_regex", None, False)


def _class_of(values: Config, config: Config) -> str:
    kind = str(config.get("model_type"))
    # Many Qwen2 models name the wrong class, so transformers pays no heed to theirs.
    declared = kind != "qwen2" and (values.get("tokenizer_class") or config.get("tokenizer_class"))
    name = str(declared or _USUAL_CLASS.get(kind, PLAIN_CLASS)).removesuffix("Fast")
    return PLAIN_CLASS if name in ("PreTrainedTokenizer", "PythonBackend") else name


def _entry(value: str | TokenEntry) -> TokenEntry:
    return ({"content": value} if isinstance(value, str) else value) | {"special": True}


def _named_tokens(values: Config) -> dict[str, TokenEntry | None]:
    named = {key: value for key, value in values.items() if key.endswith("_token")}
    for key in ("extra_special_tokens", "model_specific_special_tokens"):
        named |= values[key] if isinstance(values.get(key), dict) else {}
    return {
        role: None if value is None else _entry(value)
        for role, value in named.items()
        if isinstance(value, str | dict | None)  # add_bos_token is a switch, not a token.
    }


def _extra_tokens(values: Config, older: Config) -> list[TokenEntry]:
    """Special tokens with no role. Their key was once additional_special_tokens."""
    own = values.get("extra_special_tokens")
    own = own or values.get("additional_special_tokens", own)
    lists = [each for each in (own, older.get("extra_special_tokens")) if isinstance(each, list)]
    lists = lists or [older.get("additional_special_tokens") or []]
    return [_entry(value) for each in lists for value in each]


def _older_added_tokens(folder: Path, values: Config, older: Config) -> dict[int, TokenEntry]:
    """added_tokens.json has no flags. Only a token that is already known as special gets any."""
    plain = {key: value for key, value in values.items() if not isinstance(value, dict)}
    known = older | {"additional_special_tokens": None}
    entries = [
        *(_named_tokens(plain) | _named_tokens(known)).values(),
        *_extra_tokens(plain, known),
    ]
    special = {entry["content"] for entry in entries if entry}
    return {
        int(token): {"content": content, "special": content in special}
        for content, token in read_config(folder / "added_tokens.json").items()
    }


def _chat_template(folder: Path, values: Config) -> str:
    for name in TEMPLATE_FILES:
        if (folder / name).is_file():
            try:
                return (folder / name).read_text("utf-8")
            except UnicodeDecodeError as error:
                raise SmolvizError(f"{folder / name} is not UTF-8. Get the model again.") from error
    template = values.get("chat_template")
    if isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}
    return str((template.get("default") if isinstance(template, dict) else template) or "")
