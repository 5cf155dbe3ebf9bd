"""Keeps the text and the loaded model in agreement: tokens mean nothing to another model."""

from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context, shared_length
from smolviz.model.files.catalog import DEFAULT_MODEL, title_of
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.tree import ModelRecord, Prompt
from smolviz.session.loading.slot import Failure, ModelSlot
from smolviz.text import whole_characters

if TYPE_CHECKING:
    from smolviz.model.model import Model


def _encode(model: "Model", text: str, chat: bool) -> tuple[Context, str]:
    """A text that the model refuses is kept, with no tokens and the reason as its hint."""
    try:
        return model.encode(text, chat)
    except SmolvizError as error:
        return (), str(error)


def adopt(history: EditHistory, new: Prompt, *, typed: bool = False) -> Prompt:
    """The tree's own copy of this prompt, if it has one. Else this, with any scores known."""

    def identity(prompt: Prompt) -> tuple[str, str, bool, Context]:
        return prompt.model.revision, prompt.text, prompt.chat, prompt.tokens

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
    def __init__(self, slot: ModelSlot) -> None:
        # Normally the model follows the text. While the user switches, the text follows the model.
        self.switching = False
        self._slot = slot

    def is_live(self, prompt: Prompt) -> bool:
        model = self._slot.model
        return model is not None and prompt.model.vocabulary is model.tokenizer

    def prompt_for(
        self, history: EditHistory, text: str, chat: bool, *, typed: bool = False
    ) -> Prompt:
        """A text in the loaded model's tokens, or with none while its own model is on the way."""
        model, current = self._slot.model, history.prompt
        awaited = self._slot.loading and not self.switching and not self.is_live(current)
        if model is None or awaited:
            return Prompt(ModelRecord(current.model.name), whole_characters(text), chat)
        record = current.model if self.is_live(current) else ModelRecord.of(model)
        chat &= model.chat is not None
        prompt = Prompt(record, whole_characters(text), chat, *_encode(model, text, chat))
        return adopt(history, prompt, typed=typed)

    def retokenised(self, history: EditHistory) -> Prompt:
        return self.prompt_for(history, history.prompt.text, history.prompt.chat)

    def find_model(self, history: EditHistory) -> None:
        """Have the model that made the current tokens loaded, if that needs no download."""
        slot, model, prompt, record = (
            self._slot,
            self._slot.model,
            history.prompt,
            history.prompt.model,
        )
        same_size = model and record.vocabulary.size == model.tokenizer.size
        if model and same_size and model.is_revision(record.revision):
            record.revision, record.vocabulary = model.revision, model.tokenizer
            if not prompt.tokens:  # A file does not record why.
                prompt.hint = _encode(model, prompt.text, prompt.chat)[1]
            if not self.switching:
                slot.abandon()
        elif model and record.name == model.name and not prompt.children:
            slot.abandon()
            history.stand_at(self.retokenised(history), rewrite=True)
            self.find_model(history)
        elif model and record.name == model.name:
            message = f"This text was made with another revision of {title_of(record.name)}."
            slot.fail(Failure(record.name, message))
        elif not (slot.loading and (self.switching or slot.loading.name == record.name)):
            self.switching = False
            first_launch = record.name == DEFAULT_MODEL and not record.revision
            slot.load(record.name, may_download=first_launch)

    def carry_over(self, history: EditHistory) -> None:
        """Give the text to a model that has just arrived, if it was waiting for one."""
        prompt, model = history.prompt, self._slot.model
        assert model
        if not model.is_revision(prompt.model.revision) and (self.switching or not prompt.tokens):
            self.switching = True
            move = history.go_to if prompt.children else history.stand_at
            move(self.retokenised(history), rewrite=True)
        self.switching = self._slot.loading is not None
