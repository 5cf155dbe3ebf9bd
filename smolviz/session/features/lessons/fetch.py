"""Getting every model that some lessons use, for a room with no network."""

from collections.abc import Iterable
from functools import partial

from smolviz.model.files.catalog import CATALOG
from smolviz.session.events import Change
from smolviz.session.loading.slot import ModelSlot
from smolviz.session.saving.lesson.file import Lesson
from smolviz.session.session import Session


def models_of(lessons: Iterable[Lesson]) -> list[str]:
    names = (
        name
        for each in lessons
        for page in each.pages
        for name in (page.model, page.view.compare_with)
    )
    return [
        name
        for name in dict.fromkeys(names)
        if name and not (name in CATALOG and CATALOG[name].toy_folder)
    ]


class Fetcher:
    """Loads each once, which shows that it works and leaves it ready in the cache."""

    def __init__(self, session: Session) -> None:
        self._announce = partial(session.emit, Change.FETCH)
        self.slot = ModelSlot(session.mailbox, session.worker, self._arrived, self._announce)
        self.ready: set[str] = set()
        self._waiting: list[str] = []

    def fetch(self, names: Iterable[str]) -> None:
        self._waiting = list(names)
        self._go_on()

    def _arrived(self) -> None:
        self.ready.update(self._waiting[:1])
        del self._waiting[:1]
        self.slot.unload()
        self._go_on()

    def _go_on(self) -> None:
        if self._waiting:
            self.slot.load(self._waiting[0], may_download=True)
        self._announce()
