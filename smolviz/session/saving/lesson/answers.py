"""The answers in students' files, as one table. It needs no model."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from smolviz.analysis.table import Table
from smolviz.errors import SmolvizError
from smolviz.session.history.workspace import Response
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.format.reader import read


class Marked(NamedTuple):
    """One student's answer to one question."""

    student: str
    page: int
    title: str
    question: str
    answer: str  # as it was before the student saw the right one
    expected: str
    correct: int | None
    later_answer: str | None  # if it was changed after that
    lesson: str

    @property
    def is_attempted(self) -> bool:
        return bool(self.answer or self.later_answer)


def marked(contents: Contents) -> Iterator[Marked]:
    if not (lesson := contents.lesson):
        return
    for index, page in enumerate(lesson.pages):
        if question := page.question:
            given, first, live = (
                contents.workspaces[index].response if index in contents.workspaces else Response()
            )
            answer, later = (given, None) if first in (None, given) else (first or "", given)
            is_right = question.is_right(answer, live) if answer else None
            correct = None if is_right is None else int(is_right)
            asked = contents.student, index + 1, page.title, question.text
            yield Marked(*asked, answer, question.expected(live), correct, later, lesson.title)


def marks_table(paths: Sequence[Path], warn: Callable[[str], object]) -> Table:
    rows, versions = [], dict[str, tuple[str, Path]]()
    for path in paths:
        contents, caveat, *_ = read(path)
        if not contents.lesson or not (own := [(path.name, *each) for each in marked(contents)]):
            raise SmolvizError(
                f"{path.name} holds no work on a lesson with questions. Leave it out."
            )
        rows += own
        digest, other = versions.setdefault(contents.lesson.title, (contents.lesson.digest, path))
        if digest != contents.lesson.digest:
            warn(f"{path.name} and {other.name} hold different versions of their lesson.")
        if caveat:
            warn(caveat)
    return Table(("file", *Marked._fields), lambda: rows)
