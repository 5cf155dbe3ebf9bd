"""The state that every panel shows, and the actions that change it."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.model.catalog import DEFAULT_MODEL, title_of
from smolviz.model.engine import Context, shared_length
from smolviz.model.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import Pick
from smolviz.sampling.settings import Settings, random_seed
from smolviz.session.events import Callback, Change, Mailbox
from smolviz.session.predictor import Predictor
from smolviz.session.request import Request
from smolviz.session.slot import Failure, ModelSlot
from smolviz.session.tree import ModelRecord, Place, Prompt
from smolviz.session.view import View
from smolviz.session.work import Work
from smolviz.session.worker import Worker
from smolviz.text import check_length, whole_characters

if TYPE_CHECKING:
    from smolviz.model.model import Model

FIRST_PROMPT = "The capital of France is"
MOST_PINS = 6
_TYPING_PAUSE = 1.5  # Keystrokes closer than this, in seconds, are undone together.


class Notice(NamedTuple):
    text: str
    is_problem: bool = False


def _encode(model: "Model", text: str, chat: bool) -> tuple[Context, str]:
    """A text that the model refuses is kept, with no tokens and the reason as its hint."""
    try:
        return model.encode(text, chat)
    except SmolvizError as error:
        return (), str(error)


class Session:
    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        self.worker = Worker(mailbox)
        self.models = ModelSlot(mailbox, self._model_arrived, partial(self.tell, Change.LOADING))
        self.work = Work(Prompt(ModelRecord(DEFAULT_MODEL), FIRST_PROMPT))
        self.settings = Settings(seed=random_seed())
        self.view = View()
        self.selected: int | None = None
        self.pinned: tuple[int, ...] = ()
        self.sought: tuple[int, ...] = ()  # the tokens that Find is showing
        self.revealed = False
        self.notice: Notice | None = None
        self.next = Request(self.worker, "next", partial(self.tell, Change.NEXT))
        # The prediction that the token in focus came from.
        self.origin = Request(self.worker, "selected", partial(self.tell, Change.SELECTION))
        self._listeners: dict[object, tuple[int, Callback]] = {}
        self._record = self.work.prompt.model
        self._switching = False
        self._last_keystroke: tuple[Place | None, float] = None, 0.0

    # News

    def listen(self, changes: Change, callback: Callback) -> Callback:
        """Call back after any of these changes. Returns a function that ends that."""
        self._listeners[key := object()] = changes.value, callback
        return partial(self._listeners.pop, key)

    def tell(self, changes: Change) -> None:
        news = changes.value
        for key, (wanted, callback) in list(self._listeners.items()):
            if wanted & news and key in self._listeners:  # An earlier callback may have ended it.
                callback()

    def notify(self, notice: Notice | None) -> None:
        self.notice = notice
        self.tell(Change.NOTICE)

    # What is there

    @property
    def model(self) -> "Model | None":
        return self.models.predictor.model if self.models.predictor else None

    @property
    def predictor(self) -> Predictor | None:
        """The loaded model, if the current tokens are its own."""
        return self.models.predictor if self.is_live(self.work.prompt) else None

    def is_live(self, prompt: Prompt) -> bool:
        return self.model is not None and prompt.model.vocabulary is self.model.tokenizer

    @property
    def vocabulary(self) -> Vocabulary:
        return self.work.prompt.model.vocabulary

    @property
    def distribution(self) -> Distribution | None:
        return self.next.under(self.settings)

    @property
    def focus(self) -> int:
        """The position of the selected token, or else of the last."""
        return len(self.work.context) - 1 if self.selected is None else self.selected

    @property
    def watched(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.pinned + self.sought))

    @property
    def hidden(self) -> bool:
        return self.view.guess_first and not self.revealed

    # Settings and view

    def change_settings(self, **values: Any) -> None:
        self.use_settings(replace(self.settings, **values))

    def use_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings = settings
            self.tell(Change.SETTINGS)

    def change_view(self, **values: Any) -> None:
        self.use_view(replace(self.view, **values))

    def use_view(self, view: View) -> None:
        if view != self.view:
            self.revealed &= view.guess_first == self.view.guess_first
            self.view = view
            self.tell(Change.VIEW)

    def reveal(self) -> None:
        self.revealed = True
        self.tell(Change.VIEW)

    def pin(self, tokens: Iterable[int]) -> None:
        self.pinned = tuple(dict.fromkeys(tokens))[-MOST_PINS:]
        self.tell(Change.VIEW)

    def seek(self, tokens: Iterable[int]) -> None:
        self.sought = tuple(tokens)
        self.tell(Change.VIEW)

    def select(self, position: int | None) -> None:
        self.selected = position
        self._ask_for_origin()
        self.tell(Change.SELECTION)

    # The text

    def set_prompt(self, text: str, *, chat: bool | None = None, typed: bool = False) -> None:
        check_length(len(text), self.model.engine.context_limit if self.model else None)
        place, last_time = self._last_keystroke
        in_burst = place is self.work.place and time.monotonic() - last_time < _TYPING_PAUSE
        prompt = self._prompt_for(text, self.work.prompt.chat if chat is None else chat)
        self.go_to(prompt, merge=typed and in_burst)
        self._last_keystroke = (prompt if typed else None), time.monotonic()

    def go_to(self, place: Place, *, merge: bool = False) -> None:
        self.work.go_to(place, merge=merge)
        self._moved()

    def keep_first(self, length: int) -> None:
        """Return to the point after `length` tokens, even inside the prompt."""
        prompt = self.work.prompt
        if length >= len(prompt.tokens):
            self.go_to(self.work.step_at(length - 1) or prompt)
            return
        # The ids stay as they are: tokenising their text again could give others.
        tokens = prompt.tokens[:length]
        self.go_to(self._adopt(Prompt(prompt.model, self.vocabulary.text(tokens), False, tokens)))

    def grow(self, picks: Iterable[Pick], *, merge: bool = False) -> None:
        try:
            self.work.grow(picks, merge=merge)
        finally:
            self._moved(jump=False)

    def delete(self, place: Place) -> None:
        self.work.delete(place)
        self._moved()

    def undo(self) -> None:
        self._retrace(self.work.undo)

    def redo(self) -> None:
        self._retrace(self.work.redo)

    def use_work(self, work: Work) -> None:
        self.work = work
        self._record = ModelRecord("")
        self._moved()

    def _retrace(self, move: Callable[[], None]) -> None:
        move()
        prompt = self.work.prompt
        if self.model and not prompt.children and not self.is_live(prompt):
            # Only the words are wanted back, not the model that was loaded then.
            self.work.stand_at(self._prompt_for(prompt.text, prompt.chat))
        self._moved()

    def _prompt_for(self, text: str, chat: bool) -> Prompt:
        model, current = self.model, self.work.prompt
        awaited = self.models.loading and not self._switching and not self.is_live(current)
        if model is None or awaited:
            return Prompt(ModelRecord(current.model.name), whole_characters(text), chat)
        record = current.model if self.is_live(current) else ModelRecord.of(model)
        chat &= model.chat is not None
        return self._adopt(
            Prompt(record, whole_characters(text), chat, *_encode(model, text, chat))
        )

    def _adopt(self, new: Prompt) -> Prompt:
        """The tree's own copy of this prompt, if it has one. Else this, with any scores known."""

        def identity(prompt: Prompt) -> tuple[str, str, bool, Context]:
            return prompt.model.revision, prompt.text, prompt.chat, prompt.tokens

        for prompt in self.work.tree.prompts:
            if identity(prompt) == identity(new):
                return prompt
        old = self.work.prompt
        if old.model.revision == new.model.revision:
            new.verdicts += old.verdicts[: max(0, shared_length(old.tokens, new.tokens) - 1)]
        return new

    def _moved(self, jump: bool = True) -> None:
        changes = Change.TEXT | Change.NEXT | Change.SELECTION
        record = self.work.prompt.model
        if record is not self._record:
            self._find_model_for(record)
            changes |= Change.MODEL
        self.selected, self.revealed = None, False
        self.next.ask(self.predictor, self.work.context)
        self._ask_for_origin()
        self.tell(changes | Change.JUMP if jump else changes)

    def _ask_for_origin(self) -> None:
        shown = self.selected is not None or self.work.steps
        self.origin.ask(self.predictor, self.work.context[: self.focus] if shown else ())

    # The model

    def switch_model(self, name: str) -> None:
        """Carry the prompt over to another model, downloading it if need be."""
        if self.model and self.model.name == name:
            self.models.abandon()
            if not self.predictor:
                self.set_prompt(self.work.prompt.text)
        else:
            self._switching = True
            self.models.load(name, may_download=True)

    def use_toy(self) -> None:
        if self.models.loading:
            self._switching = True
            self.models.load_stand_in("toy")
        else:
            self.switch_model("toy")

    def keep_loaded_model(self) -> None:
        if self.model:
            self.switch_model(self.model.name)

    def _find_model_for(self, record: ModelRecord) -> None:
        """Have the model that made the current tokens loaded, if that needs no download."""
        if record.revision != self._record.revision:
            self.pinned = self.sought = ()
        self._record = record
        model, prompt = self.model, self.work.prompt
        same_size = model and record.vocabulary.size == model.tokenizer.size
        if model and same_size and record.revision == model.revision:
            record.vocabulary = model.tokenizer
            if not prompt.tokens:  # A file does not record why.
                prompt.hint = _encode(model, prompt.text, prompt.chat)[1]
            if not self._switching:
                self.models.abandon()
        elif model and record.name == model.name and not prompt.children:
            self.models.abandon()
            self.work.stand_at(self._prompt_for(prompt.text, prompt.chat))
            self._find_model_for(self.work.prompt.model)
        elif model and record.name == model.name:
            message = f"This text was made with another revision of {title_of(record.name)}."
            self.models.fail(Failure(record.name, message))
        elif self.models.loading and (self._switching or self.models.loading.name == record.name):
            pass
        else:
            self._switching = False
            first_launch = record.name == DEFAULT_MODEL and not record.revision
            self.models.load(record.name, may_download=first_launch)

    def _model_arrived(self) -> None:
        prompt, model = self.work.prompt, self.model
        assert model
        if prompt.model.revision != model.revision and (self._switching or not prompt.tokens):
            self._switching = True
            carried = self._prompt_for(prompt.text, prompt.chat)
            (self.work.go_to if prompt.children else self.work.stand_at)(carried)
        self._switching = self.models.loading is not None
        self._record = ModelRecord("", prompt.model.revision)
        self._moved(jump=bool(prompt.tokens))
        self.tell(Change.LOADING)
