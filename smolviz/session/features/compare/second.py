"""A second model on the same text and settings."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from smolviz.analysis.generate import generate
from smolviz.analysis.predictor import Predictor
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.files.names import parse_name, where_they_differ
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import Settings
from smolviz.session.events import Change
from smolviz.session.loading.slot import ModelSlot
from smolviz.session.session import Session
from smolviz.session.threads.mailbox import Timer
from smolviz.session.threads.request import Request

if TYPE_CHECKING:
    from smolviz.model.model import Model

CONTINUATION_STEPS = 32
_AFTER_HANDS_REST = 0.25


def _continue_each(
    sides: list[tuple[Predictor, Context, Settings]], first: int
) -> Iterator[tuple[int, int] | None]:
    for side, (predictor, context, settings) in enumerate(sides):
        numbers = range(first, first + CONTINUATION_STEPS)
        for item in generate(predictor, context, settings, numbers, keep=1):
            yield (side, item.token) if isinstance(item, Pick) else None


class Compare:
    """The second model, with its prediction and both continuations."""

    def __init__(self, session: Session) -> None:
        self._session = session
        emit = partial(session.emit, Change.COMPARE)
        self.slot = ModelSlot(session.mailbox, session.worker, self._arrived, emit)
        self.next = Request(session.worker, "compare", emit)
        self.context: Context = ()
        self.problem = ""
        self.continuations: tuple[list[int], list[int]] = [], []
        self._name = ""
        self._followed = False, False
        self._timer = Timer(session.mailbox, self._continue)
        session.listen(Change.VIEW, self._follow_view)
        session.listen(Change.TEXT, self._ask)
        session.listen(Change.SETTINGS, self._continue_soon)

    @property
    def busy(self) -> bool:
        return self._timer.running or self.slot.loading is not None

    def choose(self, name: str) -> None:
        """The user's own choice, which may download."""
        self._name = name
        self.slot.load(name, may_download=True)
        self._session.change_view(compare_with=name)

    def round_the_first(self, rounding: str) -> None:
        if model := self._session.model:
            self.choose(str(parse_name(model.name)._replace(rounding=rounding)))

    def choose_the_base(self) -> None:
        if (model := self._session.model) and model.base:
            self.choose(model.base)

    def titles(self) -> tuple[str, str]:
        """Of the two models, told apart."""
        first, second = self._session.model, self.slot.model
        if not (first and second and first.title == second.title and first.name != second.name):
            return first.title if first else "", second.title if second else ""
        one, other = (
            f"{own.title} ({where_they_differ(own.name, theirs.name)})"
            for own, theirs in ((first, second), (second, first))
        )
        return one, other

    @property
    def chat(self) -> bool:
        """Both models get the same input, unless the user has said otherwise."""
        chosen = self._session.view.compare_chat
        return self._session.history.prompt.chat if chosen is None else chosen

    @property
    def both_answer(self) -> bool:
        view = self._session.view
        return bool(view.compare_with) if view.both_answer is None else view.both_answer

    @property
    def settings(self) -> Settings:
        """A logit bias names ids, so it holds only if the two share a vocabulary."""
        second, session = self.slot.model, self._session
        shares = second and second.tokenizer.size == session.vocabulary.size
        return session.settings if shares else replace(session.settings, logit_bias="")

    def set_chat(self, chat: bool) -> None:
        follows = chat == self._session.history.prompt.chat
        self._session.change_view(compare_chat=None if follows else chat)

    @property
    def _shown(self) -> bool:
        return self._session.view.tab == "compare" and self._session.view.compare_page == "next"

    def _follow_view(self) -> None:
        is_toy = self._session.history.prompt.model.name == "toy"
        name = self._session.view.compare_with or ("toy-untrained" if is_toy else "toy")
        view = self._session.view
        is_needed = view.tab == "compare" and (view.compare_page != "answers" or self.both_answer)
        if is_needed and name != self._name:
            self._name = name
            self.slot.unload()
            self.slot.load(name, may_download=False)
        elif (self._shown, self.chat) == self._followed:
            return
        self._followed = self._shown, self.chat
        self._ask()

    def _arrived(self) -> None:
        self._ask()
        self._session.emit(Change.COMPARE)

    def _ask(self) -> None:
        if not self._shown and not self.context:
            return
        predictor = self.slot.predictor if self._shown else None
        self.context, self.problem = (), ""
        if predictor:
            try:
                self.context = self._tokens_for(predictor.model)
            except SmolvizError as error:
                self.problem = str(error)
        self.next.ask(predictor, self.context, len(self._session.history.steps))
        self._continue_soon()
        self._session.emit(Change.COMPARE)

    def _tokens_for(self, model: Model) -> Context:
        history, ours = self._session.history, self._session.vocabulary
        text, chat = history.prompt.text, self.chat and model.chat is not None
        if history.prompt.chat and not model.chat and (first := self._session.predictor):
            text = first.model.text_for(history.prompt.tokens)  # It reads the first one's template.
        generated = history.context[len(history.prompt.tokens) :]
        theirs, around = model.tokenizer, history.prompt.conversation
        if ours.size == theirs.size and all(ours.piece(t) == theirs.piece(t) for t in generated):
            return model.encode(text, chat, around).tokens + generated  # They share these ids.
        return model.encode(text, chat, around, ours.text(generated)).tokens

    def _continue_soon(self) -> None:
        self._session.worker.cancel("continuations")
        if any(self.continuations):
            self.continuations = [], []
            self._session.emit(Change.COMPARE)
        if self._shown:
            self._timer.start(_AFTER_HANDS_REST)

    def _continue(self) -> None:
        session, history = self._session, self._session.history
        if self._shown and session.predictor and history.context:
            sides = [(session.predictor, history.context, session.settings)]
            if self.slot.predictor and self.context:
                sides.append((self.slot.predictor, self.context, self.settings))
            job = _continue_each(sides, len(history.steps))
            session.worker.submit("continuations", job, self._receive)

    def _receive(self, item: tuple[int, int]) -> None:
        side, token = item
        self.continuations[side].append(token)
        self._session.emit(Change.COMPARE)
