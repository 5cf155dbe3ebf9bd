"""Finding the document to open: a file, the last work, or a lesson as it was left."""

from contextlib import suppress
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.session.notices import Notices
from smolviz.session.saving import earlier_work
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.document import Document, InUse
from smolviz.session.saving.journal import Journal, autosave_folder, journals
from smolviz.session.saving.lesson.file import Lesson, read_lesson
from smolviz.session.view import View


def find_file(path: Path, view: View) -> Document:
    document = Document.open(path, view)
    document.has_other_version = earlier_work.has_changes_to(path.absolute())
    return document


def last_work(view: View, notices: Notices) -> Document | None:
    """The newest work that no other window has."""
    for journal in journals():
        if (summary := journal.summary()) and summary.lesson_digest:
            continue
        try:
            document = Document.recover(journal, view)
        except InUse:
            continue
        except SmolvizError as error:
            notices.show("open", f"Your last work could not be brought back. {error}")
            return None
        if not document.contents.lesson:
            return document
        journal.release()  # A crash cut its summary off.
    return None


def lesson_beside(own: Document, view: View, notices: Notices) -> Document | None:
    """The lesson for which this work was set aside."""
    path = autosave_folder() / Path(own.lesson_autosave).name
    try:
        return Document.recover(Journal(path), view) if path.is_file() else None
    except InUse:
        return None
    except SmolvizError as error:
        notices.show("open", f"Your lesson could not be brought back. {error}")
        return None


def find_lesson(path: Path, showing: Lesson | None) -> Document | None:
    """None, if it is the one that is showing."""
    lesson = read_lesson(path)
    if lesson == showing:
        return None
    for journal in earlier_work.for_lesson(lesson.digest):
        with suppress(SmolvizError):  # If it is damaged, Earlier work says so.
            return Document.recover(journal, View())
    document = Document.new(Contents.of_lesson(lesson))
    document.caveat = lesson.caveat
    return document
