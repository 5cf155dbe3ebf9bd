"""The models that smolviz offers or keeps files for, and deleting those files."""

import shutil
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.files.cache import NAME_FILE, digest_file, graph_folder, writing_cache
from smolviz.model.files.catalog import CATALOG, Entry, title_of
from smolviz.model.files.source import download_folder, find
from smolviz.model.progress import Progress
from smolviz.paths import cache_dir, training_dir


class StoredModel(NamedTuple):
    """Whether a model is on this computer, and the room that it takes."""

    entry: Entry
    present: bool
    taken: int  # bytes of downloads and graphs


def inventory() -> list[StoredModel]:
    """The catalog's models, those trained here, and any others that smolviz keeps files for."""
    taken: Counter[str] = Counter()
    for label in cache_dir().glob(f"*/*/{NAME_FILE}"):
        with suppress(OSError):  # Another process may be building or deleting them.
            files = [path for path in label.parent.rglob("*") if path.is_file()]
            taken[label.read_text("utf-8")] += sum(path.stat().st_size for path in files)
    trained = sorted(
        str(path.parent.absolute()) for path in training_dir().glob("*/*/model.safetensors")
    )
    about = dict.fromkeys(trained, "Trained by you.")
    others = [
        Entry(name, title_of(name), about.get(name, "Added by you."), "")
        for name in dict.fromkeys([*trained, *taken])
        if name not in CATALOG
    ]
    return [
        StoredModel(entry, _is_present(entry.name), taken[entry.name])
        for entry in (*CATALOG.values(), *others)
    ]


def _is_present(name: str) -> bool:
    with suppress(SmolvizError, OSError):
        return find(name) is not None
    return False


def free_space(name: str) -> None:
    """Delete what smolviz downloaded and built. The user's own folders are never touched."""

    def give_up(_: Progress) -> None:
        raise SmolvizError(f"Another smolviz is preparing {title_of(name)}. Try again later.")

    with writing_cache(name, give_up):
        for folder in (download_folder(name), graph_folder(name)):
            if folder.exists():
                shutil.rmtree(folder)
        digest_file(name).unlink(missing_ok=True)
