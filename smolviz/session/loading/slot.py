"""A place for one loaded model. Another loads beside it, and replaces it only once it works."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from smolviz.analysis.predictor import Predictor
from smolviz.errors import BaseNotDownloaded, Cancelled, NotDownloaded, SeveralModels, SmolvizError
from smolviz.formatting import counted
from smolviz.model.files.names import is_on_a_share, parse_name, title_of
from smolviz.model.progress import Progress
from smolviz.session.events import Callback
from smolviz.session.loading.memory import return_freed_memory
from smolviz.session.threads.mailbox import Mailbox
from smolviz.session.threads.worker import Worker

if TYPE_CHECKING:
    from smolviz.model.model import Model


@dataclass(eq=False)
class Loading:
    """A model that is on its way."""

    name: str
    progress: Progress = field(default=Progress("Loading the model"))
    is_slow: bool = False  # It had to download, build or wait.
    cancelled: bool = False


class Failure(NamedTuple):
    """Why a model did not load."""

    name: str
    message: str
    needs_download: bool = False
    needs_base: bool = False  # It is an adapter, and the user has now been told of its base.
    choices: tuple[str, ...] = ()  # the models that it holds


def _free(predictor: Predictor | None) -> Iterator[None]:
    """A job for the worker, which is then in no pass. Letting go of a model takes a while."""
    if predictor:
        del predictor
        return_freed_memory()
    yield


class ModelSlot:
    """Holds one model, and loads the next on a thread of its own."""

    def __init__(
        self, mailbox: Mailbox, worker: Worker, on_model: Callback, on_progress: Callback
    ) -> None:
        self.predictor: Predictor | None = None
        self.loading: Loading | None = None
        self.failure: Failure | None = None
        self._mailbox = mailbox
        self._worker = worker
        self._on_model = on_model
        self._on_progress = on_progress
        self._stand_in: Loading | None = None

    @property
    def model(self) -> Model | None:
        return self.predictor.model if self.predictor else None

    def load(self, name: str, *, may_download: bool, with_base: bool = False) -> None:
        if self.loading and self.loading.name == name:
            return
        if not may_download and is_on_a_share(name):
            # Merely opening a file must not make this computer call another.
            self.fail(Failure(name, f"{name} is on a network share.", needs_download=True))
            return
        self.abandon()
        self.loading = self._start(name, may_download, with_base)
        self._on_progress()

    def load_stand_in(self, name: str) -> None:
        """Load a model to use until the one that is on its way arrives."""
        self._stand_in = self._start(name, may_download=False)

    def retry(self) -> None:
        if self.failure:
            self.load(self.failure.name, may_download=True, with_base=self.failure.needs_base)

    def cancel(self) -> None:
        if self.loading:
            name = self.loading.name
            self.fail(Failure(name, f"Loading {title_of(name)} was cancelled."))

    def fail(self, failure: Failure) -> None:
        self.abandon()
        self.failure = failure
        self._on_progress()

    def abandon(self) -> None:
        if self.loading:
            self.loading.cancelled = True
        if self.loading or self.failure:
            self.loading = self.failure = None
            self._on_progress()

    def _start(self, name: str, may_download: bool, with_base: bool = False) -> Loading:
        loading = Loading(name)
        job = partial(self._work, loading, may_download, with_base)
        threading.Thread(target=job, name="loader", daemon=True).start()
        return loading

    def _work(self, loading: Loading, may_download: bool, with_base: bool) -> None:
        activity, last_told = loading.progress.activity, 0.0

        def report(progress: Progress) -> None:
            nonlocal activity, last_told
            if loading.cancelled:
                raise Cancelled
            if progress.activity != activity or time.monotonic() - last_told > 0.05:
                activity, last_told = progress.activity, time.monotonic()
                self._mailbox.post(partial(self._advance, loading, progress))

        outcome: Callable[[], None]
        try:
            from smolviz.model.load import load  # Slow to import, so it is imported here.

            model = load(loading.name, report, may_download=may_download, download_base=with_base)
            outcome = partial(self._arrive, loading, Predictor(model))
        except Exception as error:
            outcome = partial(self._give_up, loading, error)
        self._mailbox.post(outcome)

    def _advance(self, loading: Loading, progress: Progress) -> None:
        loading.is_slow |= progress.activity != loading.progress.activity
        loading.progress = progress
        self._on_progress()

    def _arrive(self, loading: Loading, predictor: Predictor) -> None:
        if loading is self.loading:
            self.loading = None
        elif loading is not self._stand_in or self.predictor:
            return
        freeing, self.predictor = _free(self.predictor), predictor
        self._on_model()
        self._worker.submit("freeing", freeing)

    def unload(self) -> None:
        freeing, self.predictor = _free(self.predictor), None
        self._worker.submit("freeing", freeing)

    def _give_up(self, loading: Loading, error: Exception) -> None:
        if loading is self.loading:
            needs = isinstance(error, NotDownloaded), isinstance(error, BaseNotDownloaded)
            named, failure = parse_name(loading.name), Failure(loading.name, str(error), *needs)
            if isinstance(error, SeveralModels):
                choices = tuple(str(named._replace(model=each)) for each in error.names)
                failure = Failure(
                    loading.name,
                    f"{title_of(loading.name)} holds {counted(len(choices), 'model')}.",
                    choices=choices,
                )
            self.fail(failure)
            if not isinstance(error, SmolvizError):
                raise error
