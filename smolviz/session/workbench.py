"""The session, and the features that stand around it."""

import gc
import sys
from functools import partial
from pathlib import Path

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import canonical
from smolviz.session.events import Change
from smolviz.session.features.chat import Chat
from smolviz.session.features.compare.answers import Answers
from smolviz.session.features.compare.second import Compare
from smolviz.session.features.compare.whole_text import WholeText
from smolviz.session.features.exports import Exports
from smolviz.session.features.inside import Inside
from smolviz.session.features.lessons.author import Author
from smolviz.session.features.lessons.capture import Scenery
from smolviz.session.features.lessons.course import CHAPTERS
from smolviz.session.features.lessons.fetch import Fetcher
from smolviz.session.features.lessons.prose import to_html
from smolviz.session.features.lessons.runner import LessonRunner
from smolviz.session.features.lookahead import Lookahead
from smolviz.session.features.picks import Picks
from smolviz.session.features.player import SPEEDS, Player
from smolviz.session.features.runs import Runs
from smolviz.session.features.samplers import Samplers
from smolviz.session.features.scoring import Scoring
from smolviz.session.features.train.feature import Train
from smolviz.session.features.train.looks import Looks
from smolviz.session.features.walk import Walk
from smolviz.session.features.why.question import Why
from smolviz.session.features.why.switches import Switches
from smolviz.session.notices import CURRENT_PROMPT
from smolviz.session.preferences import PreferencesFile, write_preferences
from smolviz.session.saving.documents import Documents
from smolviz.session.saving.format.reader import AUTOSAVE_SUFFIX, SESSION_SUFFIX
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread
from smolviz.session.threads.mailbox import Mailbox

LESSON_SUFFIX = ".toml"


class Workbench:
    """Everything behind one window."""

    def __init__(self) -> None:
        sys.setswitchinterval(0.0005)  # The longest that the window waits for Python's lock.
        gc.set_threshold(5000)  # Opening a large session would pause for many full collections.
        self.mailbox = Mailbox()
        self.session = session = Session(self.mailbox)
        self.disk = DiskThread(self.mailbox, session.notices)
        self._preferences = PreferencesFile()
        self.preferences = self._preferences.values
        self.player = Player(session)
        self.lookahead = Lookahead(session, self.player)
        self.scoring = Scoring(session)
        self.documents = Documents(session, self.disk)
        self.exports = Exports(session, self.disk)
        self.picks = Picks(session, self.disk)
        self.runs = Runs(session)
        self.inside = Inside(session)
        self.chat = Chat(session, self.player)
        self.samplers = Samplers(session)
        self.walk = Walk(session, self.player)
        self.switches = Switches(session)
        self.why = Why(session)
        self.train = Train(session, self.disk)
        self.looks = Looks(session, self.train)
        self.compare = Compare(session)
        self.whole_text = WholeText(session, self.compare)
        self.answers = Answers(session, self.compare)
        scenery = Scenery(session, self.runs, self.why, self.walk, self.train)
        self.lessons = LessonRunner(session, self.player, self.documents, scenery)
        self.author = Author(scenery, self.documents, self.disk)
        self.fetcher = Fetcher(session)
        speed = SPEEDS[min(self.preferences.speed_index, len(SPEEDS) - 1)]
        self.player.set_pace(speed, self.preferences.limit)
        session.listen(Change.PLAYER | Change.VIEW | Change.LESSON, self.save_preferences)

    @property
    def busy(self) -> bool:
        session = self.session
        parts = session.worker.busy, session.models.loading, self.disk.busy, self.player.playing
        features = self.lookahead, self.scoring, self.compare, self.train, self.author
        return any(parts) or bool(self.fetcher.slot.loading) or any(each.busy for each in features)

    def start(self, file: Path | None = None, prompt: str | None = None, model: str = "") -> None:
        """Take up the last work, or the file given, and begin loading the model."""
        name = canonical(model) if model else ""
        if name:
            self.session.switch_model(name)
        saved = file if file and _is_session(file) else None
        is_plain = not (file or name or prompt is not None)
        self.session.change_view(bars=self.preferences.bars)
        self.documents.start(name or DEFAULT_MODEL, saved, resume_lesson=is_plain)
        if prompt is not None:
            # Someone who double-clicked a shortcut has no terminal, so the window tells them.
            with self.session.notices.attempt(CURRENT_PROMPT):
                self.session.set_prompt(prompt)
        if file and not saved:
            self.open(file)

    def open(self, path: Path) -> None:
        """A session, a lesson, a model, or else a prompt."""
        if path.suffix.lower() in (".gguf", ".onnx", ".safetensors") or path.is_dir():
            self.session.switch_model(canonical(str(path)))
        elif _is_session(path):
            self.documents.open(path)
        elif path.suffix.lower() == LESSON_SUFFIX:
            self.documents.open_lesson(path)
        else:
            self.documents.open_prompt(path)

    def start_course(self) -> None:
        self.disk.run("open", partial(to_html, "token", "x"))  # Its first use is slow.
        self.documents.open_lesson(CHAPTERS[0])

    def save_preferences(self) -> None:
        self.preferences.speed_index = SPEEDS.index(self.player.speed)
        self.preferences.limit = self.player.limit
        self.preferences.lesson_offered |= self.lessons.lesson is not None
        if changes := self._preferences.take_changes():
            self.disk.run("preferences", partial(write_preferences, changes))

    def at_risk(self) -> list[str]:
        """Finish writing, and say what would be lost by closing now."""
        self.player.pause()
        self.why.sweeps.cancel_all()
        return [
            *self.train.finish(),
            *self.documents.at_risk(),
            *self.author.finish(),
            *self.exports.unwritten(),
        ]

    def close(self) -> None:
        self.player.pause()
        self.train.finish()
        for slot in (self.session.models, self.compare.slot, self.fetcher.slot):
            slot.abandon()
            slot.unload()
        self.author.close()
        self.documents.close()
        self.save_preferences()
        self.session.worker.close(patience=2)
        self.disk.close()


def _is_session(path: Path) -> bool:
    return path.suffix.lower() in (SESSION_SUFFIX, AUTOSAVE_SUFFIX)
