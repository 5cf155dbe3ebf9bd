"""Fetching a model from the Hugging Face hub: the only use of the network."""

import hashlib
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.hf_api import RepoFile

from smolviz.errors import Cancelled, SmolvizError
from smolviz.files import atomic_write
from smolviz.model.architectures import architecture_of
from smolviz.model.config import read_config
from smolviz.model.files.cache import label_folder, writing_cache
from smolviz.model.files.catalog import CATALOG
from smolviz.model.files.room import check_room, full_size
from smolviz.model.files.snapshot import Snapshot
from smolviz.model.files.source import (
    CHECKED_FILE,
    INDEX,
    REVISION_FILE,
    SETTINGS_FILES,
    WEIGHT_FILES,
    Source,
    download_folder,
    find,
    parse_hub_name,
    refuse_adapter,
    shard_names,
    shared_snapshot,
)
from smolviz.model.progress import Progress, Report
from smolviz.model.text.settings import TokenizerSettings

_SECONDS = 20
_BRIEF_SECONDS = 3  # for a model that can run without the hub
# Progress and Cancel are only looked at between chunks, and Xet transfers cannot be cancelled.
_HUB_SETTINGS = {
    "DOWNLOAD_CHUNK_SIZE": 256 * 1024,
    "HF_HUB_DISABLE_XET": True,
    "HF_HUB_DISABLE_TELEMETRY": True,
}
_displaced: list[dict[str, object]] = []  # one entry for each download that is under way
_displacing = threading.Lock()


@contextmanager
def _own_hub_settings() -> Iterator[None]:
    """The hub's settings belong to the whole process, so a caller gets its own back."""
    with _displacing:
        _displaced.append({name: getattr(constants, name) for name in _HUB_SETTINGS})
        vars(constants).update(_HUB_SETTINGS)
    try:
        yield
    finally:
        with _displacing:
            vars(constants).update(_displaced.pop())


def download(name: str, report: Report) -> None:
    """Fetch whichever of the model's files this computer lacks."""
    with _own_hub_settings(), writing_cache(name, report):
        source = find(name)
        if source and not source.unchecked:  # Another process fetched it while this one waited.
            return
        folder = download_folder(name)
        if source and source.folder == folder:
            with _removed_on_failure(name, folder / "new"):
                commit = source.revision.partition("/")[0]
                _Download(name, folder / "new", report, commit, _BRIEF_SECONDS).add_to(source)
            return
        snapshot = shared_snapshot(parse_hub_name(name))
        with _removed_on_failure(name, folder, snapshot):
            seconds = _BRIEF_SECONDS if source else _SECONDS
            _Download(name, folder, report, snapshot.commit if snapshot else "", seconds).run()


@contextmanager
def _removed_on_failure(
    name: str, folder: Path, snapshot: Snapshot | None = None
) -> Iterator[None]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        disk_fault = isinstance(error, OSError) and error.errno
        if disk_fault or isinstance(error, SmolvizError | Cancelled | KeyboardInterrupt):
            raise
        message = f"Cannot download {name}: {_cause(error)}"
        if snapshot:
            message += (
                " The Hugging Face cache has some of its files, but perhaps not all. "
                f"To run those as they are, choose the folder {snapshot.folder}"
            )
        raise SmolvizError(message) from error


def _cause(error: BaseException) -> str:
    if isinstance(error, errors.GatedRepoError):
        return "its owner asks for a sign-in. Accept its terms on huggingface.co and set HF_TOKEN."
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such revision."
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "huggingface.co has no public model of that name, and there is no such folder."
    if isinstance(error, errors.HfHubHTTPError):
        return f"huggingface.co answered {error.response.status_code}. Check the name, or retry."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it, or use the built-in toy model."
    detail = str(error).partition("\n")[0][:120].rstrip(".") or type(error).__name__
    return f"the connection failed ({detail}). Check the network, or use the built-in toy model."


def _mark_checked(folder: Path) -> None:
    with atomic_write(folder / CHECKED_FILE) as file:
        file.write("\n".join(SETTINGS_FILES).encode())


class _Download:
    def __init__(self, name: str, folder: Path, report: Report, commit: str, seconds: int) -> None:
        self._name = name
        self._folder = folder
        self._report = report
        hub_name = parse_hub_name(name)
        self._repository, self._onnx_file, wanted = hub_name
        self._done = 0
        self._total = CATALOG[name].download_bytes if name in CATALOG else 0
        self.update(0)
        self._api = api = hub.HfApi()
        info = api.model_info(self._repository, revision=commit or wanted or None, timeout=seconds)
        self._revision = str(info.sha)
        self._snapshot = shared_snapshot(hub_name._replace(revision=self._revision))
        listing = api.list_repo_tree(self._repository, revision=self._revision, recursive=True)
        self._listed = {item.path: item for item in listing if isinstance(item, RepoFile)}

    def run(self) -> None:
        label_folder(self._folder, self._name)
        # The small files come first, so that an unusable model is refused before its weights.
        self._fetch([path for path in (*SETTINGS_FILES, INDEX) if path in self._listed])
        weights = self._choose_weights()
        if missing := [path for path in ("tokenizer.json", *weights) if path not in self._listed]:
            raise SmolvizError(f"{self._name} lacks {missing[0]}, which smolviz needs.")
        # Weights in the Hugging Face cache are used where they are.
        shared = [path for path in weights if path.endswith(".safetensors") and self._shared(path)]
        lacking = [path for path in weights if path not in shared]
        size = sum(self._listed[path].size for path in lacking)
        if lacking:  # Otherwise loading refuses it, from files that are kept for next time.
            self._refuse_unusable(weights, size)
        self._total = self._done + size + self._listed["tokenizer.json"].size
        self._fetch(["tokenizer.json", *lacking])
        shutil.rmtree(self._folder / ".cache", ignore_errors=True)
        _mark_checked(self._folder)
        with atomic_write(self._folder / REVISION_FILE) as file:
            file.write(self._revision.encode())

    def add_to(self, source: Source) -> None:
        """Give an earlier download the settings files that it never asked for."""
        paths = [path for path in source.unchecked if path in self._listed]
        self._fetch(paths)
        for path in paths:
            (source.folder / path).parent.mkdir(exist_ok=True)
            (self._folder / path).replace(source.folder / path)
        shutil.rmtree(self._folder, ignore_errors=True)
        _mark_checked(source.folder)

    def _refuse_unusable(self, weights: list[str], download_bytes: int) -> None:
        refuse_adapter(self._folder)
        config = read_config(self._folder / "config.json")
        TokenizerSettings(self._folder, config)
        size = sum(self._listed[path].size for path in weights)
        if weights[0].endswith(".onnx"):
            check_room(size, size)
        else:
            architecture_of(config).read_shape(config)
            check_room(download_bytes + full_size(config, size), full_size(config, size))

    def _choose_weights(self) -> list[str]:
        options = [self._onnx_file] if self._onnx_file else WEIGHT_FILES
        chosen = next((path for path in options if path in self._listed), None)
        if chosen is None:
            refuse_adapter(self._folder)
            raise SmolvizError(
                f"{self._name} has no {self._onnx_file or 'model.safetensors or model.onnx'}. "
                "Pickled weights (.bin, .pt) are never opened, because they can run code."
            )
        if chosen == INDEX:
            return shard_names(self._folder / INDEX)
        data = (f"{chosen}_data", f"{chosen}.data")
        return [chosen, *(path for path in self._listed if path.startswith(data))]

    def _fetch(self, paths: list[str]) -> None:
        bar: Any = self._start_bar
        for path in paths:
            before, target = self._done, self._folder / path
            if copy := self._shared(path):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copy, target)
            else:
                self._api.hf_hub_download(
                    self._repository,
                    path,
                    revision=self._revision,
                    local_dir=self._folder,
                    force_download=True,  # Or it would take a damaged copy from the shared cache.
                    tqdm_class=bar,
                )
            self._done = before + self._listed[path].size
            if not self._is_intact(path, target):
                raise SmolvizError(f"{path} of {self._name} arrived damaged. Try again.")

    def _shared(self, path: str) -> Path | None:
        """The file's copy in the Hugging Face cache, if that has a sound one."""
        copy = self._snapshot.folder / path if self._snapshot else None
        return copy if copy and copy.is_file() and self._is_intact(path, copy) else None

    def _is_intact(self, path: str, copy: Path) -> bool:
        listed = self._listed[path]
        if listed.lfs:
            expected, digest = listed.lfs.sha256, hashlib.sha256()
        else:
            expected, digest = listed.blob_id, hashlib.sha1(b"blob %d\0" % listed.size)
        with copy.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == expected

    # The hub reports to a progress bar, and this object stands in for one.

    def _start_bar(self, **_: object) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def update(self, count: int) -> None:
        self._done += count
        self._report(Progress("Downloading", min(self._done, self._total), self._total, "bytes"))
