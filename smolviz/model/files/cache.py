"""The room that models take, on disk and in memory."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.formatting import file_size
from smolviz.model.config import Config
from smolviz.model.files.catalog import CATALOG, Entry, title_of
from smolviz.model.files.source import download_folder, find, slug
from smolviz.model.progress import Progress, Report
from smolviz.paths import cache_dir

NAME_FILE = "name.txt"


def graph_folder(name: str) -> Path:
    return cache_dir() / "graphs" / slug(name)


def digest_file(name: str) -> Path:
    return cache_dir() / "digests" / f"{slug(name)}.json"


@contextmanager
def writing_cache(name: str, report: Report) -> Iterator[None]:
    """Take turns with other processes at one model's files, and explain a disk that refuses."""
    from filelock import FileLock, Timeout

    try:
        locks = cache_dir() / "locks"
        locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(locks / slug(name), timeout=0.1)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                report(Progress("Waiting for another smolviz to prepare the model"))
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise SmolvizError(
            f"Cannot store the model in {cache_dir()}: {error.strerror or error}. "
            "Make room there, or set SMOLVIZ_CACHE_DIR to a folder that can be written."
        ) from error


def label_folder(folder: Path, name: str) -> None:
    """Note whose files these are, so that the picker can list and free them."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NAME_FILE).write_bytes(name.encode(errors="replace"))


def full_size(config: Config, stored_bytes: int) -> int:
    """The size of stored weights once they are widened to 32 bits."""
    stored_type = config.get("dtype") or config.get("torch_dtype")
    return stored_bytes * (2 if stored_type in ("float16", "bfloat16") else 1)


def check_room(disk_bytes: int, weight_bytes: int) -> None:
    import psutil

    memory = psutil.virtual_memory().total
    if weight_bytes * 1.1 > memory:
        raise SmolvizError(
            f"At full precision this model needs {file_size(weight_bytes * 1.1)} of memory, "
            f"and this computer has {file_size(memory)}. Choose a smaller model."
        )
    free = shutil.disk_usage(cache_dir()).free if disk_bytes else 0
    if disk_bytes > free:
        raise SmolvizError(
            f"This model needs {file_size(disk_bytes)} in {cache_dir()}, and {file_size(free)} is "
            "free. Make room there, or set SMOLVIZ_CACHE_DIR to a folder on another disk."
        )


class StoredModel(NamedTuple):
    entry: Entry
    present: bool
    taken: int  # bytes of downloads and graphs


def inventory() -> list[StoredModel]:
    """The catalog's models, then any others that smolviz keeps files for."""
    taken: Counter[str] = Counter()
    for label in cache_dir().glob(f"*/*/{NAME_FILE}"):
        with suppress(OSError):  # Another process may be building or deleting them.
            files = [path for path in label.parent.rglob("*") if path.is_file()]
            taken[label.read_text("utf-8")] += sum(path.stat().st_size for path in files)
    others = [
        Entry(name, title_of(name), "Added by you.", "") for name in taken if name not in CATALOG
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
