"""Writing a lesson. Every change goes to its file by itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.session.events import Change
from smolviz.session.features.lessons.capture import Scenery
from smolviz.session.saving.documents import Documents
from smolviz.session.saving.lesson.draft import Draft, append_page
from smolviz.session.saving.lesson.file import Page, read_source
from smolviz.session.threads.disk import DiskThread
from smolviz.session.threads.mailbox import Timer
from smolviz.text import decode

_SUBJECT = "lesson file"
_AFTER_TYPING = 0.5
_NEW = Page("New page")


class Author:
    """The lesson that is being edited, and the page of it."""

    def __init__(self, scenery: Scenery, documents: Documents, disk: DiskThread) -> None:
        self.draft: Draft | None = None
        self.path = Path()
        self.index = 0
        self.failure = ""  # why the last changes are not in the file
        self._scenery = scenery
        self._session = scenery.session
        self._documents = documents
        self._disk = disk
        self._on_disk: dict[Path, bytes] = {}  # as this window last saw it
        self._timer = Timer(self._session.mailbox, self._write)

    @property
    def busy(self) -> bool:
        return self._timer.running

    @property
    def page(self) -> Page:
        return self.draft.pages[self.index][0] if self.draft else _NEW

    def append_current(self, path: Path) -> None:
        def report(number: int) -> None:
            self._session.notices.show(
                "page", f"Added page {number} to {path.name}", "confirmation"
            )

        if self.draft and path == self.path:
            self.index = len(self.draft.pages) - 1
            self.add_page()
        else:
            self._disk.run("page", partial(append_page, path, self._scenery.capture(_NEW)), report)

    def open(self, path: Path) -> None:
        """A new file starts with the window as its first page."""
        if self.finish():
            return
        first = self._scenery.capture(_NEW)

        def read() -> Draft:
            if not path.exists():
                self._on_disk[path] = (new := Draft.new(path, first)).write(path)
                return new
            self._on_disk[path] = data = read_source(path)
            return Draft.of(decode(data, path.name).text, path.name).upgraded()

        def show(draft: Draft) -> None:
            self.draft, self.path, self.index, self.failure = draft, path, 0, ""
            self._session.emit(Change.DRAFT)

        self._disk.run(_SUBJECT, read, show)

    def finish(self) -> list[str]:
        """Write now, and say what could not be."""
        if self._timer.running or self.failure:
            self._write()
        self._disk.drain()
        return [f"The lesson's last changes are not saved. {self.failure}"] * bool(self.failure)

    def close(self) -> None:
        self._timer.stop()
        self.draft, self.failure = None, ""
        self._session.emit(Change.DRAFT)

    def save_as(self, path: Path) -> None:
        self.path = path
        self._on_disk.pop(path, None)
        self._write()

    def try_page(self) -> None:
        if not self.finish():
            self._documents.open_lesson(self.path, self.index)

    def turn_to(self, index: int) -> None:
        self.index = index
        self._session.emit(Change.DRAFT)

    def rename(self, title: str) -> None:
        self._change(lambda draft: draft.with_title(title))

    def edit(self, **values: Any) -> None:
        self._change(lambda draft: draft.with_page(self.index, replace(self.page, **values)))

    def capture(self) -> None:
        self._change(lambda draft: draft.with_page(self.index, self._scenery.capture(self.page)))

    def add_page(self) -> None:
        page = self._scenery.capture(_NEW)
        self._change(lambda draft: draft.with_new_page(self.index + 1, page), 1)

    def delete_page(self) -> None:
        self._change(lambda draft: draft.without_page(self.index), -bool(self.index))

    def move_page(self, by: int) -> None:
        self._change(lambda draft: draft.with_page_moved(self.index, self.index + by), by)

    def _change(self, change: Callable[[Draft], Draft], by: int = 0) -> None:
        if self.draft:
            self.draft = change(self.draft)
            self._timer.start(_AFTER_TYPING)
            self.turn_to(self.index + by)

    def _write(self) -> None:
        self._timer.stop()
        draft, path = self.draft, self.path

        def write() -> str:
            try:
                if (
                    path in self._on_disk
                    and path.exists()
                    and read_source(path) != self._on_disk[path]
                ):
                    raise SmolvizError(
                        f"{path.name} was changed by another window or program, so it was left "
                        "alone."
                    )
                if draft:
                    self._on_disk[path] = draft.write(path)
            except SmolvizError as error:
                return str(error)
            return ""

        def note(failure: str) -> None:
            self.failure = failure
            self._session.emit(Change.DRAFT)

        self._disk.run(_SUBJECT, write, note)
