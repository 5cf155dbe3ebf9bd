"""The autosaves that no window has open. For the disk's thread."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.session.saving.document import Document, digest_of, file_of
from smolviz.session.saving.format import reader, schema
from smolviz.session.saving.journal import Journal, autosave_folder, journals


class Entry(NamedTuple):
    """One autosave, as Earlier work lists it."""

    path: Path
    summary: schema.Summary
    size: int  # in bytes
    changed: float
    problem: str = ""  # why it cannot be opened


def entries() -> list[Entry]:
    """All work that is in no file, newest first."""
    found = []
    for journal in journals():
        with suppress(OSError), journal.borrowed() as is_free:
            if is_free and (entry := _entry(journal)):
                found.append(entry)
    return found


def delete(paths: Iterable[Path]) -> None:
    for journal in map(Journal, paths):
        try:
            with journal.borrowed() as is_free:
                if not is_free:
                    raise SmolvizError("That work is now open in another window, so it stays.")
                journal.delete()
        except OSError as error:
            raise SmolvizError(f"Cannot delete {journal.path}: {error.strerror}.") from error


def tidy() -> None:
    """Make older releases' autosaves private, and drop the copies that killed windows left."""
    with suppress(OSError):
        autosave_folder().chmod(0o700)
    for journal in journals():
        with suppress(OSError, SmolvizError):
            journal.path.chmod(0o600)
            summary = journal.summary()
            if summary and summary.file and not summary.unsaved and not journal.bookmark():
                with journal.borrowed() as is_free:
                    if is_free and journal.summary() == summary and _is_in_its_file(summary):
                        journal.delete()


def for_lesson(digest: str) -> list[Journal]:
    return [
        journal
        for journal in journals()
        if (summary := journal.summary()) and summary.lesson_digest == digest and not summary.file
    ]


def has_changes_to(path: Path) -> bool:
    for journal in journals():
        if (summary := journal.summary()) and summary.unsaved and summary.file == path.as_uri():
            with suppress(OSError), journal.borrowed() as is_free:
                if is_free:
                    return True
    return False


def _entry(journal: Journal) -> Entry | None:
    status, summary, problem = journal.path.stat(), journal.summary(), ""
    if summary is None:
        try:
            document = Document(reader.read(journal.path).contents)
            summary = document.summarise(document.snapshot(), unsaved=True)
        except SmolvizError as error:
            summary, problem = schema.Summary(""), str(error)
    elif not summary.unsaved and (
        not summary.file or journal.bookmark() or _is_in_its_file(summary)
    ):
        return None
    return Entry(journal.path, summary, status.st_size, status.st_mtime, problem)


def _is_in_its_file(summary: schema.Summary) -> bool:
    path = file_of(summary)
    return path is not None and digest_of(path) == summary.file_digest
