"""Fetching a model from the Hugging Face hub: the only use of the network."""

import hashlib
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any, Self

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.hf_api import RepoFile

from smolviz.errors import Cancelled, SeveralModels, SmolvizError
from smolviz.files import atomic_write
from smolviz.model.architectures import architecture_of
from smolviz.model.config import read_config
from smolviz.model.files.adapter import ADAPTER_FILE, ADAPTER_WEIGHTS, read_adapter
from smolviz.model.files.cache import label_folder, writing_cache
from smolviz.model.files.catalog import CATALOG
from smolviz.model.files.checkpoint import QUANTISED
from smolviz.model.files.names import TOKENIZER, parse_hub_name
from smolviz.model.files.room import check_room, full_size
from smolviz.model.files.snapshot import Snapshot
from smolviz.model.files.source import (
    CHECKED_FILE,
    INDEX,
    OLDER_TOKENIZER,
    OTHER_TOKENIZER,
    REVISION_FILE,
    SETTINGS_FILES,
    WEIGHT_FILES,
    Source,
    download_folder,
    find,
    no_weights,
    shard_names,
    shared_snapshot,
)
from smolviz.model.progress import Progress, Report
from smolviz.model.text.settings import TokenizerSettings
from smolviz.model.text.tokenizer import Tokenizer

_SECONDS = 20
_BRIEF_SECONDS = 3  # for a model that can run without the hub
# Progress and Cancel are only looked at between chunks, and Xet transfers cannot be cancelled.
_HUB_SETTINGS = {
    "DOWNLOAD_CHUNK_SIZE": 256 * 1024,
    "HF_HUB_DISABLE_XET": True,
    # A far larger value, meant as "never", overflows the system's timer.
    "HF_HUB_ETAG_TIMEOUT": min(constants.HF_HUB_ETAG_TIMEOUT, 3600),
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


def download(name: str, report: Report, *, needs_tokenizer: bool = True) -> None:
    """Fetch whichever of the model's files this computer lacks."""
    with _own_hub_settings(), writing_cache(name, report):
        source = find(name, needs_tokenizer=needs_tokenizer)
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
            _Download(name, folder, report, snapshot.commit if snapshot else "", seconds).run(
                needs_tokenizer
            )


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
        status = error.response.status_code
        reason = (error.server_message or error.response.reason_phrase).strip()[:300].rstrip(".")
        advice = " Try again later." * (status == 429 or status >= 500)
        return f"huggingface.co answered {status} ({reason}).{advice}"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return (
            "it is not on this computer, and HF_HUB_OFFLINE is set. Unset it, or use the "
            "built-in toy model."
        )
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
        self._repository, self._file, wanted = hub_name
        self._done = 0
        self._tokenizer: Path | None = None
        self._total = CATALOG[name].download_bytes if name in CATALOG else 0
        self.update(0)
        self._api = hub.HfApi()
        try:
            self._list(commit or wanted, seconds)
        except errors.HfHubHTTPError as error:
            if error.response.status_code != 401 or not hub.get_token():
                raise
            self._api = hub.HfApi(token=False)  # A stale token is refused even for a public model.
            self._list(commit or wanted, seconds)
        self._snapshot = shared_snapshot(hub_name._replace(revision=self._revision))

    def _list(self, revision: str, seconds: int) -> None:
        api, repository = self._api, self._repository
        info = self._patiently(
            lambda: api.model_info(repository, revision=revision or None, timeout=seconds), seconds
        )
        self._revision = str(info.sha)
        listing = self._patiently(
            lambda: list(api.list_repo_tree(repository, revision=self._revision, recursive=True)),
            seconds,
        )
        self._listed = {item.path: item for item in listing if isinstance(item, RepoFile)}

    def _patiently[Answer](self, ask: Callable[[], Answer], seconds: int) -> Answer:
        """The hub's client can wait for ever. So a thread waits for it, which Cancel can leave."""
        answer: Future[Answer] = Future()

        def work() -> None:
            try:
                answer.set_result(ask())
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=work, name="hub", daemon=True).start()
        for _ in range(10 * seconds):
            if wait([answer], 0.1).done:
                return answer.result()
            self.update(0)
        raise TimeoutError(f"no answer in {seconds} seconds")

    def run(self, needs_tokenizer: bool) -> None:
        label_folder(self._folder, self._name)
        chosen = self._choose_weights()
        # The small files come first, so that an unusable model is refused before its weights.
        weights, places = [chosen], dict.fromkeys([PurePosixPath(), PurePosixPath(chosen).parent])
        if not chosen.endswith(".gguf"):
            small = [str(place / name) for place in places for name in (*SETTINGS_FILES, INDEX)]
            self._fetch([path for path in small if path in self._listed])
            if (self._folder / ADAPTER_FILE).exists() and not self._snapshot:
                read_adapter(self._folder)  # Beside a snapshot it is kept, for loading to refuse.
            weights = self._with_its_parts(chosen)
            self._fetch_tokenizer(places, needs_tokenizer and chosen != ADAPTER_WEIGHTS)
        if missing := [path for path in weights if path not in self._listed]:
            raise SmolvizError(f"{self._name} lacks {missing[0]}, which smolviz needs.")
        # Weights in the Hugging Face cache are used where they are.
        shared = [
            path
            for path in weights
            if path.startswith("model") and path.endswith(".safetensors") and self._shared(path)
        ]
        lacking = [
            path for path in weights if path not in shared and not (self._folder / path).exists()
        ]
        size = sum(self._listed[path].size for path in lacking)
        if lacking:  # Otherwise loading refuses it, from files that are kept for next time.
            self._refuse_unusable(weights, size)
        self._total = self._done + size
        self._fetch(lacking)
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

    def _fetch_tokenizer(self, places: Iterable[PurePosixPath], is_needed: bool) -> None:
        for place, names in product(places, [(TOKENIZER,), OLDER_TOKENIZER]):
            if all(str(place / name) in self._listed for name in names):
                self._fetch([str(place / name) for name in names])
                self._tokenizer = self._folder / place / TOKENIZER
                return
        if is_needed:
            raise SmolvizError(f"{self._name} lacks {TOKENIZER}. {OTHER_TOKENIZER}")

    def _refuse_unusable(self, weights: list[str], download_bytes: int) -> None:
        config, size = (
            read_config(self._folder / "config.json"),
            sum(self._listed[path].size for path in weights),
        )
        if self._tokenizer:
            TokenizerSettings(self._tokenizer.parent, config)
            if self._tokenizer.exists():
                Tokenizer(self._tokenizer, config)
        if not weights[0].endswith(".safetensors") or weights[0] == ADAPTER_WEIGHTS:
            bits = re.search(r"(?i)(?:q|f|fp|bf)(\d+)[^/]*\.gguf$", weights[0])
            whole = size * 32 // (int(bits[1]) + 1) if bits else size
            check_room(size + whole * bool(bits), whole)
            return
        shape = architecture_of(config, self._name).read_shape(config)
        # The key is often left over, so it counts only if the files are too small for 16 bits.
        least = (
            shape.layers * 2 * shape.hidden * (shape.feed_forward + shape.hidden)
            + shape.vocabulary * shape.hidden
        )
        if config.get("quantization_config") and size < 2 * least:
            raise SmolvizError(QUANTISED)
        check_room(download_bytes + full_size(config, size), full_size(config, size))

    def _choose_weights(self) -> str:
        is_tag = self._file.startswith(":")
        options = [self._file] if self._file else WEIGHT_FILES
        if chosen := next((path for path in options if path in self._listed), None):
            return chosen
        files = [path for path in self._listed if path.endswith(".gguf") and "mmproj" not in path]
        tagged = [
            path
            for path in files
            if re.search(rf"(?i)[-_.]{re.escape(self._file[1:])}\.gguf$", path)
        ]
        if len(fitting := tagged if is_tag else [] if self._file else files) == 1:
            return fitting[0]
        if files:
            revision = parse_hub_name(self._name).revision
            raise SeveralModels(
                self._repository,
                [f"{self._repository}/{path}{f'@{revision}' * bool(revision)}" for path in files],
            )
        if ADAPTER_FILE in self._listed:
            self._fetch([ADAPTER_FILE])
            read_adapter(self._folder)
        raise SmolvizError(
            f"{self._name} has no {f'{self._file}.' if self._file else no_weights(self._listed)}"
        )

    def _with_its_parts(self, chosen: str) -> list[str]:
        data = (f"{chosen}_data", f"{chosen}.data")
        own = shard_names(self._folder / INDEX) if chosen == INDEX else [chosen]
        adapter = [ADAPTER_WEIGHTS] * (
            ADAPTER_WEIGHTS in self._listed and chosen not in (ADAPTER_WEIGHTS, TOKENIZER)
        )
        return [*own, *adapter, *(path for path in self._listed if path.startswith(data))]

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
        expected = listed.lfs.sha256 if listed.lfs else listed.blob_id
        kind = "sha256" if len(expected) == 64 else "sha1"  # Git can use either.
        digest = hashlib.new(kind, b"" if listed.lfs else b"blob %d\0" % listed.size)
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
