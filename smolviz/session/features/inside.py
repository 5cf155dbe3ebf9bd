"""What the Inside tab shows. Nothing is computed while the tab is hidden."""

from functools import partial
from typing import Any

import numpy as np

from smolviz.analysis.find import Found, find_tokens
from smolviz.analysis.inside.cost import Timing, kept, time_cache
from smolviz.analysis.inside.diagram import MOST_ROWS, Diagram, diagram
from smolviz.analysis.inside.embedding import drift, neighbours
from smolviz.analysis.inside.layer import activity, layer_detail
from smolviz.analysis.inside.lens import favourites, lens
from smolviz.analysis.inside.merges import replay
from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.predictor import Predictor, distribution_of
from smolviz.model.engines.engine import Context
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.session.events import Change
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry, Job


class Inside:
    """The diagram of the token in focus, and what the open page needs besides."""

    def __init__(self, session: Session) -> None:
        self.overview: Inquiry[Diagram] = Inquiry(session.worker, "diagram", self._ask)
        self.detail: Inquiry[Any] = Inquiry(session.worker, "detail", self._announce)
        self.sweep: Inquiry[Any] = Inquiry(session.worker, "sweep", self._announce)
        self._coming: Inquiry[Diagram] = Inquiry(session.worker, "coming", lambda: None)
        self.timing: Timing | None = None
        self.is_timing = False
        self._session = session
        self._predictor: Predictor | None = None
        self._tracer: Tracer | None = None
        self._asked: Context = ()
        session.listen(Change.SELECTION | Change.VIEW, self._ask)
        session.listen(Change.TEXT, self._drop_timing)

    @property
    def diagram(self) -> Diagram | None:
        """It may be a few tokens behind the text. All that is drawn comes from it, and agrees."""
        return self.overview.result

    @property
    def state(self) -> object:
        """All that decides what the methods below give, but for the settings."""
        session = self._session
        history = session.history
        text = len(history.prompt.tokens) if session.selected is None else history.context
        return (
            self.overview.version,
            session.view,
            session.watched,
            session.hidden,
            text,
            id(session.whole_next.cached),
        )

    # What is looked at. Layers and heads count from 0 here.

    def text(self, shown: Diagram) -> Context:
        """The diagram's tokens, and any that follow the selected one."""
        whole = self._session.history.context
        follows = (
            self._session.selected is not None and whole[: len(shown.context)] == shown.context
        )
        return whole if follows else shown.context

    def layer(self, shown: Diagram) -> int:
        chosen = self._session.view.layer
        return chosen - 1 if 0 < chosen <= shown.weights.shape.layers else shown.busiest_layer

    def head(self, shown: Diagram) -> int:
        chosen = self._session.view.head
        if 0 < chosen <= shown.weights.shape.heads:
            return chosen - 1
        return shown.brought.heads[self.layer(shown)]

    def source(self, shown: Diagram) -> int:
        chosen = self._session.view.source
        if chosen is not None and chosen <= shown.position:
            return chosen
        return shown.strongest_source(shown.busiest_layer)

    def neuron(self, shown: Diagram) -> int:
        chosen, neurons = self._session.view.neuron, shown.trace.neurons[self.layer(shown)]
        return (
            chosen
            if chosen is not None and chosen < len(neurons)
            else int(np.abs(neurons).argmax())
        )

    def followed(self, shown: Diagram) -> int:
        """The token that was last pinned or found, or else the model's favourite."""
        return (int(shown.cached.prediction.top(1)[0]), *self._session.watched)[-1]

    def next_token(self, shown: Diagram) -> tuple[int, bool]:
        """The token after the diagram's, and whether it is one that Step has yet to add."""
        session, length = self._session, len(shown.context)
        whole = session.history.context
        if len(whole) > length and whole[:length] == shown.context:
            return whole[length], session.selected is None  # Then the diagram is about to catch up.
        return draw(self.distribution(shown), keep=1).token, True

    def distribution(self, shown: Diagram) -> Distribution:
        number = self._session.history.generated_in(shown.context)
        return distribution_of(shown.cached, self._session.settings, number)

    def find(self, typed: str) -> Found:
        predictor = self._predictor
        return find_tokens(predictor.model.tokenizer, typed) if predictor and typed else Found([])

    def choose_layer(self, layer: int) -> None:
        """One layer's heads and neurons have nothing to do with another's."""
        self._session.change_view(layer=layer + 1, head=0, neuron=None)

    def choose_head(self, layer: int, head: int) -> None:
        self._session.change_view(layer=layer + 1, head=head + 1)

    def follow(self, token: int) -> None:
        """Pin it last, or unpin it if it is last already."""
        pinned = self._session.pinned
        others = [each for each in pinned if each != token]
        self._session.change_view(find="")
        self._session.pin(others if pinned[-1:] == (token,) else [*others, token])

    # Asking the worker

    def _ask(self) -> None:
        session = self._session
        context = session.history.context[: session.focus + 1]
        predictor = session.predictor if session.view.tab == "inside" and context else None
        if predictor is not self._predictor:
            self._predictor = predictor
            self._tracer = Tracer(predictor.model.engine) if predictor else None
            for inquiry in (self.overview, self.detail, self.sweep, self._coming):
                inquiry.ask(None)
        elif not predictor:
            return
        if predictor and self._tracer:
            # While the text grows each diagram is finished first, or none ever would be.
            has_grown = session.selected is None and context[: len(self._asked)] == self._asked
            if not (has_grown and self.overview.running):
                self._asked, job = context, partial(diagram, predictor, self._tracer, context)
                if not self.overview.take_over(self._coming, job):
                    self.overview.ask(job, keep=True, at_once=True)
            self._ask_for_page(predictor, self._tracer)
            self._look_ahead(predictor, self._tracer)
        self._announce()

    def _ask_for_page(self, predictor: Predictor, tracer: Tracer) -> None:
        session, view, shown = self._session, self._session.view, self.diagram
        page, model = view.inside, predictor.model
        detail: Job | None = None
        sweep: Job | None = None
        if page == "tokens":
            detail = partial(replay, model.tokenizer, session.history.context, session.focus)
        elif page == "drift":
            detail = partial(drift, tracer, model, (view.first_text, view.second_text))
        elif shown and page == "embedding":
            detail = partial(
                neighbours, tracer, (*self.find(view.embed).tokens, shown.context[-1])[0]
            )
        elif shown and page in ("layers", "attention", "neurons"):
            detail = partial(layer_detail, tracer, shown.context, self.layer(shown))
            if page == "neurons":
                sweep = partial(activity, tracer, self.text(shown), self.layer(shown))
        elif shown and page == "lens":
            detail = partial(lens, tracer, shown.context)
        elif shown and page == "positions":
            text = self.text(shown)
            end = min(len(text), max(MOST_ROWS, shown.position + MOST_ROWS // 2))
            sweep = partial(favourites, tracer, text, range(end)[-MOST_ROWS:])
        elif shown and page == "cost":
            detail = partial(kept, tracer, shown.context)
        self.detail.ask(detail, keep=page in ("tokens", "drift", "embedding", "lens", "cost"))
        self.sweep.ask(sweep)

    def _look_ahead(self, predictor: Predictor, tracer: Tracer) -> None:
        """The roll is known, so the coming token's diagram can be ready before Step is pressed."""
        shown, job = self.diagram, None
        if shown and shown.context == self._session.history.context and not self.overview.running:
            coming = (*shown.context, self.next_token(shown)[0])
            job = partial(diagram, predictor, tracer, coming)
        self._coming.ask(job)

    def _announce(self) -> None:
        self._session.emit(Change.INSIDE)

    # Timing the cache

    def time_cache(self) -> None:
        session = self._session
        if session.predictor and session.history.context:
            self.timing, self.is_timing = None, True
            job = time_cache(session.predictor.model.engine, session.history.context)
            session.worker.submit("timing", job, self._timed, self._timing_ended)
            self._announce()

    def _timed(self, item: object) -> None:
        if isinstance(item, Timing):
            self.timing = item

    def _timing_ended(self) -> None:
        self.is_timing = False
        self._announce()

    def _drop_timing(self) -> None:
        self._session.worker.cancel("timing")
        self.timing, self.is_timing = None, False
