"""A model's files can come from several places: its weights, an adapter, and a tokenizer."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.model.config import Config, read_config
from smolviz.model.files.adapter import ADAPTER_WEIGHTS, read_adapter
from smolviz.model.files.cache import converted_folder, label_folder, writing_cache
from smolviz.model.files.names import TOKENIZER, parse_name, slug
from smolviz.model.files.revision import Revision, joined, read_revision
from smolviz.model.files.source import OTHER_TOKENIZER, Source
from smolviz.model.progress import Progress, Report
from smolviz.model.text import conversion
from smolviz.model.text.tokenizer import Tokenizer

# These import gguf and safetensors, which an ordinary launch does without.
if TYPE_CHECKING:
    from smolviz.model.files.checkpoint import Checkpoint
    from smolviz.model.weights.gguf_file import GgufFile
    from smolviz.model.weights.lora import Adapter

_RECIPE = 1  # Raise it with any change to the files that are converted.


@dataclass
class Assembly:
    """Everything that one name stands for."""

    name: str
    weights: Source
    adapter: Source | None
    words: Source  # that of the tokenizer
    report: Report

    @property
    def rounding(self) -> str:
        return parse_name(self.name).rounding

    @cached_property
    def revision(self) -> Revision:
        sources = dict.fromkeys(filter(None, (self.weights, self.adapter, self.words)))
        return joined([read_revision(each, self.report) for each in sources], self.rounding)

    @cached_property
    def config(self) -> Config:
        folder = self.weights.folder
        if self.weights.is_gguf:
            folder = self._converted(
                "config", lambda: {"config.json": self._gguf(self.weights).config()}
            )
        config = read_config(folder / "config.json") or _genai_config(folder)
        size = self._adapter and self._adapter.vocabulary_size()
        return config | ({"vocab_size": size} if size else {})

    @cached_property
    def generation_config(self) -> Config:
        folders = [
            each.folder for each in (self.adapter, self.weights) if each and not each.is_gguf
        ]
        folders += [self._tokenizer_folders[0]] * self.weights.is_gguf
        return next(
            filter(None, (read_config(each / "generation_config.json") for each in folders)), {}
        )

    @cached_property
    def _tokenizer_folders(self) -> tuple[Path, Path]:
        """That of tokenizer.json, and that of its settings."""
        if self.words.is_gguf:
            file = self._gguf(self.words)
            made = self._converted(
                "tokenizer", lambda: conversion.from_gguf(file.value, file.architecture)
            )
            return made, made
        if not (folder := self.words.tokenizer_folder):
            raise SmolvizError(f"{self.words.name} lacks {TOKENIZER}. {OTHER_TOKENIZER}")
        if (folder / TOKENIZER).is_file():
            return folder, folder
        config = self.config
        return self._converted(
            "tokenizer", lambda: {TOKENIZER: conversion.from_vocab_and_merges(folder, config)}
        ), folder

    def tokenizer_maker(self) -> Callable[[], Tokenizer]:
        """It writes nothing, so it can run beside the graph's build."""
        (file, settings), config = self._tokenizer_folders, self.config
        return lambda: Tokenizer(file / TOKENIZER, config, settings)

    def checkpoint(self) -> Checkpoint:
        from smolviz.model.files.checkpoint import Checkpoint, read_safetensors

        if self.weights.is_gguf:
            checkpoint = self._gguf(self.weights).checkpoint(self.config)
        else:
            checkpoint = Checkpoint(read_safetensors(self.weights.weights))
        if self._adapter:
            self._adapter.merge_into(checkpoint)
        return checkpoint

    @cached_property
    def _adapter(self) -> Adapter | None:
        if not self.adapter:
            return None
        from smolviz.model.weights.lora import Adapter

        return Adapter(self.adapter.folder / ADAPTER_WEIGHTS, read_adapter(self.adapter.folder))

    @cached_property
    def _opened(self) -> dict[Path, GgufFile]:
        return {}

    def _gguf(self, source: Source) -> GgufFile:
        from smolviz.model.weights.gguf_file import GgufFile

        return self._opened.setdefault(source.weights[0], GgufFile(source.weights[0]))

    def _converted(self, part: str, make: Callable[[], dict[str, Config]]) -> Path:
        """A folder of these files, which are made once for each revision."""
        folder = converted_folder(self.name) / part
        mark = folder / f"{_RECIPE} {slug(self.revision.id)}"
        if not mark.exists():
            self.report(Progress("Reading the model's header"))
            files = make()
            with writing_cache(self.name, self.report):
                shutil.rmtree(folder, ignore_errors=True)
                label_folder(folder.parent, self.name)
                folder.mkdir()
                for name, content in files.items():
                    with atomic_write(folder / name) as file:
                        file.write(json.dumps(content).encode())
                mark.touch()
        return folder


def _genai_config(folder: Path) -> Config:
    model: Config = read_config(folder / "genai_config.json").get("model", {})
    renamed = {
        "max_position_embeddings": model.get("context_length"),
        "model_type": model.get("type"),
    }
    return {**model, **model.get("decoder", {}), **renamed}
