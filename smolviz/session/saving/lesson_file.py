"""A lesson's TOML file. docs/formats.md describes it."""

import dataclasses
import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from smolviz.analysis.transcript import ModelRecord
from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, check_version, read_bytes
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.text.conversation import Conversation, Message
from smolviz.paths import RESOURCES
from smolviz.sampling.prediction import TokenId
from smolviz.sampling.settings import Settings
from smolviz.session.history.tree import PromptNode
from smolviz.session.view import View
from smolviz.text import MOST_CHARACTERS, decode, whole_characters

FORMAT = "smolviz-lesson"
VERSION = 1
BUILT_IN = RESOURCES / "lessons" / "next-token.toml"
_MOST_BYTES = 5_000_000

Words = Annotated[str, Meta(max_length=10_000)]


class Page(Struct, frozen=True, forbid_unknown_fields=True):
    """A page's words, and the state that it opens on."""

    title: Annotated[str, Meta(max_length=200)]
    text: Words = ""
    task: Words = ""
    model: Annotated[str, Meta(min_length=1, max_length=4096)] = DEFAULT_MODEL
    prompt: Annotated[str, Meta(max_length=MOST_CHARACTERS)] = ""
    chat: bool = False
    force: tuple[TokenId, ...] = ()
    steps: Annotated[int, Meta(ge=0, le=100_000)] = 0
    select: Annotated[int, Meta(ge=0)] | None = None
    pin: tuple[Annotated[str, Meta(max_length=200)], ...] = ()
    settings: Settings = field(default_factory=Settings)
    view: View = field(default_factory=View)
    messages: tuple[Message, ...] = ()  # before the prompt
    prefill: Words = ""

    def opening(self) -> PromptNode:
        around = Conversation(self.messages, self.prefill)
        return PromptNode(ModelRecord(self.model), self.prompt, self.chat, conversation=around)


class _File(Struct, frozen=True, forbid_unknown_fields=True):
    format: str
    version: int
    title: Annotated[str, Meta(max_length=200)]
    page: Annotated[list[Page], Meta(min_length=1)]


@dataclass(frozen=True)
class Lesson:
    """A lesson's pages, and the text that they were read from."""

    title: str
    pages: list[Page]
    source: str  # A session carries it, so that work on a lesson opens without the lesson's file.
    caveat: str = dataclasses.field(default="", compare=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()


def read_lesson(path: Path) -> Lesson:
    text, _, caveat = decode(_read(path), path.name)
    return dataclasses.replace(parse_lesson(text, path.name), caveat=caveat)


def _read(path: Path) -> bytes:
    return read_bytes(path, _MOST_BYTES, f"a lesson can have at most {_MOST_BYTES:,}")


def parse_lesson(text: str, name: str) -> Lesson:
    try:
        content = tomllib.loads(text)
        check_version(name, content.get("format"), FORMAT, content.get("version"), VERSION)
        file = msgspec.convert(content, _File)
        return Lesson(file.title, file.page, text)
    except msgspec.ValidationError as error:
        # People count pages from 1.
        problem = re.sub(
            r" - at `\$\.page\[(\d+)\]\.?(.*)`",
            lambda at: f" (page {int(at[1]) + 1}{', ' * bool(at[2])}{at[2]})",
            str(error),
        )
        raise SmolvizError(f"There is a mistake in {name}: {problem}") from error
    except (ValueError, RecursionError) as error:
        raise SmolvizError(f"There is a mistake in {name}: {error}") from error


def append_page(path: Path, page: Page) -> int:
    """Add a page after the file's own bytes, which stay as they are. Returns its number."""
    import tomli_w

    start = {"format": FORMAT, "version": VERSION, "title": whole_characters(path.stem)[:200]}
    before = _read(path) if path.exists() else tomli_w.dumps(start).encode()
    old, encoding, _ = decode(before, path.name)
    content = {key: value for key, value in msgspec.to_builtins(page).items() if value is not None}
    # Written as a table, which then becomes one more element of the list of pages.
    added = tomli_w.dumps({"page": content}).replace("[page]", "[[page]]", 1)
    added = "\n" * (1 if old.endswith("\n") else 2) + added
    if not encoding.startswith("utf"):  # Escapes mean the same in every code page.
        added = re.sub(r"[^\0-\x7f]", lambda found: f"\\U{ord(found[0]):08X}", added)
    if "\r\n".encode(encoding) in before:
        added = added.replace("\n", "\r\n")
    lesson = parse_lesson(old + added, path.name)
    after = before + added.encode(encoding)
    if len(after) > _MOST_BYTES:
        raise SmolvizError(f"{path.name} is full: a lesson can have at most {_MOST_BYTES:,} bytes.")
    with atomic_write(path) as file:
        file.write(after)
    return len(lesson.pages)
