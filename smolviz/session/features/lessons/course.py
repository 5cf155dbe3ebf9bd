"""The built-in course."""

from functools import cache

from smolviz.paths import RESOURCES
from smolviz.session.saving.lesson.file import Lesson, read_lesson

CHAPTERS = sorted((RESOURCES / "lessons").glob("*.toml"))


@cache
def chapters() -> list[Lesson]:
    return list(map(read_lesson, CHAPTERS))


def chapter_of(lesson: Lesson | None) -> int | None:
    return chapters().index(lesson) if lesson and lesson in chapters() else None
