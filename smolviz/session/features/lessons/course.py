"""The built-in course."""

from functools import cache

from smolviz.paths import RESOURCES
from smolviz.session.saving.lesson.file import Lesson, read_lesson

CHAPTERS = sorted((RESOURCES / "lessons").glob("*.toml"))


@cache
def chapters() -> list[Lesson]:
    return list(map(read_lesson, CHAPTERS))


@cache
def _numbers() -> dict[str, int]:
    return {path.read_text("utf-8"): number for number, path in enumerate(CHAPTERS)}


def chapter_of(lesson: Lesson | None) -> int | None:
    return _numbers().get(lesson.source) if lesson else None
