"""How a model is named: by hub id, address or path, perhaps with a tokenizer or a rounding."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from smolviz.errors import SmolvizError
from smolviz.model.files.catalog import CATALOG

ROUNDINGS = {"Q8_0": 8, "Q4_0": 4}  # and their bits
TOKENIZER = "tokenizer.json"
_PART = r"\w[\w.+-]*"
_FILE = rf"(?:{_PART}/)*{_PART}\.(?:onnx|gguf)|tokenizer\.json"
_HUB_NAME = re.compile(
    rf"({_PART}(?:/(?!tokenizer\.json){_PART})?)(?:/({_FILE})|(:{_PART}))?(?:@({_PART}(?:/{_PART})*))?"
)
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/([^/?#]+(?:/(?!tree/|blob/|resolve/)[^/?#]+)?)"
    r"(?:/(?:tree|blob|resolve)/(refs/\w+/[^/?#]+|[^/?#]+))?(/[^?#]*)?(?:[?#].*)?"
)
_VARIANT = re.compile(rf"(?s)(.*?)(?:#tokenizer=(.+?))?(?:#({'|'.join(ROUNDINGS)}))?")
_GENERIC = re.compile(
    r"(?i)(final|best|last|latest|merged|models?|outputs?|out|adapter|lora|results|checkpoints?|onnx|hf)([-_]\w+)?(\.onnx|\.gguf)?"
)


class Name(NamedTuple):
    """A model, with another's tokenizer if it has none, and perhaps with its weights rounded."""

    model: str
    tokenizer: str = ""
    rounding: str = ""

    def __str__(self) -> str:
        return (
            self.model
            + f"#tokenizer={self.tokenizer}" * bool(self.tokenizer)
            + f"#{self.rounding}" * bool(self.rounding)
        )


class HubName(NamedTuple):
    """The parts of a model's name on the hub."""

    repository: str
    file: str  # or a colon and the end of a GGUF file's name; empty for the usual weights
    revision: str  # empty for the newest


def parse_name(name: str) -> Name:
    found = _VARIANT.fullmatch(name)
    assert found
    return Name(*found.groups(""))


def canonical(name: str) -> str:
    """One spelling for each model, which still finds it from another working directory."""
    model, tokenizer, rounding = parse_name(name.strip())
    return str(Name(_spelled(model), tokenizer and _spelled(tokenizer), rounding))


def _spelled(name: str) -> str:
    if not (name := name.strip()):
        raise SmolvizError("Name a model: a hub id such as owner/model, a folder, a file, or toy.")
    if name in CATALOG:
        return name
    try:
        path = Path(name).expanduser()
        if path.exists():
            return str(path.absolute())
    except (OSError, RuntimeError, ValueError) as error:
        raise SmolvizError(f"Cannot look for a model at {name}: {error}") from error
    if not (address := _ADDRESS.fullmatch(unquote(name))):
        return name.rstrip("/") or name
    repository, revision, file = address.groups("")
    return (
        repository
        + file * file.endswith((".onnx", ".gguf"))
        + f"@{revision}" * (revision not in ("", "main"))
    )


def parse_hub_name(name: str) -> HubName:
    match = _HUB_NAME.fullmatch(name)
    if not match and re.search(r"#\w+$", name):
        raise SmolvizError(
            f"There is no {name}. Weights can be rounded with #{' or #'.join(ROUNDINGS)}."
        )
    if not match:
        raise SmolvizError(f"There is no folder {name}, and it is no hub id such as owner/model.")
    pinned = CATALOG[name].revision if name in CATALOG else ""
    return HubName(match[1], match[2] or match[3] or "", match[4] or pinned)


def is_on_a_share(name: str) -> bool:
    return any(re.match(r"\s*[/\\]{2}", each) for each in parse_name(name))


def slug(name: str) -> str:
    """A folder name that is readable and belongs to one model only."""
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', name)[-60:].strip('-.')}-{digest}"


def _parts(name: str) -> list[str]:
    return name.replace("\\", "/").rstrip("/").split("/")


def title_of(name: str) -> str:
    """A name that many folders have, such as final, comes with its parent's."""
    model, _, rounding = parse_name(name)
    if rounding:
        return f"{title_of(model).removesuffix(' (base)')}, rounded to {ROUNDINGS[rounding]} bits"
    if model in CATALOG:
        return CATALOG[model].title
    parts = _parts(model.partition("@")[0] if "@refs/" in model else model)
    count = 1 + model.endswith(".onnx")
    while count < min(3, len(parts)) and _GENERIC.fullmatch(parts[-count]):
        count += 1
    return "/".join(parts[-count:]).removesuffix(".gguf").lstrip("/")


def where_they_differ(name: str, other: str) -> str:
    """The last part of its path that tells it from another with the same title."""
    pairs = zip(reversed(_parts(name)), reversed(_parts(other)), strict=False)
    return next((own for own, theirs in pairs if own != theirs), name)
