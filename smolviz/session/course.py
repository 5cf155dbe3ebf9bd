"""Following a lesson. Each page gets scratch work of its own, and the user's is set aside."""

import itertools
from functools import partial
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.sampling.settings import Settings
from smolviz.session.background import Background
from smolviz.session.events import Change
from smolviz.session.lesson_file import Lesson, Page, append_page, read_lesson
from smolviz.session.player import Player
from smolviz.session.session import Notice, Session
from smolviz.session.tree import ModelRecord, Prompt
from smolviz.session.view import View
from smolviz.session.work import Work


class _SetAside(NamedTuple):
    work: Work
    settings: Settings
    view: View


class Course:
    def __init__(self, session: Session, player: Player, disk: Background) -> None:
        self.lesson: Lesson | None = None
        self.index = 0
        self._session = session
        self._player = player
        self._disk = disk
        self._own: _SetAside | None = None
        self._scratch: Work | None = None
        self._unplayed: Page | None = None
        self._unselected: Page | None = None
        session.listen(Change.TEXT, self._keep_up)

    @property
    def page(self) -> Page | None:
        return self.lesson.pages[self.index] if self.lesson else None

    def open(self, path: Path) -> None:
        self._disk.run(partial(read_lesson, path), self.start)

    def start(self, lesson: Lesson) -> None:
        session = self._session
        self._own = self._own or _SetAside(session.work, session.settings, session.view)
        self.lesson = lesson
        self.turn_to(0)

    def turn_to(self, index: int) -> None:
        if not self.lesson or not 0 <= index < len(self.lesson.pages):
            return
        session, page = self._session, self.lesson.pages[index]
        self.index, self._unplayed, self._unselected = index, None, None
        self._scratch = Work(Prompt(ModelRecord(page.model), page.prompt, page.chat))
        session.use_work(self._scratch)
        session.use_settings(page.settings)
        session.use_view(page.view)
        session.tell(Change.LESSON | Change.FILE)
        self._unplayed = page
        self._keep_up()

    def go_on(self) -> None:
        if self.lesson and self.index + 1 < len(self.lesson.pages):
            self.turn_to(self.index + 1)
        else:
            self.leave()

    def leave(self) -> None:
        if own := self._own:
            self._forget()
            self._session.use_settings(own.settings)
            self._session.use_work(own.work)
            self._session.use_view(own.view)
            self._session.tell(Change.FILE)

    def _forget(self) -> None:
        self.lesson = self._own = self._scratch = self._unplayed = self._unselected = None
        self._session.tell(Change.LESSON)

    def _keep_up(self) -> None:
        """A page's tokens and pins wait for its model, and its selection for its tokens."""
        session = self._session
        if self._scratch and session.work is not self._scratch:
            self._forget()  # The user opened other work.
        elif (page := self._unplayed) and (predictor := session.predictor):
            self._unplayed = None
            tokenizer = predictor.model.tokenizer
            found = map(tokenizer.token_for, page.pin)
            session.pin(token for token in found if token is not None)
            if page.force and max(page.force) >= tokenizer.size:
                raise SmolvizError(
                    f"Page {self.index + 1} forces token {max(page.force)}, and the ids of "
                    f"{predictor.model.title} end at {tokenizer.size - 1}."
                )
            for token in (*page.force, *[None] * page.steps):
                self._player.press(token)
            self._unselected = page
        if (page := self._unselected) and not self._player.waiting:
            self._unselected = None
            if page.select is not None and page.select < len(session.work.context):
                session.select(page.select)

    def append_current(self, path: Path) -> None:
        session, work = self._session, self._session.work
        picks = work.transcript().picks
        # The last picks can be drawn again from the page's settings. Any before them are forced.
        alike = itertools.takewhile(
            lambda pick: not pick.forced and pick.settings == session.settings, reversed(picks)
        )
        steps = len(list(alike))
        page = Page(
            "New page",
            "Write what this page shows.",
            "Write one thing to try.",
            work.prompt.model.name,
            work.prompt.text,
            work.prompt.chat,
            tuple(pick.token for pick in picks[: len(picks) - steps]),
            steps,
            session.selected,
            tuple(session.vocabulary.text([token]) for token in session.pinned),
            session.settings,
            session.view,
        )
        self._disk.run(
            partial(append_page, path, page),
            lambda number: session.notify(Notice(f"Added page {number} to {path.name}")),
        )
