"""The state that every panel shows, and the actions that change it."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from smolviz.analysis.find import Found, find_tokens
from smolviz.analysis.predictor import Predictor
from smolviz.analysis.transcript import ModelRecord, Prompt, Transcript
from smolviz.errors import SmolvizError
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import canonical
from smolviz.model.text.conversation import Conversation
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import Settings, random_seed
from smolviz.session.events import Callback, Change
from smolviz.session.examples import FIRST_PROMPT
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.tree import PromptNode, TreeNode
from smolviz.session.history.workspace import Workspace
from smolviz.session.loading.matching import Matching, State, adopt
from smolviz.session.loading.slot import ModelSlot
from smolviz.session.notices import CURRENT_PROMPT, CURRENT_TEXT, Notices
from smolviz.session.threads.mailbox import Mailbox
from smolviz.session.threads.request import Request
from smolviz.session.threads.worker import Worker
from smolviz.session.view import View
from smolviz.text import check_length

if TYPE_CHECKING:
    from smolviz.model.model import Model

MOST_PINS = 6
_TYPING_PAUSE = 1.5  # Keystrokes closer than this, in seconds, are undone together.


def _changed(old: Struct, new: Struct) -> set[str]:
    return {key for key in old.__struct_fields__ if getattr(old, key) != getattr(new, key)}


class Session:
    """The open workspace, its model, and the predictions that are on screen."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        self.worker = Worker(mailbox)
        self.models = ModelSlot(
            mailbox, self.worker, self._model_arrived, partial(self.emit, Change.LOADING)
        )
        self.notices = Notices(mailbox, partial(self.emit, Change.NOTICE))
        history = EditHistory(PromptNode(ModelRecord(DEFAULT_MODEL), FIRST_PROMPT))
        self.workspace = Workspace(history, Settings(seed=random_seed()), View(inside="layers"))
        self.found = Found([])  # what Find is showing
        self.revealed = False
        self.next = Request(self.worker, "next", partial(self.emit, Change.NEXT))
        # The prediction that the token in focus came from.
        self.origin = Request(self.worker, "selected", partial(self.emit, Change.SELECTION))
        # While parts are off: the coming token by the whole model.
        self.whole_next = Request(self.worker, "whole", partial(self.emit, Change.NEXT))
        self.rescored: Prompt | None = None  # the text, if it was recorded with other parts off
        self._listeners: dict[object, tuple[int, Callback]] = {}
        self._prompt = self.history.prompt
        self._vocabulary_size = 0
        self._matching = Matching(self.models)
        self._last_keystroke: tuple[TreeNode | None, float] = None, 0.0

    # News

    def listen(self, changes: Change, callback: Callback) -> Callback:
        """Call back after any of these changes. Returns a function that ends that."""
        self._listeners[key := object()] = changes.value, callback
        return partial(self._listeners.pop, key)

    def emit(self, changes: Change) -> None:
        news = changes.value
        for key, (wanted, callback) in list(self._listeners.items()):
            if wanted & news and key in self._listeners:  # An earlier callback may have ended it.
                callback()

    # What is there

    @property
    def history(self) -> EditHistory:
        return self.workspace.history

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def view(self) -> View:
        return self.workspace.view

    @property
    def selected(self) -> int | None:
        return self.workspace.selected

    @property
    def pinned(self) -> tuple[int, ...]:
        """Ids mean nothing to another model, so each has its own pins."""
        record = self.history.prompt.model
        pins = self.workspace.pins.get(record.revision, ()) if self.predictor else ()
        return tuple(token for token in pins if token < record.vocabulary.size)

    @property
    def model(self) -> Model | None:
        return self.models.model

    @property
    def whole_predictor(self) -> Predictor | None:
        """The loaded model, if the current tokens are its own."""
        return self.models.predictor if self.is_live(self.history.prompt) else None

    @property
    def predictor(self) -> Predictor | None:
        """That model, without the parts that are switched off."""
        whole = self.whole_predictor
        with suppress(SmolvizError):  # They are another model's, and are about to be dropped.
            return whole.without(self.settings.off) if whole else None
        return None

    def score_at(self, position: int) -> TokenScore | None:
        """By the model as it is now."""
        step = self.history.step_at(position)
        if (step.pick.settings.off if step else "") == self.settings.off or not self.predictor:
            return self.history.score_at(position)
        scores = self.rescored.scores if self.rescored else []
        return scores[position - 1] if 0 < position <= len(scores) else None

    def is_live(self, prompt: Prompt) -> bool:
        return self._matching.is_live(prompt)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.history.prompt.model.vocabulary

    @property
    def distribution(self) -> Distribution | None:
        return self.next.under(self.settings)

    @property
    def focus(self) -> int:
        """The position of the selected token, or else of the last."""
        return len(self.history.context) - 1 if self.selected is None else self.selected

    @property
    def watched(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys([*self.pinned, *self.found.tokens]))

    @property
    def end_token(self) -> int | None:
        """Of the model's end tokens, the one that it now finds likeliest."""
        if not (self.predictor and self.next.cached):
            return None
        return max(
            self.predictor.model.end_tokens,
            key=self.next.cached.prediction.logits.__getitem__,
            default=None,
        )

    @property
    def hidden(self) -> bool:
        return self.view.guess_first and not self.revealed

    # Settings and view

    def change_settings(self, **values: Any) -> None:
        self.use_settings(replace(self.settings, **values))

    def use_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            self.notices.settle(changed := _changed(self.settings, settings))
            self.workspace.settings = settings
            if "off" in changed:
                self._moved(Change.JUMP | Change.SETTINGS, stay=True)
            else:
                self.emit(Change.SETTINGS)

    def change_view(self, **values: Any) -> None:
        self.use_view(replace(self.view, **values))

    def use_view(self, view: View) -> None:
        if view != self.view:
            self.revealed &= view.guess_first == self.view.guess_first
            self.notices.settle(_changed(self.view, view))
            if view.tab != self.view.tab:
                self.notices.clear_refusals()
            self.workspace.view = view
            self._find()
            self.emit(Change.VIEW)

    def reveal(self) -> None:
        self.revealed = True
        self.emit(Change.VIEW)

    def pin(self, tokens: Iterable[int]) -> None:
        pins, wanted = self.workspace.pins, tuple(dict.fromkeys(tokens))
        revision, dropped = self.history.prompt.model.revision, wanted[:-MOST_PINS]
        pins.pop(revision, None)
        if wanted:
            pins[revision] = wanted[-MOST_PINS:]
        if dropped:
            labels = " ".join(map(self.vocabulary.label, dropped))
            text = f"{MOST_PINS} tokens can be pinned at once. Unpinned: {labels}"
            self.notices.replace("pins", text, "confirmation")
        self.emit(Change.VIEW)

    def _find(self) -> None:
        predictor, view = self.predictor, self.view
        self.found = Found([])
        if predictor and view.find:
            self.found = find_tokens(predictor.model.tokenizer, view.find)

    def select(self, position: int | None) -> None:
        """A click can land on a token that has just gone."""
        self.workspace.selected = (
            position if 0 <= (position or 0) < len(self.history.context) else None
        )
        self._ask_for_origin()
        self.emit(Change.SELECTION)

    # The text

    def set_prompt(
        self,
        text: str,
        *,
        chat: bool | None = None,
        typed: bool = False,
        conversation: Conversation | None = None,
        branch: bool = False,
    ) -> None:
        """With `branch` the old prompt stays, even if it has no steps."""
        if conversation is None:
            conversation = self.history.prompt.conversation
        check_length(
            len(text) + conversation.length, self.model.engine.context_limit if self.model else None
        )
        node, last_time = self._last_keystroke
        in_burst = node is self.history.node and time.monotonic() - last_time < _TYPING_PAUSE
        chat = self.history.prompt.chat if chat is None else chat
        prompt = self._matching.prompt_for(self.history, text, chat, conversation, typed=typed)
        # Only editing a prompt replaces it. One that comes from elsewhere goes beside it.
        rewrite = not branch and (typed or text == self.history.prompt.text)
        self.history.go_to(prompt, merge=typed and in_burst and not branch, rewrite=rewrite)
        self._moved()
        self._last_keystroke = (prompt if typed else None), time.monotonic()

    def set_conversation(self, text: str, conversation: Conversation) -> None:
        if self.predictor and not self.predictor.model.chat:
            raise SmolvizError(
                f"{self.predictor.model.title} has no chat template. Choose a chat model first, "
                "such as SmolLM2-135M-Instruct."
            )
        self.set_prompt(text, chat=True, conversation=conversation, branch=True)

    def go_to(self, node: TreeNode) -> None:
        self.history.go_to(node)
        self._moved()

    def visit(self, transcript: Transcript) -> None:
        """Add a whole text to the tree, and go to its end."""
        prompt = adopt(self.history, PromptNode.of(transcript.prompt))
        moves = prompt is not self.history.node
        self.history.go_to(prompt)
        try:
            self.history.grow(transcript.picks, merge=moves)
        finally:
            self._moved()

    def keep_first(self, length: int) -> None:
        """Return to the point after `length` tokens, even inside the prompt."""
        prompt = self.history.prompt
        if length >= len(prompt.tokens):
            self.go_to(self.history.step_at(length - 1) or prompt)
            return
        if not self.predictor:
            raise SmolvizError("The prompt can only be cut while its model is loaded.")
        # The ids stay as they are: tokenising their text again could give others.
        tokens = prompt.tokens[:length]
        shorter = PromptNode(prompt.model, self.predictor.model.text_for(tokens), False, tokens)
        self.go_to(adopt(self.history, shorter))

    def grow(self, picks: Iterable[Pick], *, merge: bool = False) -> None:
        try:
            self.history.grow(picks, merge=merge)
        finally:
            self._moved(Change.TEXT)

    def delete(self, node: TreeNode) -> None:
        self.history.delete(node)
        self._moved()

    def undo(self) -> None:
        self._retrace(self.history.undo)

    def redo(self) -> None:
        self._retrace(self.history.redo)

    def use_workspace(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._vocabulary_size = 0
        self.notices.clear_refusals()
        self._moved(Change.JUMP | Change.MODEL | Change.SETTINGS | Change.RUNS, stay=True)

    def _retrace(self, move: Callable[[], None]) -> None:
        move()
        prompt = self.history.prompt
        if self.model and not prompt.children and not self.is_live(prompt):
            # Only the words are wanted back, not the model that was loaded then.
            self.history.stand_at(self._matching.retokenised(self.history), rewrite=True)
        self._moved()

    def _moved(self, changes: Change = Change.JUMP, *, stay: bool = False) -> None:
        """With `stay` the text is as it was left, and so is its selection."""
        context = self.history.context
        if Change.MODEL in changes or self.history.prompt.model is not self._prompt.model:
            self._matching.text_changed(self.history)
            changes |= Change.MODEL | Change.VIEW
        changes |= self._drop_missing_parts() | self._drop_foreign_bias()
        if Change.MODEL in changes:
            self._find()
        if not stay or context != self.history.context:
            self.workspace.selected = None
        if self.revealed:
            self.revealed = False
            changes |= Change.VIEW
        coming = self.history.context, len(self.history.steps)
        self.next.ask(self.predictor, *coming, afresh=Change.MODEL in changes)
        self.whole_next.ask(self.whole_predictor if self.settings.off else None, *coming)
        self._ask_for_origin()
        if Change.JUMP in changes:
            self.notices.clear(CURRENT_TEXT)
        if self.history.prompt is not self._prompt:
            # Its model's arrival makes a new prompt of the same words.
            if self.history.prompt.text != self._prompt.text:
                self.notices.clear(CURRENT_PROMPT)
            self._prompt = self.history.prompt
            self.notices.replace("contradiction", self._prompt.contradiction(), "caveat")
        self.emit(changes | Change.TEXT | Change.NEXT | Change.SELECTION)

    def _drop_missing_parts(self) -> Change:
        try:
            if whole := self.whole_predictor:
                whole.without(self.settings.off)
        except SmolvizError as error:
            self.notices.replace("off", f"{self.settings.off} cannot be switched off. {error}")
            self.workspace.settings = replace(self.settings, off="")
            return Change.SETTINGS
        return Change(0)

    def _drop_foreign_bias(self) -> Change:
        """Its ids would mean other tokens in another vocabulary."""
        old, new = self._vocabulary_size, self.vocabulary.size
        self._vocabulary_size = new or old
        if not (self.settings.logit_bias and old and new and old != new):
            return Change(0)
        text = f"The logit bias ({self.settings.logit_bias}) is off, as this model has other ids."
        self.notices.replace("foreign bias", text, "caveat")
        self.workspace.settings = replace(self.settings, logit_bias="")
        return Change.SETTINGS

    def _ask_for_origin(self) -> None:
        shown = self.selected is not None or self.history.steps
        before = self.history.context[: self.focus] if shown else ()
        self.origin.ask(self.predictor, before, self.history.generated_in(before))

    # The model

    def switch_model(self, name: str) -> None:
        """Carry the prompt over to another model, downloading it if need be."""
        if self.settings.off and not (self.model and self.model.name == canonical(name)):
            self.change_settings(off="")  # One model's parts mean nothing in another.
        self._matching.choose(name)
        if self._matching.state is State.MATCHED and not self.predictor:
            self.set_prompt(self.history.prompt.text, chat=True)

    def use_toy(self) -> None:
        if self.models.loading:
            self._matching.choose("toy", stand_in=True)
        else:
            self.switch_model("toy")

    def keep_loaded_model(self) -> None:
        if self.model:
            self.switch_model(self.model.name)

    def _model_arrived(self) -> None:
        before = self.history.prompt
        self._matching.model_arrived(self.history)
        changes = Change.MODEL | Change.LOADING
        # Presses that were made while a prompt waited for its first tokens still count.
        changes |= Change.JUMP if before.tokens else Change.TEXT
        self._moved(changes, stay=self.history.prompt is before)
