"""From a model's name to its files on this computer. Nothing here uses the network."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from smolviz.errors import SeveralModels, SmolvizError
from smolviz.model.config import read_config
from smolviz.model.files.adapter import ADAPTER_FILE, ADAPTER_WEIGHTS, read_adapter
from smolviz.model.files.catalog import CATALOG, CATALOG_SETTINGS
from smolviz.model.files.names import TOKENIZER, HubName, parse_hub_name, slug
from smolviz.model.files.snapshot import Snapshot, find_snapshot
from smolviz.paths import RESOURCES, cache_dir

INDEX = "model.safetensors.index.json"
# Where the weights may be, in order of preference. Pickled weights are never opened.
WEIGHT_FILES = ("model.safetensors", INDEX, "model.onnx", "onnx/model.onnx", ADAPTER_WEIGHTS)
OLDER_TOKENIZER = "vocab.json", "merges.txt"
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
_CHECKPOINT = re.compile(r"checkpoint-[0-9]+")
OTHER_TOKENIZER = (
    "Name a model that has its tokenizer: with --tokenizer, or under Tokenizer in the model picker."
)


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
        if self.is_gguf:
            return list(self.weights)
        words = self.tokenizer_folder or self.folder
        names = (*SETTINGS_FILES, TOKENIZER, *OLDER_TOKENIZER * (not (words / TOKENIZER).is_file()))
        settings = [
            folder / name for folder in dict.fromkeys([self.folder, words]) for name in names
        ]
        return [*settings, *self.adapter_files, *self.rivals, *self.weights]

    @property
    def is_export(self) -> bool:
        return self.weights[0].suffix == ".onnx"

    @property
    def is_gguf(self) -> bool:
        return self.weights[0].suffix not in (".onnx", ".safetensors", ".json")

    @property
    def has_adapter(self) -> bool:
        return not self.is_gguf and (self.folder / ADAPTER_FILE).exists()

    @property
    def is_only_an_adapter(self) -> bool:
        return self.weights[0].name == ADAPTER_WEIGHTS

    @property
    def adapter_files(self) -> list[Path]:
        return [self.folder / ADAPTER_WEIGHTS] * self.has_adapter

    @property
    def tokenizer_folder(self) -> Path | None:
        """It may be beside an export, or in the folder of which this is one checkpoint."""
        places = [self.folder, self.weights[0].parent] if self.is_export else [self.folder]
        places += [self.folder.parent] * bool(_CHECKPOINT.fullmatch(self.folder.name))
        return next(filter(has_tokenizer, places), None)


def has_tokenizer(folder: Path) -> bool:
    return (folder / TOKENIZER).is_file() or all(
        (folder / name).is_file() for name in OLDER_TOKENIZER
    )


def models_in(folder: Path) -> list[Path]:
    """Its checkpoints, the latest first, and then its GGUF files and models' folders."""
    checkpoints = [each for each in folder.glob("checkpoint-*") if _CHECKPOINT.fullmatch(each.name)]
    files = [each for each in folder.glob("*.gguf") if "mmproj" not in each.name]
    others = {
        each.parent for name in ("config.json", ADAPTER_FILE) for each in folder.glob(f"*/{name}")
    }
    return [
        *sorted(checkpoints, key=lambda each: -int(each.name.partition("-")[2])),
        *sorted({*files, *others} - {*checkpoints}),
    ]


def download_folder(name: str) -> Path:
    return cache_dir() / "models" / slug(name)


def find(name: str, *, needs_tokenizer: bool = True) -> Source | None:
    """The model's files, or None for a hub model that must be downloaded first."""
    source = _find(name)
    if (
        source
        and needs_tokenizer
        and not (source.tokenizer_folder or source.is_gguf or source.is_only_an_adapter)
    ):
        if source.revision:
            return None
        raise SmolvizError(f"The model in {source.folder} lacks {TOKENIZER}. {OTHER_TOKENIZER}")
    return source


def _in_file(name: str, path: Path) -> Source:
    if path.suffix == ".onnx":
        is_whole = any(
            (path.parent / each).exists() for each in ("config.json", "genai_config.json")
        )
        return _in_folder(name, path.parent if is_whole else path.parent.parent, str(path))
    if path.name in (*WEIGHT_FILES, *SETTINGS_FILES):
        return _in_folder(name, path.parent)
    with path.open("rb") as file:  # Ollama's files have no ending.
        if file.read(4) == b"GGUF" and path.suffix not in (".safetensors", ".json"):
            return Source(name, "", path.parent, (path,), ())
    raise SmolvizError(
        f"{path.name} is no GGUF or .onnx file. For other models, choose their whole folder."
    )


def _find(name: str) -> Source | None:
    if name in CATALOG and CATALOG[name].toy_folder:
        return _in_folder(name, RESOURCES / "toy" / CATALOG[name].toy_folder)
    path = Path(name)
    if path.is_absolute() and path.is_dir():
        return _in_folder(name, path)
    if path.is_absolute() and path.is_file():
        return _in_file(name, path)
    hub_name = parse_hub_name(name)
    for folder in (RESOURCES / "models" / slug(name), download_folder(name)):
        if source := _downloaded(name, hub_name, folder):
            return source
    snapshot = shared_snapshot(hub_name)
    return _in_snapshot(name, snapshot) if snapshot else None


def shared_snapshot(hub_name: HubName) -> Snapshot | None:
    return None if hub_name.file else find_snapshot(hub_name.repository, hub_name.revision)


def _downloaded(name: str, hub_name: HubName, folder: Path) -> Source | None:
    if not (folder / REVISION_FILE).is_file():
        return None
    commit = (folder / REVISION_FILE).read_text().strip()
    revision = f"{commit}/{hub_name.file}" if hub_name.file else commit
    source = _if_whole(name, folder, hub_name.file, revision)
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
    name: str, folder: Path, file: str, revision: str, shared: Path | None = None
) -> Source | None:
    try:
        return _in_folder(name, folder, file, revision, shared)
    except SmolvizError:
        return None


def shard_names(index: Path) -> list[str]:
    shards = read_config(index).get("weight_map")
    names = sorted({str(name) for name in shards.values()}) if isinstance(shards, dict) else []
    if not names or any(PurePosixPath(name).name != name or "\\" in name for name in names):
        raise SmolvizError(f"{index} is damaged: it does not list files beside it.")
    return names


def no_weights(files: Iterable[str]) -> str:
    """The end of the sentence for a place that has only these."""
    is_pickled = any(each.endswith((".bin", ".pt", ".pth", ".ckpt")) for each in files)
    why = (
        " Pickled weights (.bin, .pt) are never opened, because they can run code. Save the "
        "model again with a current transformers or PEFT, which write safetensors."
    )
    return f"model.safetensors, {ADAPTER_WEIGHTS}, model.onnx or GGUF file.{why * is_pickled}"


def _in_folder(
    name: str, folder: Path, file: str = "", revision: str = "", shared: Path | None = None
) -> Source:
    """`shared` is where to look for weights that the folder lacks."""

    def place(each: str) -> Path:
        if shared and each.endswith(".safetensors") and not (folder / each).is_file():
            return shared / each
        return folder / each

    options = [place(each) for each in ([file] if file and file[0] != ":" else WEIGHT_FILES)]
    chosen = next((path for path in options if path.is_file()), None)
    if chosen is None:
        others = list(folder.rglob("*.gguf")) if revision else models_in(folder)
        if len(others) == 1 and others[0].is_file():
            return Source(name, revision, folder, (others[0],), ())
        if others:
            raise SeveralModels(folder.name, list(map(str, others)))
        if (folder / ADAPTER_FILE).exists():
            read_adapter(folder)
        raise SmolvizError(
            f"{folder} holds no {no_weights(each.name for each in folder.iterdir())}"
        )
    weights = [place(each) for each in shard_names(chosen)] if chosen.name == INDEX else [chosen]
    if (
        chosen.suffix == ".onnx"
        and not (folder / "config.json").exists()
        and any(chosen.parent.glob("*config.json"))
    ):
        folder = chosen.parent
    needed = weights.copy()
    if chosen.name == ADAPTER_WEIGHTS:
        needed.append(folder / ADAPTER_FILE)
    elif (
        chosen.suffix != ".gguf"
        and chosen.name != TOKENIZER
        and not (folder / "genai_config.json").is_file()
    ):
        needed.append(folder / "config.json")
    for path in needed:
        if not path.is_file():
            raise SmolvizError(f"The model in {folder} lacks {path.name}.")
    rivals = [path for path in options[: options.index(chosen) + 1] if path not in weights]
    return Source(name, revision, folder, tuple(weights), tuple(rivals))
