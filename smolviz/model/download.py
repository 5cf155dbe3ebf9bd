"""Fetching a model from the Hugging Face hub: the only use of the network."""

import hashlib
import shutil
from pathlib import Path
from typing import Any, Self

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.hf_api import RepoFile

from smolviz.errors import Cancelled, SmolvizError
from smolviz.files import atomic_write
from smolviz.model.architectures import architecture_of
from smolviz.model.catalog import CATALOG
from smolviz.model.config import read_config
from smolviz.model.progress import Progress, Report
from smolviz.model.source import (
    INDEX,
    REVISION_FILE,
    SETTINGS_FILES,
    WEIGHT_FILES,
    download_folder,
    find,
    parse_hub_name,
    refuse_adapter,
    shard_names,
)
from smolviz.model.storage import check_room, full_size, label_folder, writing_cache
from smolviz.model.tokenizer_settings import TokenizerSettings

# Progress and Cancel are only looked at between chunks, and the hub's own are 10 MB.
constants.DOWNLOAD_CHUNK_SIZE = 256 * 1024


def download(name: str, report: Report) -> None:
    with writing_cache(name, report):
        if find(name):  # Another process fetched it while this one waited.
            return
        folder = download_folder(name)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            _Download(name, folder, report).run()
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            disk_fault = isinstance(error, OSError) and error.errno
            if disk_fault or isinstance(error, SmolvizError | Cancelled | KeyboardInterrupt):
                raise
            raise SmolvizError(f"Cannot download {name}: {_cause(error)}") from error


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


class _Download:
    def __init__(self, name: str, folder: Path, report: Report) -> None:
        self._name = name
        self._folder = folder
        self._report = report
        self._repository, self._onnx_file, wanted = parse_hub_name(name)
        self._done = 0
        self._total = CATALOG[name].download_bytes if name in CATALOG else 0
        self.update(0)
        self._api = api = hub.HfApi()
        self._revision = str(
            api.model_info(self._repository, revision=wanted or None, timeout=20).sha
        )
        listing = api.list_repo_tree(self._repository, revision=self._revision, recursive=True)
        self._listed = {item.path: item for item in listing if isinstance(item, RepoFile)}

    def run(self) -> None:
        label_folder(self._folder, self._name)
        # The small files come first, so that an unusable model is refused before its weights.
        self._fetch([path for path in (*SETTINGS_FILES, INDEX) if path in self._listed])
        refuse_adapter(self._folder)
        weights = self._choose_weights()
        if missing := [path for path in ("tokenizer.json", *weights) if path not in self._listed]:
            raise SmolvizError(f"{self._name} lacks {missing[0]}, which smolviz needs.")
        size = sum(self._listed[path].size for path in weights)
        config = read_config(self._folder / "config.json")
        TokenizerSettings(self._folder, config)
        if weights[0].endswith(".onnx"):
            check_room(size, size)
        else:
            architecture_of(config).read_shape(config)
            check_room(size + full_size(config, size), full_size(config, size))
        self._total = self._done + size + self._listed["tokenizer.json"].size
        self._fetch(["tokenizer.json", *weights])
        shutil.rmtree(self._folder / ".cache", ignore_errors=True)
        with atomic_write(self._folder / REVISION_FILE) as file:
            file.write(self._revision.encode())

    def _choose_weights(self) -> list[str]:
        options = [self._onnx_file] if self._onnx_file else WEIGHT_FILES
        chosen = next((path for path in options if path in self._listed), None)
        if chosen is None:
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
            before = self._done
            self._api.hf_hub_download(
                self._repository,
                path,
                revision=self._revision,
                local_dir=self._folder,
                tqdm_class=bar,
            )
            self._done = before + self._listed[path].size
            self._verify(path)

    def _verify(self, path: str) -> None:
        listed = self._listed[path]
        if listed.lfs:
            expected, digest = listed.lfs.sha256, hashlib.sha256()
        else:
            expected, digest = listed.blob_id, hashlib.sha1(b"blob %d\0" % listed.size)
        with (self._folder / path).open("rb") as file:
            if hashlib.file_digest(file, lambda: digest).hexdigest() != expected:
                raise SmolvizError(f"{path} of {self._name} arrived damaged. Try again.")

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
