"""What the Inside tab shows. Nothing is computed while the tab is hidden."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from smolviz.analysis.trace import (
    Embedding,
    Timing,
    embedding,
    lens,
    require_inspectable,
    time_cache,
)
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context, Engine
from smolviz.sampling.prediction import Floats, Prediction
from smolviz.session.events import Change
from smolviz.session.session import Session
from smolviz.session.view import InsidePage, View

if TYPE_CHECKING:
    from smolviz.model.engines.graph_engine import Trace

_NEIGHBOURS = 10


@dataclass
class Findings:
    """Only the part that one page needs is filled in."""

    page: InsidePage
    context: Context
    problem: str = ""
    weights: dict[str, int] | None = None
    embedding: Embedding | None = None
    trace: "Trace | None" = None
    lens: list[Prediction] | None = None


def _examine(engine: Engine, context: Context, page: InsidePage) -> Iterator[Findings | None]:

    findings = Findings(page, context)
    try:
        graph = require_inspectable(engine)
        if page == "weights":
            findings.weights = graph.files.weight_counts
        elif page == "embedding":
            findings.embedding = embedding(graph, context[-1], _NEIGHBOURS)
        else:
            yield from (None for _ in engine.read(context))
            if page == "lens":
                findings.lens = lens(graph, context)
            else:
                findings.trace = graph.trace(context)
    except SmolvizError as error:
        findings.problem = str(error)
    yield findings


def attention_shares(trace: "Trace", view: View) -> Floats:
    """How much of each token is read, by the layer and head on view."""
    layers, heads, _ = trace.attention.shape
    weights = trace.attention
    if 0 < view.layer <= layers:
        weights = weights[view.layer - 1 : view.layer]
    if 0 < view.head <= heads:
        weights = weights[:, view.head - 1 : view.head]
    shares: Floats = weights.mean(axis=(0, 1), dtype=np.float64)
    if view.skip_first and len(shares) > 1:
        shares[0] = 0
        shares /= max(shares.sum(), 1e-300)
    return shares


class Inside:
    """Asks the worker for what the open page needs about the token in focus."""

    def __init__(self, session: Session) -> None:
        self.findings: Findings | None = None
        self.timing: Timing | None = None
        self.is_timing = False
        self._session = session
        self._asked: object = None
        session.listen(Change.SELECTION | Change.VIEW, self._ask)
        session.listen(Change.TEXT, self._drop_timing)

    @property
    def context(self) -> Context:
        return self._session.history.context[: self._session.focus + 1]

    @property
    def current(self) -> Findings | None:
        """The findings, if they are about the token in focus."""
        findings = self.findings
        return findings if findings and findings.context == self.context else None

    def time_cache(self) -> None:
        session = self._session
        if session.predictor and session.history.context:
            self.timing, self.is_timing = None, True
            job = time_cache(session.predictor.model.engine, session.history.context)
            session.worker.submit("timing", job, self._timed, self._timing_ended)
            session.emit(Change.INSIDE)

    def _ask(self) -> None:
        session, view = self._session, self._session.view
        predictor = session.predictor if view.tab == "inside" and view.inside != "cost" else None
        wanted = (predictor.model.revision, view.inside, self.context) if predictor else None
        if wanted == self._asked:
            return
        if not (wanted and isinstance(self._asked, tuple) and wanted[:2] == self._asked[:2]):
            self.findings = None
            session.emit(Change.INSIDE)
        self._asked = wanted
        if predictor and self.context:
            job = _examine(predictor.model.engine, self.context, view.inside)
            session.worker.submit("inside", job, self._found)
        else:
            self.findings = None
            session.worker.cancel("inside")

    def _found(self, findings: Findings) -> None:
        self.findings = findings
        self._session.emit(Change.INSIDE)

    def _timed(self, item: object) -> None:
        if isinstance(item, Timing):
            self.timing = item

    def _timing_ended(self) -> None:
        self.is_timing = False
        self._session.emit(Change.INSIDE)

    def _drop_timing(self) -> None:
        self._session.worker.cancel("timing")
        self.timing, self.is_timing = None, False
