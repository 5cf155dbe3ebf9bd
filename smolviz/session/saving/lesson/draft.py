"""Changing a lesson's file a page at a time. What is not changed stays as it was written."""

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.session.saving.lesson.file import (
    FORMAT,
    MOST_BYTES,
    VERSION,
    Page,
    parse_lesson,
    read_source,
)
from smolviz.text import decode, whole_characters

# A page begins with the comments just above its header.
_PAGE_START = re.compile(r"^(?:[ \t]*#.*\n)*[ \t]*\[\[\s*page\s*\]\]", re.MULTILINE)
_BLANK = msgspec.to_builtins(Page(""))


def _content(page: Page) -> dict[str, Any]:
    """Without what is as it would be anyway."""

    def trimmed(values: dict[str, Any], usual: Any) -> dict[str, Any]:
        return {
            key: trimmed(value, usual.get(key) or {}) if isinstance(value, dict) else value
            for key, value in values.items()
            if value != usual.get(key) and value is not None
        }

    return {"title": page.title} | trimmed(msgspec.to_builtins(page), _BLANK)


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = tomlkit.value(_written(value))


def _written(value: Any) -> str:
    """On one line, so that it can stand anywhere in its page."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_written(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    # JSON's escapes are also TOML 1.0's, which tomlkit's own are not.
    return msgspec.json.encode(value).decode().replace("\x7f", r"\u007f")


def _new_page(page: Page) -> str:
    return "[[page]]\n" + "".join(
        f"{key} = {_written(value)}\n" for key, value in _content(page).items()
    )


def _new_head(path: Path) -> str:
    title = _written(whole_characters(path.stem)[:200])
    return f'format = "{FORMAT}"\nversion = {VERSION}\ntitle = {title}\n'


def _write(path: Path, data: bytes) -> None:
    if len(data) > MOST_BYTES:
        raise SmolvizError(f"{path.name} is full: a lesson can have at most {MOST_BYTES:,} bytes.")
    with atomic_write(path) as file:
        file.write(data)


@dataclass(frozen=True)
class Draft:
    """A lesson, with the lines of its file that each page came from."""

    title: str
    head: str
    pages: tuple[tuple[Page, str], ...]

    @classmethod
    def new(cls, path: Path, page: Page) -> Draft:
        return cls(whole_characters(path.stem)[:200], _new_head(path), ((page, _new_page(page)),))

    @classmethod
    def of(cls, source: str, name: str) -> Draft:
        lesson, starts = parse_lesson(source, name), [0]
        for found in _PAGE_START.finditer(source):
            with suppress(tomllib.TOMLDecodeError):  # Then it is inside a string.
                tomllib.loads(source[starts[-1] : found.start()])
                starts.append(found.start())
        head, *parts = (
            source[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)
        )
        if len(parts) != len(lesson.pages):
            raise SmolvizError(f"{name} can be edited here only if each page starts with [[page]].")
        return cls(lesson.title, head, tuple(zip(lesson.pages, parts, strict=True)))

    @property
    def source(self) -> str:
        return "\n".join(
            each.rstrip("\n") + "\n" for each in (self.head, *(lines for _, lines in self.pages))
        )

    def with_title(self, title: str) -> Draft:
        return replace(self._with_head(title=title), title=title)

    def _with_head(self, **values: object) -> Draft:
        _update(document := tomlkit.parse(self.head), {}, values)
        return replace(self, head=document.as_string())

    def with_page(self, index: int, page: Page) -> Draft:
        old, lines = self.pages[index]
        _update((document := tomlkit.parse(lines))["page"][0], _content(old), _content(page))
        return self._with(index, 1, (page, document.as_string()))

    def with_new_page(self, index: int, page: Page) -> Draft:
        return self._with(index, 0, (page, _new_page(page)))

    def without_page(self, index: int) -> Draft:
        return self._with(index, 1)

    def with_page_moved(self, index: int, to: int) -> Draft:
        return self.without_page(index)._with(to, 0, self.pages[index])

    def _with(self, index: int, count: int, *pages: tuple[Page, str]) -> Draft:
        return replace(self, pages=(*self.pages[:index], *pages, *self.pages[index + count :]))

    def upgraded(self) -> Draft:
        """Version 1 had plain text, which is read as the Markdown that shows it."""
        if tomllib.loads(self.head)["version"] == VERSION:
            return self
        draft = self._with_head(version=VERSION)
        for index, (page, lines) in enumerate(self.pages):
            written = tomllib.loads(lines)["page"][0]
            plain = msgspec.structs.replace(
                page, text=written.get("text", ""), task=written.get("task", "")
            )
            draft = draft._with(index, 1, (plain, lines)).with_page(index, page)
        return draft

    def write(self, path: Path) -> bytes:
        parse_lesson(source := self.source, path.name)
        _write(path, data := source.encode())
        return data


def append_page(path: Path, page: Page) -> int:
    """Add a page after the file's own bytes, which stay as they are. Returns its number."""
    before = read_source(path) if path.exists() else _new_head(path).encode()
    old, encoding, _ = decode(before, path.name)
    added = "\n" * (1 if old.endswith("\n") else 2) + _new_page(page)
    if not encoding.startswith("utf"):  # Escapes mean the same in every code page.
        added = re.sub(r"[^\0-\x7f]", lambda found: f"\\U{ord(found[0]):08X}", added)
    lesson = parse_lesson(old + added, path.name)
    if "\r\n".encode(encoding) in before:
        added = added.replace("\n", "\r\n")
    _write(path, before + added.encode(encoding))
    return len(lesson.pages)
