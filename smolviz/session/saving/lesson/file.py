"""A lesson's TOML file. docs/formats.md describes it."""

import dataclasses
import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from smolviz.analysis.transcript import ModelRecord
from smolviz.errors import SmolvizError
from smolviz.files import check_version, read_bytes
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.text.conversation import Conversation, Message
from smolviz.sampling.prediction import TokenId
from smolviz.sampling.settings import Settings
from smolviz.session.history.tree import PromptNode
from smolviz.session.saving.lesson.question import Question, Short, Words
from smolviz.session.view import View
from smolviz.text import MOST_CHARACTERS, decode
from smolviz.training.options import LAYERS, LEARNING_RATE, STEPS, TRAINING_SEED, Recipe
from smolviz.training.texts import BUILT_IN, check_text

FORMAT = "smolviz-lesson"
VERSION = 2
MOST_BYTES = 5_000_000
_USUAL_CLICKS = 3

Start = Literal["runs", "walk", "words", "removal", "swap"]  # buttons that a page presses
_MARKS = re.compile(r"[\\*_`]|^(?=[-+] |#|~~~)|(?<=^\d)(?=[.)] )", re.MULTILINE)


class PageTraining(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a page has in the Train tab."""

    name: Short
    text: str = ""  # unless the name is a built-in text's
    recipe: Recipe = field(default_factory=Recipe)
    steps: Annotated[int, Meta(ge=1, le=20_000)] = STEPS.default
    started: bool = True

    def __post_init__(self) -> None:
        if not (self.text or self.name in BUILT_IN):
            raise ValueError(f"With no text, a training's name is one of: {', '.join(BUILT_IN)}")
        try:
            for option in (LAYERS, LEARNING_RATE, TRAINING_SEED):
                option.parse(getattr(self.recipe, option.key))
            if self.text:
                check_text(self.text)
        except SmolvizError as error:
            raise ValueError(str(error)) from error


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
    question: Question | None = None
    point: Short = ""  # the name of a control
    clicks: Annotated[int, Meta(ge=0, le=1000)] | None = None
    start: tuple[Start, ...] = ()
    training: PageTraining | None = None

    @property
    def clicker_steps(self) -> int:
        return _USUAL_CLICKS * (self.view.tab == "next") if self.clicks is None else self.clicks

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
    text, _, caveat = decode(read_source(path), path.name)
    return dataclasses.replace(parse_lesson(text, path.name), caveat=caveat)


def read_source(path: Path) -> bytes:
    return read_bytes(path, MOST_BYTES, f"a lesson can have at most {MOST_BYTES:,}")


def _from_plain(page: Page) -> Page:
    """Version 1 had no Markdown, so its marks mean themselves."""
    text, task = (_MARKS.sub(r"\\\g<0>", each) for each in (page.text, page.task))
    return msgspec.structs.replace(page, text=text, task=task)


def parse_lesson(text: str, name: str) -> Lesson:
    try:
        content = tomllib.loads(text)
        check_version(name, content.get("format"), FORMAT, content.get("version"), VERSION)
        file = msgspec.convert(content, _File)
        return Lesson(
            file.title, list(map(_from_plain, file.page)) if file.version == 1 else file.page, text
        )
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
