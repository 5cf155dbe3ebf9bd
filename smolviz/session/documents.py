"""Opening, saving, autosaving and exporting the session."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.files import Stamp, atomic_write, stamp_of
from smolviz.sampling.settings import Settings
from smolviz.session import saved
from smolviz.session.autosave import Journal, journals
from smolviz.session.background import Background
from smolviz.session.events import Change, Timer
from smolviz.session.session import FIRST_PROMPT, Notice, Session
from smolviz.session.tables import Layout, Table, save_table, steps_table
from smolviz.session.tree import ModelRecord, Prompt, Transcript
from smolviz.session.work import Work
from smolviz.text import read_prompt

_AUTOSAVE_SECONDS = 1.0


@dataclass(eq=False)
class _Document:
    work: Work
    journal: Journal = field(default_factory=Journal)
    path: Path | None = None
    stamp: Stamp | None = None  # of the file as this window last saw it
    filed: saved.Snapshot | None = None  # what that file holds


class Documents:
    def __init__(self, session: Session, disk: Background) -> None:
        self._session = session
        self._disk = disk
        self._document = _Document(session.work)
        self._settings = session.settings
        self._warned = False
        self._exports: list[tuple[Sequence[Prompt], Table, Path]] = []
        self._timer = Timer(session.mailbox, self._autosave)
        session.listen(Change.TEXT | Change.SETTINGS | Change.SCORES, self._autosave_soon)

    @property
    def path(self) -> Path | None:
        """The file that Save writes to. A lesson's scratch work has none."""
        return self._document.path if self._session.work is self._document.work else None

    @property
    def autosave_path(self) -> Path:
        return self._document.journal.path

    # Starting and ending

    def resume(self, model: str) -> None:
        """Take up the newest work that no other window has, or else begin with this model."""
        for _, path in journals():
            try:
                self._adopt(*self._recover(path))
            except BlockingIOError:
                continue
            except (OSError, SmolvizError) as error:
                message = f"Your last work could not be brought back, and was left alone. {error}"
                self._session.notify(Notice(message, is_problem=True))
                break
            return
        self.new(model)

    def new(self, model: str = "") -> None:
        name = model or self._session.work.prompt.model.name
        work = Work(Prompt(ModelRecord(name), FIRST_PROMPT))
        self._adopt(_Document(work), Settings(seed=self._session.settings.seed))

    def open(self, path: Path) -> None:
        self._disk.run(partial(self._read, path), lambda opened: self._adopt(*opened))

    def open_now(self, path: Path) -> None:
        self._adopt(*self._read(path))

    def recover(self, path: Path) -> None:
        def recover() -> tuple[_Document, Settings]:
            try:
                return self._recover(path)
            except OSError as error:
                raise SmolvizError("That work is open in another window.") from error

        self._disk.run(recover, lambda opened: self._adopt(*opened))

    def open_prompt(self, path: Path) -> None:
        self._disk.run(partial(read_prompt, path), self._session.set_prompt)

    def close(self) -> None:
        self._write_exports()
        self._leave(keep_journal=True)

    def _read(self, path: Path) -> tuple[_Document, Settings]:
        stamp = stamp_of(path)
        work, settings = saved.read(path)
        filed = saved.Snapshot.of(work, settings)
        return _Document(work, Journal(), path.absolute(), stamp, filed), settings

    def _recover(self, path: Path) -> tuple[_Document, Settings]:
        journal = Journal(path)
        if not journal.claim():
            raise BlockingIOError
        try:
            work, settings = journal.read()
        except SmolvizError:
            journal.release()
            raise
        return _Document(work, journal), settings

    def _adopt(self, document: _Document, settings: Settings) -> None:
        self._leave(keep_journal=False)
        self._document = document
        self._session.use_settings(settings)
        self._session.use_work(document.work)
        self._session.tell(Change.FILE)

    def _leave(self, keep_journal: bool) -> None:
        """Work that is in no file stays in its journal, to be found under Earlier work."""
        document, snapshot = self._document, self._snapshot()
        is_filed = document.filed is not None and set(snapshot.places) <= set(document.filed.places)
        is_blank = not document.work.tree.step_count and document.work.prompt.text == FIRST_PROMPT
        discard = not keep_journal and (is_filed or is_blank)
        if self._timer.running and not discard:
            self._autosave()
        self._timer.stop()
        self._disk.run(partial(document.journal.release, discard=discard))

    # Saving

    def _snapshot(self) -> saved.Snapshot:
        return saved.Snapshot.of(self._document.work, self._settings)

    def _autosave_soon(self) -> None:
        if self._session.work is self._document.work:
            self._settings = self._session.settings
            if not self._timer.running:
                self._timer.start(_AUTOSAVE_SECONDS)

    def _autosave(self) -> None:
        journal, snapshot = self._document.journal, self._snapshot()

        def write() -> None:
            try:
                journal.write(snapshot)
            except SmolvizError:
                if not self._warned:  # Once is enough.
                    self._warned = True
                    raise
            else:
                self._warned = False

        self._disk.run(write)

    def save(self, path: Path, *, replace: bool) -> None:
        """Without `replace`, refuse if something else has written the file since it was read."""
        session, path = self._session, path.absolute()
        document = (
            self._document if session.work is self._document.work else _Document(session.work)
        )
        snapshot = saved.Snapshot.of(session.work, session.settings)

        def write() -> None:
            if not replace and stamp_of(path) not in (document.stamp, None):
                raise SmolvizError(
                    f"{path.name} was changed by another window or program, so it was left alone. "
                    "Use File > Save as to keep this work."
                )
            with atomic_write(path) as file:
                file.write(saved.encode(snapshot))
            document.stamp = stamp_of(path)

        def finish(_: None) -> None:
            document.path, document.filed = path, snapshot
            session.notify(Notice(f"Saved {path.name}"))
            session.tell(Change.FILE)

        self._disk.run(write, finish)

    # Exporting

    def export_steps(self, path: Path, layout: Layout, runs: Sequence[Transcript]) -> None:
        prompts = [run.prompt for run in runs] if layout == "tokens" else []
        self.export(path, steps_table(layout, runs, self._session.view.bars), prompts)

    def export(self, path: Path, table: Table, prompts: Sequence[Prompt] = ()) -> None:
        """Write a table, once the prompts that it shows have been scored."""
        session, predictor = self._session, self._session.models.predictor
        self._exports.append((prompts, table, path))
        scoring = [
            predictor.score(prompt.tokens, prompt.verdicts)
            for waiting, _, _ in self._exports
            for prompt in waiting
            if predictor
            and prompt.model.revision == predictor.model.revision
            and len(prompt.verdicts) < len(prompt.tokens) - 1
        ]
        if scoring:
            session.notify(Notice(f"Scoring the prompt for {path.name}…"))
            session.worker.submit("export", itertools.chain(*scoring), on_end=self._write_exports)
        else:
            self._write_exports()

    def _write_exports(self) -> None:
        while self._exports:
            self._write_table(*self._exports.pop(0)[1:])

    def _write_table(self, table: Table, path: Path) -> None:
        done = Notice(f"Exported {path.name}")
        self._disk.run(partial(save_table, table, path), lambda _: self._session.notify(done))
