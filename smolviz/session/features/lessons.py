"""Following a lesson. Each page has a workspace of its own, and the user's is set aside."""

import itertools
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from smolviz.session.events import Change
from smolviz.session.features.player import Player
from smolviz.session.history.workspace import Workspace
from smolviz.session.notices import CURRENT_TEXT
from smolviz.session.saving.documents import Documents
from smolviz.session.saving.lesson_file import Lesson, Page, append_page
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread


class LessonRunner:
    """Turns a lesson's pages, and sets each up when it is first opened."""

    def __init__(
        self, session: Session, player: Player, documents: Documents, disk: DiskThread
    ) -> None:
        self._session = session
        self._player = player
        self._documents = documents
        self._disk = disk
        self._drawing: Workspace | None = None  # whose opening tokens have been asked for
        session.listen(Change.TEXT, self._set_up)

    @property
    def lesson(self) -> Lesson | None:
        return self._documents.current.contents.lesson

    @property
    def index(self) -> int:
        return self._documents.current.contents.page

    @property
    def page(self) -> Page | None:
        return self.lesson.pages[self.index] if self.lesson else None

    def turn_to(self, index: int) -> None:
        if self.lesson and 0 <= index < len(self.lesson.pages):
            self._documents.turn_to(index)

    def go_on(self) -> None:
        if self.lesson and self.index + 1 < len(self.lesson.pages):
            self.turn_to(self.index + 1)
        else:
            self._documents.leave_lesson(back_to_start=True)

    def restart_page(self) -> None:
        """Put the page as the lesson has it. Steps and runs made on it stay."""
        if page := self.page:
            session = self._session
            session.use_settings(page.settings)
            session.use_view(page.view)
            session.workspace.needs_setup, self._drawing = True, None
            session.workspace.pins.clear()
            session.go_to(page.opening())

    def _set_up(self) -> None:
        """A page's tokens and pins wait for its model, and its selection for its tokens."""
        session, workspace, page = self._session, self._session.workspace, self.page
        if self._drawing is not workspace:
            self._drawing = None
        if not (page and workspace.needs_setup and session.predictor):
            return
        if not self._drawing:
            if session.history.steps:  # It was left half drawn. Moving leads back here.
                session.go_to(session.history.prompt)
                return
            self._drawing, model = workspace, session.predictor.model
            found = map(model.tokenizer.token_for, page.pin)
            session.pin([*session.pinned, *(token for token in found if token is not None)])
            if page.force and max(page.force) >= model.tokenizer.size:
                session.notices.show(
                    CURRENT_TEXT,
                    f"Page {self.index + 1} forces token {max(page.force)}, and the ids of "
                    f"{model.title} end at {model.tokenizer.size - 1}.",
                )
            else:
                self._player.press(*page.force, *[None] * page.steps)
        if workspace.needs_setup and not self._player.waiting:
            workspace.needs_setup = False
            if page.select is not None and page.select < len(session.history.context):
                session.select(page.select)

    def append_current(self, path: Path) -> None:
        session, history = self._session, self._session.history
        picks = history.transcript().picks
        # The last picks can be drawn again from the page's settings. Any before them are forced.
        alike = itertools.takewhile(
            lambda pick: not pick.forced and pick.settings == session.settings, reversed(picks)
        )
        steps = len(list(alike))
        page = Page(
            "New page",
            "Write what this page shows.",
            "Write one thing to try.",
            history.prompt.model.name,
            history.prompt.text,
            history.prompt.chat,
            tuple(pick.token for pick in picks[: len(picks) - steps]),
            steps,
            session.selected,
            tuple(session.vocabulary.text([token]) for token in session.pinned),
            session.settings,
            replace(session.view, experiment=0),
            history.prompt.conversation.earlier,
            history.prompt.conversation.prefill,
        )

        def report(number: int) -> None:
            session.notices.show("page", f"Added page {number} to {path.name}", "confirmation")

        self._disk.run("page", partial(append_page, path, page), report)
