"""The session, and the features that stand around it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from smolviz.errors import SmolvizError
from smolviz.model.catalog import DEFAULT_MODEL
from smolviz.model.source import canonical
from smolviz.session.ahead import Ahead
from smolviz.session.background import Background
from smolviz.session.compare import Compare
from smolviz.session.course import Course
from smolviz.session.documents import Documents
from smolviz.session.events import Mailbox
from smolviz.session.inside import Inside
from smolviz.session.player import Player
from smolviz.session.runs import Runs
from smolviz.session.session import Notice, Session

SESSION_SUFFIX = ".smolviz"
LESSON_SUFFIX = ".toml"

Argument = TypeVar("Argument")


class Workbench:
    def __init__(self) -> None:
        sys.setswitchinterval(0.0005)  # The longest that the window waits for Python's lock.
        self.mailbox = Mailbox()
        self.disk = Background(self.mailbox)
        self.session = session = Session(self.mailbox)
        self.player = Player(session)
        self.ahead = Ahead(session, self.player)
        self.documents = Documents(session, self.disk)
        self.runs = Runs(session)
        self.inside = Inside(session)
        self.compare = Compare(session)
        self.course = Course(session, self.player, self.disk)

    @property
    def busy(self) -> bool:
        session = self.session
        parts = session.worker.busy, session.models.loading, self.disk.busy, self.player.playing
        return any(parts) or self.ahead.busy or self.compare.busy

    def start(self, file: Path | None = None, prompt: str | None = None, model: str = "") -> None:
        """Take up the last work, or the file given, and begin loading the model."""
        name = canonical(model) if model else ""
        if name:
            self.session.switch_model(name)
        is_session = file is not None and file.suffix.lower() == SESSION_SUFFIX
        if not (file and is_session and self._attempt(self.documents.open_now, file)):
            self.documents.resume(name or DEFAULT_MODEL)
        if prompt is not None:
            self._attempt(self.session.set_prompt, prompt)
        if file and not is_session:
            self.open(file)

    def _attempt(self, action: Callable[[Argument], None], argument: Argument) -> bool:
        """Someone who double-clicked a file has no terminal, so the window tells them."""
        try:
            action(argument)
        except SmolvizError as error:
            self.session.notify(Notice(str(error), is_problem=True))
            return False
        return True

    def open(self, path: Path) -> None:
        """A session, a lesson, or else a prompt."""
        if path.suffix.lower() == SESSION_SUFFIX:
            self.documents.open(path)
        elif path.suffix.lower() == LESSON_SUFFIX:
            self.course.open(path)
        else:
            self.documents.open_prompt(path)

    def close(self) -> None:
        self.player.pause()
        for slot in (self.session.models, self.compare.slot):
            slot.abandon()
            slot.unload()
        self.documents.close()
        self.session.worker.close(patience=2)
        self.disk.close()
