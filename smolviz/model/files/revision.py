"""Which files a model is, so that a saved session continues only on the same ones."""

import hashlib
import mmap
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.model.files.cache import digest_file
from smolviz.model.files.source import Source
from smolviz.model.files.stamps import FileStamps, have_changed, stamps_of
from smolviz.model.progress import Progress, Report

_CHUNK = 1 << 24
# Some file systems count time in steps this long, so a newer file can change and keep its stamp.
_CLOCK_STEP_NS = 2 * 10**9
# The protobuf entry with which an ONNX tensor names its file: the key, then the value's length.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


class Revision(NamedTuple):
    """The identity of a model's files, as they were when it was loaded."""

    id: str  # the hub's commit, or a digest of every byte of a folder's files
    sampled_id: str  # what smolviz 0.1 called the same files
    stamps: FileStamps  # taken before the files were read

    def require_unchanged(self) -> None:
        if have_changed(self.stamps):
            raise SmolvizError(
                "The model's files changed while they were being read. "
                "Choose it again when they are written."
            )


def read_revision(source: Source, report: Report) -> Revision:
    stamps = stamps_of(source.files)
    if source.revision:
        return Revision(source.revision, source.revision, stamps)
    sampled_id, record = _sample(source), digest_file(source.name)
    with suppress(OSError, msgspec.MsgspecError):
        known = msgspec.json.decode(record.read_bytes(), type=Revision)
        same_files = known.sampled_id == sampled_id and stamps.keys() <= known.stamps.keys()
        if same_files and not have_changed(known.stamps):
            return known
    settled = time.time_ns() - _CLOCK_STEP_NS
    if source.is_export:
        stamps |= stamps_of(_external_data(source.weights[0]))
    revision = Revision(_digest(stamps, report), sampled_id, stamps)
    if all(stamp.changed_ns < settled for stamp in stamps.values() if stamp):
        with suppress(OSError, SmolvizError):  # Without the record, the next launch is only slower.
            record.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(record) as file:
                file.write(msgspec.json.encode(revision))
    return revision


def joined(revisions: Sequence[Revision], rounding: str) -> Revision:
    """Of a model that is made from several sets of files, or from one with its weights rounded."""
    if not (revisions[1:] or rounding):
        return revisions[0]
    whole = hashlib.sha256(
        " ".join([*(each.id for each in revisions), rounding]).encode()
    ).hexdigest()[:32]
    return Revision(
        whole, whole, {path: stamp for each in revisions for path, stamp in each.stamps.items()}
    )


def _digest(stamps: FileStamps, report: Report) -> str:
    sizes = {Path(path): stamp.size for path, stamp in stamps.items() if stamp}
    digest, done, total = hashlib.sha256(), 0, sum(sizes.values())
    for path, size in sizes.items():
        # Weights may be renamed, but a settings file's name says how it is read.
        role = path.name if path.suffix in (".json", ".jinja") else ""
        digest.update(f"{role} {size}\n".encode())
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
                done += len(chunk)
                if total > _CHUNK:
                    report(Progress("Reading the model", done, total, "bytes"))
    return digest.hexdigest()[:32]


def _external_data(export: Path) -> list[Path]:
    """The files that an export keeps its weights in, whatever they are called."""
    if not export.stat().st_size:
        return []
    names = set()
    with export.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for varint, start in [(match[1], match.end()) for match in _LOCATION.finditer(data)]:
            length = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(varint))
            names.add(os.fsdecode(data[start : start + length]))
    # ONNX Runtime refuses an export that names a file outside its folder.
    paths = [Path(name) for name in sorted(names)]
    return [export.parent / path for path in paths if not path.anchor and ".." not in path.parts]


def _sample(source: Source) -> str:
    """Saved sessions hold this digest of samples, so it must never change."""
    files = [source.folder / "tokenizer.json", *source.weights]
    if not (source.folder / "genai_config.json").is_file():
        files.append(source.folder / "config.json")
    digest = hashlib.sha256()
    for path in source.weights if source.is_gguf else filter(Path.is_file, files):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(4096, size // 64)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:16]
