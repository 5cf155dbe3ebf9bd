"""A lesson's TOML file. docs/formats.md describes it."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, check_version, read_text
from smolviz.model.catalog import DEFAULT_MODEL
from smolviz.paths import RESOURCES
from smolviz.sampling.prediction import TokenId
from smolviz.sampling.settings import Settings
from smolviz.session.view import View
from smolviz.text import MOST_CHARACTERS

FORMAT = "smolviz-lesson"
VERSION = 1
BUILT_IN = RESOURCES / "lessons" / "next-token.toml"
_MOST_BYTES = 5_000_000

Words = Annotated[str, Meta(max_length=10_000)]


class Page(Struct, frozen=True, forbid_unknown_fields=True):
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


class Lesson(Struct, frozen=True, forbid_unknown_fields=True):
    format: str
    version: int
    title: Annotated[str, Meta(max_length=200)]
    pages: Annotated[list[Page], Meta(min_length=1)] = field(name="page")


def read_lesson(path: Path) -> Lesson:
    return _parse(_read(path), path.name)


def _read(path: Path) -> str:
    return read_text(path, _MOST_BYTES, f"a lesson can have at most {_MOST_BYTES:,}")


def _parse(text: str, name: str) -> Lesson:
    try:
        content = tomllib.loads(text)
        check_version(name, content.get("format"), FORMAT, content.get("version"), VERSION)
        return msgspec.convert(content, Lesson)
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
    """Add a page as text, which leaves the author's comments alone. Returns its number."""
    import tomli_w

    start = tomli_w.dumps({"format": FORMAT, "version": VERSION, "title": path.stem})
    before = _read(path).rstrip("\n") + "\n" if path.exists() else start
    content = {key: value for key, value in msgspec.to_builtins(page).items() if value is not None}
    # Written as a table, which then becomes one more element of the list of pages.
    added = tomli_w.dumps({"page": content}).replace("[page]", "[[page]]", 1)
    lesson = _parse(text := f"{before}\n{added}", path.name)
    with atomic_write(path) as file:
        file.write(text.encode())
    return len(lesson.pages)
