"""Keeps the text and the loaded model in agreement: tokens mean nothing to another model.

From        When                                               To
any         the user chooses a model that must be loaded       SWITCHING
any         the text is the loaded model's, or can be made so  MATCHED, unless SWITCHING
any         the text is another model's, which starts loading  WAITING, unless that is under way
any         the text has steps from another revision           WAITING, with a failure
SWITCHING   the model arrives, and takes the prompt            MATCHED; a stand-in keeps SWITCHING
WAITING     the model arrives                                  as for a new text

A load that fails leaves the state as it is, so that Retry means what the first try meant.
"""

from enum import Enum, auto
from typing import TYPE_CHECKING

from smolviz.analysis.transcript import ModelRecord, Prompt
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context, shared_length
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import title_of
from smolviz.model.text.conversation import Conversation
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.tree import PromptNode
from smolviz.session.loading.slot import Failure, ModelSlot
from smolviz.text import whole_characters

if TYPE_CHECKING:
    from smolviz.model.model import Model


class State(Enum):
    """Which of the two must give way."""

    MATCHED = auto()
    WAITING = auto()  # The model follows the text.
    SWITCHING = auto()  # The text follows the model.


class _Fit(Enum):
    """How a prompt stands to the loaded model."""

    SAME_FILES = auto()
    ONLY_WORDS = auto()  # It names this model, and has no steps to be true to.
    OTHER_REVISION = auto()
    OTHER_MODEL = auto()


def _fit(prompt: PromptNode, model: Model | None) -> _Fit:
    record = prompt.model
    if model is None:
        return _Fit.OTHER_MODEL
    if record.vocabulary.size == model.tokenizer.size and model.is_revision(record.revision):
        return _Fit.SAME_FILES
    if record.name != model.name:
        return _Fit.OTHER_MODEL
    return _Fit.OTHER_REVISION if prompt.children else _Fit.ONLY_WORDS


def _encode(model: Model, text: str, prompt: Prompt) -> tuple[Context, str]:
    """A text that the model refuses is kept, with no tokens and the reason as its hint."""
    try:
        return model.encode(text, prompt.chat, prompt.conversation)
    except SmolvizError as error:
        return (), str(error)


def adopt(history: EditHistory, new: PromptNode, *, typed: bool = False) -> PromptNode:
    """The tree's own copy of this prompt, if it has one. Else this, with any scores known."""

    def identity(prompt: PromptNode) -> object:
        return prompt.model.revision, prompt.text, prompt.chat, prompt.conversation, prompt.tokens

    for prompt in history.tree.prompts:
        # Typing may only be passing through a kept prompt, and the next key would edit it away.
        can_take = prompt.children or prompt is history.prompt or not typed
        if can_take and identity(prompt) == identity(new):
            return prompt
    old = history.prompt
    if old.model.revision == new.model.revision and not new.scores:
        new.scores = old.scores[: max(0, shared_length(old.tokens, new.tokens) - 1)]
    return new


class Matching:
    """The state machine above. Its events are `choose`, `text_changed` and `model_arrived`."""

    def __init__(self, slot: ModelSlot) -> None:
        self.state = State.WAITING
        self._slot = slot

    def is_live(self, prompt: Prompt) -> bool:
        model = self._slot.model
        return model is not None and prompt.model.vocabulary is model.tokenizer

    def prompt_for(
        self,
        history: EditHistory,
        text: str,
        chat: bool,
        conversation: Conversation,
        *,
        typed: bool = False,
    ) -> PromptNode:
        """A text in the loaded model's tokens, or with none while its own model is on the way."""
        model, current = self._slot.model, history.prompt
        if model is None or (self.state is State.WAITING and self._slot.loading):
            return PromptNode(
                ModelRecord(current.model.name),
                whole_characters(text),
                chat,
                conversation=conversation,
            )
        record = current.model if self.is_live(current) else ModelRecord.of(model)
        chat &= model.chat is not None
        prompt = PromptNode(record, whole_characters(text), chat, conversation=conversation)
        prompt.tokens, prompt.hint = _encode(model, text, prompt)
        return adopt(history, prompt, typed=typed)

    def retokenised(self, history: EditHistory, *, chat: bool = False) -> PromptNode:
        prompt = history.prompt
        return self.prompt_for(history, prompt.text, chat or prompt.chat, prompt.conversation)

    def choose(self, name: str, *, stand_in: bool = False) -> None:
        """A stand-in serves until the model that is on its way arrives."""
        slot, model = self._slot, self._slot.model
        if stand_in:
            self.state = State.SWITCHING
            slot.load_stand_in(name)
        elif model and model.name == name and not model.changed_on_disk():
            self._stop_loading()
        else:
            self.state = State.SWITCHING
            slot.load(name, may_download=True)

    def text_changed(self, history: EditHistory) -> None:
        """Have the model that made the current tokens loaded, if that needs no download."""
        slot, model, prompt = self._slot, self._slot.model, history.prompt
        record = prompt.model
        match _fit(prompt, model):
            case _Fit.SAME_FILES if model:
                record.revision, record.vocabulary = model.revision, model.tokenizer
                if not prompt.tokens:  # A file does not record why.
                    prompt.hint = _encode(model, prompt.text, prompt)[1]
                if self.state is State.WAITING:
                    self._stop_loading()
            case _Fit.ONLY_WORDS:
                self._stop_loading()
                history.stand_at(self.retokenised(history), rewrite=True)
                self.text_changed(history)
            case _Fit.OTHER_REVISION:
                self.state = State.WAITING
                message = f"This text was made with another revision of {title_of(record.name)}."
                slot.fail(Failure(record.name, message))
            case _Fit.OTHER_MODEL if not (self.state is State.SWITCHING and slot.loading):
                self.state = State.WAITING
                first_launch = record.name == DEFAULT_MODEL and not record.revision
                slot.load(record.name, may_download=first_launch)

    def model_arrived(self, history: EditHistory) -> None:
        prompt, model = history.prompt, self._slot.model
        assert model
        was_chosen = self.state is State.SWITCHING  # Choosing a chat model turns Chat on.
        takes_prompt = was_chosen or not prompt.tokens
        self.state = State.SWITCHING if self._slot.loading else State.MATCHED
        if takes_prompt and not model.is_revision(prompt.model.revision):
            move = history.go_to if prompt.children else history.stand_at
            move(self.retokenised(history, chat=was_chosen), rewrite=True)

    def _stop_loading(self) -> None:
        self.state = State.MATCHED
        self._slot.abandon()
