"""When autosaves are written, and what is said if they fail."""

from collections.abc import Callable
from contextlib import suppress

from smolviz.errors import SmolvizError
from smolviz.session.events import Change
from smolviz.session.saving.contents import Snapshot
from smolviz.session.saving.document import Document
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread
from smolviz.session.threads.mailbox import Timer

_AUTOSAVE_SECONDS = 1.0
_RETRY_SECONDS = 3.0
_KEPT = (
    Change.TEXT
    | Change.SETTINGS
    | Change.SCORES
    | Change.VIEW
    | Change.RUNS
    | Change.SELECTION
    | Change.RESPONSE
)


class Autosaver:
    """Writes the open documents, of which the last is in front, soon after any change."""

    def __init__(
        self, session: Session, disk: DiskThread, open_documents: Callable[[], list[Document]]
    ) -> None:
        self._session = session
        self._disk = disk
        self._open = open_documents
        self._failures: dict[Document, str] = {}
        self._timer = Timer(session.mailbox, self._write_changed)
        session.listen(_KEPT, self.start)

    def start(self) -> None:
        if not self._timer.running:
            self._timer.start(_AUTOSAVE_SECONDS)

    def write(self, documents: list[Document], then: Callable[[str], object] | None = None) -> None:
        """`then` gets the reason, if a failure leaves work that is nowhere else."""
        snapshots: dict[Document, Snapshot] = {each: each.snapshot() for each in documents}
        failures: dict[Document, str] = {}
        was_edited = self._open()[-1].edited

        def write() -> str:
            reason = ""
            for document, snapshot in snapshots.items():
                try:
                    document.autosave(snapshot)
                except SmolvizError as error:
                    failures[document] = str(error)
                    reason = str(error) if then and document.needs_autosave(snapshot) else reason
            return reason

        def finish(reason: str) -> None:
            untried = {each: why for each, why in self._failures.items() if each not in snapshots}
            failed = {each: failures[each] for each in self._open() if each in failures}
            self._failures = untried | failed
            self.say_failure()
            if self._open()[-1].edited and not was_edited:
                self._session.notices.clear("saved")
            self._session.emit(Change.FILE)
            if self._failures and not self._timer.running:
                self._timer.start(_RETRY_SECONDS)
            if then:
                then(reason)

        self._disk.run("autosave job", write, finish)

    def close(self, document: Document, *, resumable: bool) -> None:
        """With `resumable` the window is closing, and nothing more is written."""
        if resumable:
            self._timer.stop()
        self._failures.pop(document, None)
        snapshot = document.snapshot()

        def close() -> None:
            with suppress(SmolvizError, OSError):  # The user has been asked about that.
                document.close(snapshot, resumable=resumable)

        self._disk.run("close", close)

    def say_failure(self) -> None:
        failure = next(iter(self._failures.values()), "")
        advice = f"{failure} Use File > Save to keep it elsewhere."
        self._session.notices.replace("autosave", advice if failure else "", "alarm")

    def _write_changed(self) -> None:
        *behind, front = self._open()
        self.write([*(each for each in behind if each in self._failures), front])
