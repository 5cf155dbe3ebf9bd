"""The work that the window has open: the user's own and, in front of it, perhaps a lesson."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from smolviz.analysis.transcript import ModelRecord
from smolviz.model.text.conversation import looks_like_messages, parse_messages
from smolviz.sampling.settings import Settings
from smolviz.session.events import Callback, Change
from smolviz.session.examples import FIRST_PROMPT
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.tree import PromptNode
from smolviz.session.history.workspace import Workspace
from smolviz.session.notices import CURRENT_PROMPT
from smolviz.session.saving import earlier_work
from smolviz.session.saving.autosaver import Autosaver
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.document import Document
from smolviz.session.saving.finding import find_file, find_lesson, last_work, lesson_beside
from smolviz.session.saving.journal import Journal
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread
from smolviz.session.view import View
from smolviz.text import Decoded, read_prompt

OTHER_VERSION = "other version"  # a notice's subject


class Documents:
    """Opens, saves and closes documents, asking first if work would be lost."""

    def __init__(self, session: Session, disk: DiskThread) -> None:
        # Gets the reason why work would be lost, and what to call to go on regardless.
        self.ask: Callable[[str, Callback], object] = lambda _reason, _go_on: None
        self._session = session
        self._notices = session.notices
        self._disk = disk
        self._own = Document.new(Contents({0: session.workspace}))
        self._lesson: Document | None = None
        self._autosaver = Autosaver(session, disk, lambda: self._open)

    @property
    def current(self) -> Document:
        return self._lesson or self._own

    @property
    def path(self) -> Path | None:
        """The file that Save writes to."""
        return self.current.path

    @property
    def stem(self) -> str:
        """A name to suggest for its file."""
        contents = self.current.contents
        words = f"{contents.lesson.title} {contents.student}" if contents.lesson else ""
        return (
            self.path.stem if self.path else "-".join(re.findall(r"\w+", words))[:80] or "session"
        )

    @property
    def _open(self) -> list[Document]:
        return [self._own, self._lesson] if self._lesson else [self._own]

    @property
    def _view(self) -> View:
        """For work that has none of its own."""
        return self._own.contents.workspace.view.for_new_work()

    # Starting and ending

    def start(self, model: str, file: Path | None, *, resume_lesson: bool) -> None:
        """Take up this file, or the newest work that no other window has, or else begin anew."""
        opened = None
        if file:
            with self._notices.attempt("open"):
                opened = find_file(file, self._view)
        if opened and not opened.contents.lesson:
            self._own, lesson = opened, None
        else:
            self._own = last_work(self._view, self._notices) or self._blank(model)
            lesson = opened
            if resume_lesson and not opened:
                lesson = lesson_beside(self._own, self._view, self._notices)
        self._show(self._own, lesson)
        self._disk.run("tidy", earlier_work.tidy)

    def _blank(self, model: str) -> Document:
        history = EditHistory(
            PromptNode(ModelRecord(model), FIRST_PROMPT, self._session.history.prompt.chat)
        )
        workspace = Workspace(history, Settings(seed=self._session.settings.seed), self._view)
        return Document.new(Contents({0: workspace}))

    def at_risk(self) -> list[str]:
        """Autosave now, and wait. Returns what has gone wrong, if closing would lose anything."""
        reasons: list[str] = []
        self._autosaver.write(self._open, reasons.append)
        return [*self._disk.drain(), *filter(None, reasons)]

    def close(self) -> None:
        for document in self._open:
            self._autosaver.close(document, resumable=True)

    # Changing what is open

    def new(self, model: str = "") -> None:
        self._notices.clear("open")
        name = model or self._session.history.prompt.model.name
        self._replace(self._blank(name))

    def open(self, path: Path) -> None:
        self._disk.run("open", partial(find_file, path, self._view), self._replace)

    def recover(self, path: Path) -> None:
        self._disk.run("open", partial(Document.recover, Journal(path), self._view), self._replace)

    def open_lesson(self, path: Path, page: int | None = None) -> None:
        """It opens as it was left, unless that work has a file, which may be somebody else's."""
        showing = None if self.path else self.current.contents.lesson

        def show(found: Document | None) -> None:
            if found:
                found.contents.turn_to(found.contents.page if page is None else page)
                self._replace(found)
            else:
                self.turn_to(page or 0)

        self._disk.run("open", partial(find_lesson, path, showing), show)

    def leave_lesson(self, *, back_to_start: bool = False) -> None:
        def leave() -> None:
            self._notices.clear("open")
            if back_to_start:
                self.current.contents.turn_to(0)
            self._show(self._own, None)

        if self._lesson:
            self._once_kept([self._lesson], leave)

    def turn_to(self, page: int) -> None:
        self.current.contents.turn_to(page)
        self._session.use_workspace(self.current.contents.workspace)
        self._session.emit(Change.LESSON)

    def sign(self, student: str) -> None:
        self.current.contents.student = student
        self._session.emit(Change.RESPONSE)

    def open_prompt(self, path: Path) -> None:
        def use(prompt: Decoded) -> None:
            with self._notices.attempt("open"):
                if path.suffix.lower() == ".json" and looks_like_messages(prompt.text):
                    self._session.set_conversation(*parse_messages(prompt.text, path.name))
                else:
                    self._session.set_prompt(prompt.text)
            self._notices.show(CURRENT_PROMPT, prompt.caveat, "caveat")

        self._disk.run("open", partial(read_prompt, path), use)

    def _replace(self, document: Document) -> None:
        # If the user says no, the document must not stay locked. Its next write locks it again.
        release = document.journal.release
        if document.contents.lesson:
            self._once_kept(self._open[1:], lambda: self._show(self._own, document), release)
        else:
            self._once_kept(self._open, lambda: self._show(document, None), release)

    def _once_kept(
        self, leaving: list[Document], go_on: Callback, on_asking: Callback = lambda: None
    ) -> None:
        def decide(reason: str) -> None:
            if reason:
                on_asking()
                self.ask(reason, go_on)
            else:
                go_on()

        self._autosaver.write(leaving, decide)

    def _show(self, own: Document, lesson: Document | None) -> None:
        for document in self._open:
            if document not in (own, lesson):
                self._autosaver.close(document, resumable=False)
        self._own, self._lesson = own, lesson
        own.lesson_autosave = lesson.journal.path.name if lesson else ""
        for subject in ("save", "saved", OTHER_VERSION):
            self._notices.clear(subject)
        self.turn_to(self.current.contents.page)
        self._session.emit(Change.FILE)
        self._autosaver.say_failure()
        for document in self._open:
            self._notices.show("open", document.caveat, "caveat")
            if document.has_other_version and document.path:
                text = f"File > Earlier work has unsaved changes to {document.path.name}."
                self._notices.show(OTHER_VERSION, text, "caveat")
            document.caveat, document.has_other_version = "", False
        if lesson:
            self._autosaver.write([own])

    # Saving

    def save(self, path: Path, *, replace: bool) -> None:
        """Without `replace`, refuse if something else has written the file since it was read."""
        document = self.current

        def finish(_: None) -> None:
            self._notices.replace("saved", f"Saved {path.name}", "confirmation")
            self._session.emit(Change.FILE)
            self._autosaver.start()

        save = partial(document.save, document.snapshot(), path.absolute(), overwrite=replace)
        self._disk.run("save", save, finish)
