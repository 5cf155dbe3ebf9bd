"""Running Why's sweeps, and keeping those that were waited for."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from smolviz.analysis.why.sweep import Filled, Kind, Question, Sweep, usual_seconds, work
from smolviz.analysis.why.variants import run
from smolviz.model.engines.engine import Engine
from smolviz.sampling.prediction import Floats
from smolviz.session.events import Change
from smolviz.session.session import Session
from smolviz.session.threads.worker import batched

MOST_KEPT = 20
_UNASKED_SECONDS = 3  # A shorter sweep starts by itself.


@dataclass(eq=False)
class Running:
    """A sweep that is being filled in."""

    sweep: Sweep
    costs: Floats
    usual: float  # seconds for each unit of those
    was_asked: bool
    seconds: float = 0  # of the worker's own time, so far

    @property
    def done(self) -> float:
        return float(self.costs[~np.isnan(self.sweep.chances[..., 0])].sum())


def _timed(items: Iterator[Filled | None], running: Running) -> Iterator[Filled | None]:
    start = time.perf_counter()
    for item in items:
        running.seconds += time.perf_counter() - start
        yield item
        start = time.perf_counter()


class Sweeps:
    """At most one of each kind runs. One that was asked for goes on whatever is on screen."""

    def __init__(self, session: Session) -> None:
        self.running: dict[Kind, Running] = {}
        self.version = 0
        self._session = session
        self._workspace = session.workspace
        self._latest: dict[Kind, Sweep] = {}
        self._slowness = 1.0  # of this computer, against the usual
        session.listen(Change.MODEL, self._stop_if_stale)

    def result(self, question: Question, engine: Engine) -> Sweep | None:
        shape = *work(question, engine).shape, len(question.tokens)  # A file may have been edited.
        known = *self._latest.values(), *reversed(self._session.workspace.sweeps)
        fitting = (
            each for each in known if (each.question, each.chances.shape) == (question, shape)
        )
        return next(fitting, None)

    def estimate(self, question: Question, engine: Engine) -> float:
        return float(work(question, engine).sum()) * usual_seconds(engine) * self._slowness

    def seconds_left(self, running: Running) -> float:
        return (float(running.costs.sum()) - running.done) * running.usual * self._slowness

    def offer(self, kind: Kind, question: Question | None, engine: Engine | None) -> None:
        """This is on screen now, or nothing is."""
        running = self.running.get(kind)
        if running and not running.was_asked and running.sweep.question != question:
            del self._latest[kind]
            self.cancel(kind)
        if not (question and engine) or kind in self.running or self.result(question, engine):
            return
        if self.estimate(question, engine) < _UNASKED_SECONDS:
            self.start(question, engine, was_asked=False)

    def start(self, question: Question, engine: Engine, *, was_asked: bool = True) -> None:
        self.cancel(kind := question.kind)
        self._latest[kind] = sweep = Sweep.plan(question, engine)
        running = Running(sweep, work(question, engine), usual_seconds(engine), was_asked)
        self.running[kind], job = running, batched(_timed(run(engine, question), running))
        receive, end = partial(self._receive, running), partial(self.cancel, kind)
        self._session.worker.submit(kind, job, receive, end)
        self._announce()

    def cancel(self, kind: Kind) -> None:
        """What it has found stays."""
        if running := self.running.pop(kind, None):
            self._session.worker.cancel(kind)
            if running.was_asked and running.done:
                question, workspace = running.sweep.question, self._workspace
                older = [each for each in workspace.sweeps if each.question != question]
                workspace.sweeps = (*older, running.sweep)[-MOST_KEPT:]
                self._session.emit(Change.RUNS)
            self._announce()

    def cancel_all(self) -> None:
        for kind in list(self.running):
            self.cancel(kind)

    def _receive(self, running: Running, items: list[Filled]) -> None:
        for item in items:
            running.sweep.add(item)
        if running.seconds > 1 and running.done:
            self._slowness = running.seconds / (running.done * running.usual)
        self._announce()

    def _announce(self) -> None:
        self.version += 1
        self._session.emit(Change.WHY)

    def _stop_if_stale(self) -> None:
        session = self._session
        revision = session.model.revision if session.model else ""
        for kind, running in list(self.running.items()):
            if (
                session.workspace is not self._workspace
                or running.sweep.question.revision != revision
            ):
                self.cancel(kind)
        self._workspace = session.workspace
