"""From a model's name to its files on this computer. Nothing here uses the network."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.config import read_config
from smolviz.model.files.catalog import CATALOG, CATALOG_SETTINGS
from smolviz.model.files.snapshot import Snapshot, find_snapshot
from smolviz.paths import RESOURCES, cache_dir

INDEX = "model.safetensors.index.json"
# Where the weights may be, in order of preference. Pickled weights are never opened.
WEIGHT_FILES = ("model.safetensors", INDEX, "model.onnx", "onnx/model.onnx")
ADAPTER_FILE = "adapter_config.json"
TEMPLATE_FILES = ("additional_chat_templates/default.jinja", "chat_template.jinja")
SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "genai_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    *TEMPLATE_FILES,
    ADAPTER_FILE,
)
REVISION_FILE = "revision.txt"  # Written last, so it marks a whole download.
CHECKED_FILE = "checked.txt"  # The settings files that a download asked the hub about.
# smolviz 0.1 never asked about these. Few models depend on them, so offline a model runs unasked.
_RARE_FILES = ("special_tokens_map.json", "added_tokens.json", ADAPTER_FILE, TEMPLATE_FILES[0])

_PART = r"\w[\w.-]*"
_HUB_NAME = re.compile(rf"({_PART}(?:/{_PART})?)(?:/((?:{_PART}/)*{_PART}\.onnx))?(?:@({_PART}))?")


class HubName(NamedTuple):
    """The parts of a model's name on the hub."""

    repository: str
    onnx_file: str
    revision: str  # empty for the newest


@dataclass(frozen=True)
class Source:
    """A model's files on this computer."""

    name: str
    revision: str  # the hub's commit; empty for a folder
    folder: Path
    weights: tuple[Path, ...]
    rivals: tuple[Path, ...]  # files that decide which weights are chosen, by being there
    unchecked: tuple[str, ...] = ()  # settings files that are not here, and that the hub may have

    @property
    def files(self) -> list[Path]:
        """Every file that affects the results, or would if it were there."""
        names = (*SETTINGS_FILES, "tokenizer.json")
        return [*(self.folder / name for name in names), *self.rivals, *self.weights]

    @property
    def is_export(self) -> bool:
        return self.weights[0].suffix == ".onnx"


def slug(name: str) -> str:
    """A folder name that is readable and belongs to one model only."""
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', name)[-60:].strip('-.')}-{digest}"


def download_folder(name: str) -> Path:
    return cache_dir() / "models" / slug(name)


def canonical(name: str) -> str:
    """One spelling for each model, which still finds it from another working directory."""
    name = name.strip()
    if not name:
        raise SmolvizError("Name a model: a hub id such as owner/model, a folder, or toy.")
    if name in CATALOG:
        return name
    try:
        path = Path(name).expanduser()
        if path.exists():
            return str(path.absolute())
    except (OSError, RuntimeError, ValueError) as error:
        raise SmolvizError(f"Cannot look for a model at {name}: {error}") from error
    return name.removeprefix("https://huggingface.co/")


def parse_hub_name(name: str) -> HubName:
    match = _HUB_NAME.fullmatch(name)
    if not match:
        raise SmolvizError(f"There is no folder {name}, and it is no hub id such as owner/model.")
    pinned = CATALOG[name].revision if name in CATALOG else ""
    return HubName(match[1], match[2] or "", match[3] or pinned)


def find(name: str) -> Source | None:
    """The model's files, or None for a hub model that must be downloaded first."""
    if name in CATALOG and CATALOG[name].toy_folder:
        return _in_folder(name, RESOURCES / "toy" / CATALOG[name].toy_folder)
    path = Path(name)
    if path.is_absolute() and path.is_dir():
        return _in_folder(name, path)
    if path.is_absolute() and path.is_file():
        if path.suffix != ".onnx":
            raise SmolvizError(f"{path.name} is no .onnx file. Choose the model's whole folder.")
        folder = path.parent if (path.parent / "tokenizer.json").exists() else path.parent.parent
        return _in_folder(name, folder, str(path))
    hub_name = parse_hub_name(name)
    for folder in (RESOURCES / "models" / slug(name), download_folder(name)):
        if source := _downloaded(name, hub_name, folder):
            return source
    snapshot = shared_snapshot(hub_name)
    return _in_snapshot(name, snapshot) if snapshot else None


def shared_snapshot(hub_name: HubName) -> Snapshot | None:
    return None if hub_name.onnx_file else find_snapshot(hub_name.repository, hub_name.revision)


def _downloaded(name: str, hub_name: HubName, folder: Path) -> Source | None:
    if not (folder / REVISION_FILE).is_file():
        return None
    commit = (folder / REVISION_FILE).read_text().strip()
    revision = f"{commit}/{hub_name.onnx_file}" if hub_name.onnx_file else commit
    source = _if_whole(name, folder, hub_name.onnx_file, revision)
    if source is None and (snapshot := shared_snapshot(hub_name._replace(revision=commit))):
        source = _if_whole(name, folder, "", revision, snapshot.folder)
    if source is None or name in CATALOG:
        return source
    if (folder / CHECKED_FILE).is_file():
        checked = (folder / CHECKED_FILE).read_text().split()
        return replace(source, unchecked=tuple(f for f in SETTINGS_FILES if f not in checked))
    return replace(source, unchecked=_RARE_FILES)


def _in_snapshot(name: str, snapshot: Snapshot) -> Source | None:
    source = _if_whole(name, snapshot.folder, "", snapshot.commit)
    if source is None:
        return None
    listing = set(CATALOG_SETTINGS) if name in CATALOG else snapshot.listing()
    if listing is not None:
        wanted = listing.intersection(SETTINGS_FILES)
        return source if all((source.folder / file).is_file() for file in wanted) else None
    # transformers asks for each of the others by name, and so leaves a note if there is none.
    unasked = ("genai_config.json", TEMPLATE_FILES[0])
    unchecked = snapshot.unchecked(file for file in SETTINGS_FILES if file not in unasked)
    return replace(source, unchecked=unchecked) if set(unchecked) <= set(_RARE_FILES) else None


def _if_whole(
    name: str, folder: Path, onnx_file: str, revision: str, shared: Path | None = None
) -> Source | None:
    try:
        return _in_folder(name, folder, onnx_file, revision, shared)
    except SmolvizError:
        return None


def shard_names(index: Path) -> list[str]:
    shards = read_config(index).get("weight_map")
    names = sorted({str(name) for name in shards.values()}) if isinstance(shards, dict) else []
    if not names or any(PurePosixPath(name).name != name or "\\" in name for name in names):
        raise SmolvizError(f"{index} is damaged: it does not list files beside it.")
    return names


def refuse_adapter(folder: Path) -> None:
    if (folder / ADAPTER_FILE).exists():
        raise SmolvizError(
            f"This model has an adapter ({ADAPTER_FILE}), which smolviz cannot apply. "
            "Merge it with PEFT's merge_and_unload, and save the result in a new folder."
        )


def _in_folder(
    name: str, folder: Path, onnx_file: str = "", revision: str = "", shared: Path | None = None
) -> Source:
    """`shared` is where to look for weights that the folder lacks."""

    def place(file: str) -> Path:
        if shared and file.endswith(".safetensors") and not (folder / file).is_file():
            return shared / file
        return folder / file

    options = [place(file) for file in ([onnx_file] if onnx_file else WEIGHT_FILES)]
    chosen = next((path for path in options if path.is_file()), None)
    if chosen is None:
        refuse_adapter(folder)
        raise SmolvizError(
            f"{folder} holds no model.safetensors or model.onnx. "
            "Pickled weights (.bin, .pt) are never opened, because they can run code."
        )
    weights = [place(file) for file in shard_names(chosen)] if chosen.name == INDEX else [chosen]
    needed = [folder / "tokenizer.json", *weights]
    if not (folder / "genai_config.json").is_file():
        needed.append(folder / "config.json")
    for path in needed:
        if not path.is_file():
            raise SmolvizError(f"The model in {folder} lacks {path.name}.")
    rivals = [path for path in options[: options.index(chosen) + 1] if path not in weights]
    return Source(name, revision, folder, tuple(weights), tuple(rivals))
