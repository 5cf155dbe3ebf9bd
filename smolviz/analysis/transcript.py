"""A text as a model has it: the prompt's tokens and scores, and the picks that follow."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.model.text.conversation import NO_CONVERSATION, Conversation
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.records import Pick
from smolviz.text import quoted_end

if TYPE_CHECKING:
    from smolviz.model.model import Model


@dataclass(eq=False)
class ModelRecord:
    """The model that some ids belong to. It need not be loaded, or on this computer."""

    name: str
    revision: str = ""  # empty until the model has been loaded
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary(0))

    @classmethod
    def of(cls, model: Model) -> ModelRecord:
        return cls(model.name, model.revision, model.tokenizer)


class Scored(NamedTuple):
    """Some of a prompt's scores, and how many come before them."""

    first: int
    scores: list[TokenScore]


@dataclass(eq=False, repr=False, slots=True)
class Prompt:
    """The words that a text starts from, in one model's tokens."""

    model: ModelRecord
    text: str
    chat: bool = False
    tokens: Context = ()  # empty while there is no model, or if it refuses the text
    hint: str = ""
    scores: list[TokenScore] = field(default_factory=list)  # from the second token, as scored
    contradicted: bool = False  # Its file was edited, and the tokens spell another text.
    off: str = ""  # the parts that were off for its scores; a session's prompts have none
    conversation: Conversation = NO_CONVERSATION  # It is kept, but not read, while chat is off.

    def add(self, item: Progress | Scored) -> None:
        """Take a result of `score`."""
        if isinstance(item, Scored) and item.first <= len(self.scores):
            self.scores += item.scores[len(self.scores) - item.first :]

    @property
    def unscored(self) -> int:
        return max(0, len(self.tokens) - 1 - len(self.scores))

    def contradiction(self) -> str:
        if not self.contradicted:
            return ""
        return (
            f"The file's prompt says {quoted_end(self.text)}, but its tokens spell "
            f"{quoted_end(self.model.vocabulary.text(self.tokens))}. All the numbers are for the "
            "tokens."
        )


class Transcript(NamedTuple):
    """One whole text: a prompt and the picks that follow it."""

    prompt: Prompt
    picks: list[Pick]

    def tokens(self) -> Context:
        return *self.prompt.tokens, *(pick.token for pick in self.picks)

    def text(self) -> str:
        return self.opening() + self.prompt.model.vocabulary.text(pick.token for pick in self.picks)

    def ending(self) -> str:
        """What to know it by. Every chat's prompt ends in the same words of its template."""
        return self.prompt.text if self.prompt.chat and not self.picks else self.text()

    def opening(self) -> str:
        prompt = self.prompt
        wrapped = prompt.chat and prompt.tokens
        return prompt.model.vocabulary.text(prompt.tokens) if wrapped else prompt.text
