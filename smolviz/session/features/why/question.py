"""The question that the Why tab is asked, and the passes that answer it."""

from contextlib import suppress
from functools import partial
from typing import get_args

import numpy as np
from msgspec.structs import replace

from smolviz.analysis.find import find_tokens
from smolviz.analysis.inside.layer import LayerDetail, layer_detail
from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.predictor import Predictor
from smolviz.analysis.why.other import gainers
from smolviz.analysis.why.parts import Explanation, explain
from smolviz.analysis.why.spans import Span, split
from smolviz.analysis.why.sweep import Kind, Question, Sweep, standing, work
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.engines.inspection import require_inspectable
from smolviz.sampling.parts import Part, parse_parts
from smolviz.session.events import Change
from smolviz.session.examples import WHY_EXAMPLES, WhyExample
from smolviz.session.features.why.sweeps import Sweeps
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry, Job
from smolviz.session.view import WHY_QUESTION

_MOST_LEFT = 300


class Why:
    """It explains the selected token, or else one that could come next."""

    def __init__(self, session: Session) -> None:
        worker = session.worker
        self.sweeps = Sweeps(session)
        self.now: Inquiry[Explanation] = Inquiry(worker, "why", self._ask)
        # While parts are off: the same with every part on.
        self.whole: Inquiry[Explanation] = Inquiry(worker, "why whole", self._ask)
        self.gainers: Inquiry[list[int]] = Inquiry(worker, "why other", self._ask)
        self.detail: Inquiry[LayerDetail] = Inquiry(worker, "why part", self._ask)
        self.questions: dict[Kind, Question] = {}
        self.problems: dict[Kind, str] = {}  # why a kind has no question
        self.other: Context = ()
        self._session = session
        self._tracers: dict[Predictor, Tracer] = {}
        self._about = session.workspace, self.context
        self._questions_left: dict[Context, dict[str, object]] = {}
        session.listen(Change.SELECTION, self._follow_text)
        session.listen(Change.SELECTION | Change.VIEW, self._ask)

    # The question

    @property
    def context(self) -> Context:
        return self._session.history.context[: self._session.selected]

    @property
    def example(self) -> WhyExample | None:
        """An example's own token and second text serve until others are chosen."""
        prompt = self._session.history.prompt
        found = (each for each in WHY_EXAMPLES.values() if each.prompt == prompt.text)
        return next(found, None) if self.context == prompt.tokens and not prompt.chat else None

    @property
    def other_text(self) -> str:
        return self._session.view.other or (self.example.other if self.example else "")

    @property
    def span(self) -> Span:
        """The part of the text that is opened."""
        (start, end), length = self._session.view.span, len(self.context)
        return (start, end) if start + 1 < end <= length else (0, length)

    @property
    def part(self) -> Part | None:
        found = self.whole.result or self.now.result
        if not (found and found.split):
            return None
        heads = found.split.parts[:, :-1]
        with suppress(SmolvizError):
            for part in parse_parts(self._session.view.part):
                if part.layer < heads.shape[0] and (part.head or 0) < heads.shape[1]:
                    return part
        tried = self.removal() if self._session.view.why_map == "removal" else None
        if tried and tried[0].finished:
            heads = -standing(tried[0].chances)[:, :-1]
        return Part(*map(int, np.unravel_index(heads.argmax(), heads.shape)))

    @property
    def part_is_off(self) -> bool:
        return self.part in parse_parts(self._session.settings.off)

    @property
    def is_hidden(self) -> bool:
        return self._session.hidden and self._session.selected is None

    @property
    def state(self) -> object:
        """All that the tab is drawn from."""
        versions = [
            each.version for each in (self.now, self.whole, self.gainers, self.detail, self.sweeps)
        ]
        return versions, self._session.view, self.questions, self.problems, self.is_hidden

    def sweep(self, kind: Kind) -> Sweep | None:
        predictor, question = self._session.predictor, self.questions.get(kind)
        return (
            self.sweeps.result(question, predictor.model.engine) if predictor and question else None
        )

    def removal(self) -> tuple[Sweep, Explanation] | None:
        """That sweep and its starting point. While parts are off, the whole model's may serve."""
        if (sweep := self.sweep("removal")) and self.now.result:
            return sweep, self.now.result
        question, whole = self.questions.get("removal"), self._session.whole_predictor
        if not (question and whole and self.whole.result):
            return None
        sweep = self.sweeps.result(question._replace(off=""), whole.model.engine)
        return (sweep, self.whole.result) if sweep else None

    def ask(self, token: int, position: int | None) -> None:
        self._session.select(position)
        self._session.change_view(tab="why", why=f"#{token}", rival="")

    def try_example(self, example: WhyExample) -> None:
        self._session.set_prompt(example.prompt, chat=False)
        self._session.select(None)
        self._session.change_view(why=example.why, rival=example.rival, other="", watch="", part="")

    def start(self, kind: Kind) -> None:
        if (predictor := self._session.predictor) and kind in self.questions:
            self.sweeps.start(self.questions[kind], predictor.model.engine)

    def _token(self, typed: str) -> int | None:
        model = self._session.model
        return (*find_tokens(model.tokenizer, typed).tokens, None)[0] if model and typed else None

    def _asked_token(self) -> int | None:
        session, token = self._session, self._token(self._session.view.why)
        if token is not None:
            return token
        if session.selected is not None:
            return session.history.context[session.selected]
        return (self._token(self.example.why if self.example else ""), *session.watched)[-1]

    def _follow_text(self) -> None:
        session, (workspace, context) = self._session, self._about
        self._about = session.workspace, self.context
        is_same_work = workspace is session.workspace and not workspace.needs_setup
        if not is_same_work:
            self._questions_left.clear()
        elif context and context != self.context and session.predictor:
            # Each text has its own question, which Back and Undo bring back with it.
            view, left = session.view, self._questions_left
            left[context] = {key: getattr(view, key) for key in WHY_QUESTION}
            session.use_view(replace(view.for_new_text(), **left.pop(self.context, {})))
            if len(left) > _MOST_LEFT:
                del left[next(iter(left))]

    # Asking the worker

    def _ask(self) -> None:
        session = self._session
        predictor = session.predictor if session.view.tab == "why" and self.context else None
        if not (predictor or self._tracers):
            return
        whole = session.whole_predictor if predictor and session.settings.off else None
        self._tracers = {
            each: self._tracers.get(each) or Tracer(each.model.engine)
            for each in (predictor, whole)
            if each
        }
        self.whole.ask(self._explaining(whole, None), at_once=True)
        # With parts off, the question stays about the whole model's favourite.
        is_ready, known = self.whole.result or not whole, self.whole.result
        self.now.ask(self._explaining(predictor if is_ready else None, known), at_once=True)
        part, source = self.part, whole if self.part_is_off else predictor
        self.detail.ask(
            partial(layer_detail, self._tracers[source], self.context, part.layer)
            if part and source
            else None
        )
        self._pose_sweeps(predictor if self.now.result else None)
        session.emit(Change.WHY)

    def _explaining(self, predictor: Predictor | None, like: Explanation | None) -> Job | None:
        if not predictor:
            return None
        token, rival = (
            like.tokens[0] if like else self._asked_token(),
            self._token(self._session.view.rival),
        )
        return partial(explain, predictor, self._tracers[predictor], self.context, token, rival)

    def _pose_sweeps(self, predictor: Predictor | None) -> None:
        self.questions, self.problems, self.other = {}, {}, ()
        engine = predictor.model.engine if predictor else None
        for kind in get_args(Kind):
            try:
                if predictor and (question := self._question(kind, predictor)):
                    work(question, predictor.model.engine)
                    self.questions[kind] = question
            except SmolvizError as error:
                self.problems[kind] = str(error)
        can_swap = predictor and "swap" in self.questions
        self.gainers.ask(
            partial(gainers, predictor, self.context, self.other)
            if predictor and can_swap
            else None
        )
        if swap := self.questions.pop("swap", None):
            watched = self._token(self._session.view.watch)
            if tokens := ([watched] if watched is not None else self.gainers.result):
                self.questions["swap"] = swap._replace(tokens=(tokens[0],))
        self.sweeps.offer("words", self.questions.get("words"), engine)
        self.sweeps.offer("swap", self.questions.get("swap"), engine)

    def _question(self, kind: Kind, predictor: Predictor) -> Question | None:
        session, context, model = self._session, self.context, predictor.model
        assert self.now.result
        question = Question(
            kind, model.revision, session.settings.off, context, self.now.result.tokens
        )
        if kind == "words":
            return question._replace(spans=split(session.vocabulary, context, self.span)[1])
        require_inspectable(model.engine)
        if kind == "removal":
            return question
        if not self.other_text:
            return None
        prompt = session.history.prompt
        self.other = model.encode(self.other_text, prompt.chat, prompt.conversation).tokens
        if len(self.other) == len(prompt.tokens):  # It is given the same steps after it.
            self.other = (self.other + session.history.context[len(self.other) :])[: len(context)]
        return question._replace(other=self.other) if self.other != context else None
