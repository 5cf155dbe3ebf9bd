"""The models that smolviz offers or keeps files for, and deleting those files."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.files.cache import (
    NAME_FILE,
    builds_of,
    converted_folder,
    digest_file,
    graph_folder,
    remove_build,
    writing_cache,
)
from smolviz.model.files.catalog import CATALOG, Entry
from smolviz.model.files.names import parse_name, title_of
from smolviz.model.files.source import download_folder, find, models_in
from smolviz.model.progress import Progress
from smolviz.paths import cache_dir, training_dir


class StoredModel(NamedTuple):
    """Whether a model is on this computer, and the room that it takes."""

    entry: Entry
    present: bool
    taken: int  # bytes of downloads and graphs


def inventory(in_use: Sequence[str] = ()) -> list[StoredModel]:
    """The catalog's models, those trained here, and those beside any `in_use`, and others kept."""
    taken: Counter[str] = Counter()
    for label in cache_dir().glob(f"*/*/{NAME_FILE}"):
        with suppress(OSError):  # Another process may be building or deleting them.
            files = [path for path in label.parent.rglob("*") if path.is_file()]
            taken[label.read_text("utf-8")] += sum(path.stat().st_size for path in files)
    trained = sorted(
        str(path.parent.absolute()) for path in training_dir().glob("*/*/model.safetensors")
    )
    about = dict.fromkeys(trained, "Trained by you.")
    paths = [path for name in in_use if (path := Path(parse_name(name).model)).is_absolute()]
    beside = [
        str(each) for path in paths for folder in (path, path.parent) for each in models_in(folder)
    ]
    others = [
        Entry(name, title_of(name), about.get(name) or _where(name), "")
        for name in dict.fromkeys([*trained, *beside, *taken])
        if name not in CATALOG
    ]
    return [
        StoredModel(entry, _is_present(entry.name), taken[entry.name])
        for entry in (*CATALOG.values(), *others)
    ]


def _where(name: str) -> str:
    place = parse_name(name).model
    return place if len(place) < 44 else f"…{place[-42:]}"


def _is_present(name: str) -> bool:
    with suppress(SmolvizError, OSError):
        return find(parse_name(name).model, needs_tokenizer=False) is not None
    return False


def free_space(name: str) -> None:
    """Delete what smolviz downloaded and built. The user's own folders are never touched."""

    def give_up(_: Progress) -> None:
        raise SmolvizError(f"Another smolviz is preparing {title_of(name)}. Try again later.")

    with writing_cache(name, give_up):
        for build in builds_of(name):
            remove_build(build)
        for folder in (download_folder(name), graph_folder(name), converted_folder(name)):
            if folder.exists():
                shutil.rmtree(folder)
        digest_file(name).unlink(missing_ok=True)
