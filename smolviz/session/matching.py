"""Keeps the text and the loaded model in agreement: tokens mean nothing to another model."""

from typing import TYPE_CHECKING

from smolviz.errors import SmolvizError
from smolviz.model.catalog import DEFAULT_MODEL, title_of
from smolviz.model.engine import Context, shared_length
from smolviz.session.slot import Failure, ModelSlot
from smolviz.session.tree import ModelRecord, Prompt
from smolviz.session.work import Work
from smolviz.text import whole_characters

if TYPE_CHECKING:
    from smolviz.model.model import Model


def _encode(model: "Model", text: str, chat: bool) -> tuple[Context, str]:
    """A text that the model refuses is kept, with no tokens and the reason as its hint."""
    try:
        return model.encode(text, chat)
    except SmolvizError as error:
        return (), str(error)


def adopt(work: Work, new: Prompt, *, typed: bool = False) -> Prompt:
    """The tree's own copy of this prompt, if it has one. Else this, with any scores known."""

    def identity(prompt: Prompt) -> tuple[str, str, bool, Context]:
        return prompt.model.revision, prompt.text, prompt.chat, prompt.tokens

    for prompt in work.tree.prompts:
        # Typing may only be passing through a kept prompt, and the next key would edit it away.
        can_take = prompt.children or prompt is work.prompt or not typed
        if can_take and identity(prompt) == identity(new):
            return prompt
    old = work.prompt
    if old.model.revision == new.model.revision and not new.verdicts:
        new.verdicts = old.verdicts[: max(0, shared_length(old.tokens, new.tokens) - 1)]
    return new


class Matching:
    def __init__(self, slot: ModelSlot) -> None:
        # Normally the model follows the text. While the user switches, the text follows the model.
        self.switching = False
        self._slot = slot

    def is_live(self, prompt: Prompt) -> bool:
        model = self._slot.model
        return model is not None and prompt.model.vocabulary is model.tokenizer

    def prompt_for(self, work: Work, text: str, chat: bool, *, typed: bool = False) -> Prompt:
        """A text in the loaded model's tokens, or with none while its own model is on the way."""
        model, current = self._slot.model, work.prompt
        awaited = self._slot.loading and not self.switching and not self.is_live(current)
        if model is None or awaited:
            return Prompt(ModelRecord(current.model.name), whole_characters(text), chat)
        record = current.model if self.is_live(current) else ModelRecord.of(model)
        chat &= model.chat is not None
        prompt = Prompt(record, whole_characters(text), chat, *_encode(model, text, chat))
        return adopt(work, prompt, typed=typed)

    def retokenised(self, work: Work) -> Prompt:
        return self.prompt_for(work, work.prompt.text, work.prompt.chat)

    def find_model(self, work: Work) -> None:
        """Have the model that made the current tokens loaded, if that needs no download."""
        slot, model, prompt, record = self._slot, self._slot.model, work.prompt, work.prompt.model
        same_size = model and record.vocabulary.size == model.tokenizer.size
        if model and same_size and model.is_revision(record.revision):
            record.revision, record.vocabulary = model.revision, model.tokenizer
            if not prompt.tokens:  # A file does not record why.
                prompt.hint = _encode(model, prompt.text, prompt.chat)[1]
            if not self.switching:
                slot.abandon()
        elif model and record.name == model.name and not prompt.children:
            slot.abandon()
            work.stand_at(self.retokenised(work), rewrite=True)
            self.find_model(work)
        elif model and record.name == model.name:
            message = f"This text was made with another revision of {title_of(record.name)}."
            slot.fail(Failure(record.name, message))
        elif not (slot.loading and (self.switching or slot.loading.name == record.name)):
            self.switching = False
            first_launch = record.name == DEFAULT_MODEL and not record.revision
            slot.load(record.name, may_download=first_launch)

    def carry_over(self, work: Work) -> None:
        """Give the text to a model that has just arrived, if it was waiting for one."""
        prompt, model = work.prompt, self._slot.model
        assert model
        if not model.is_revision(prompt.model.revision) and (self.switching or not prompt.tokens):
            self.switching = True
            move = work.go_to if prompt.children else work.stand_at
            move(self.retokenised(work), rewrite=True)
        self.switching = self._slot.loading is not None
