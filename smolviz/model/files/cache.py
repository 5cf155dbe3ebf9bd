"""The folders that smolviz keeps for each model, and taking turns to write them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.files import is_in_use
from smolviz.model.files.names import slug, title_of
from smolviz.model.progress import Progress, Report
from smolviz.paths import cache_dir

NAME_FILE = "name.txt"
WEIGHTS_FILE = "weights.bin"


def graph_folder(name: str) -> Path:
    """It holds a folder for each build, and a manifest that names the current one."""
    return cache_dir() / "graphs" / slug(name)


def builds_of(name: str) -> list[Path]:
    return list(graph_folder(name).glob("*/"))


def remove_build(build: Path) -> None:
    """Windows refuses to delete weights that are open. They go first, so the rest then stays."""
    (build / WEIGHTS_FILE).unlink(missing_ok=True)
    shutil.rmtree(build)


def converted_folder(name: str) -> Path:
    """For the settings files that stand in for a GGUF's header, or for an older tokenizer."""
    return cache_dir() / "converted" / slug(name)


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
        if is_in_use(error):
            raise SmolvizError(
                f"{title_of(name)} is in use, so its files cannot be changed. "
                "Choose another model in each window that has it, then try again."
            ) from error
        raise SmolvizError(
            f"Cannot store the model in {cache_dir()}: {error.strerror or error}. "
            "Make room there, or set SMOLVIZ_CACHE_DIR to a folder that can be written."
        ) from error


def label_folder(folder: Path, name: str) -> None:
    """Note whose files these are, so that the picker can list and free them."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NAME_FILE).write_bytes(name.encode(errors="replace"))
