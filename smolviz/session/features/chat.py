"""Editing a conversation, and carrying it on."""

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import shared_length
from smolviz.model.text.conversation import Conversation, Message
from smolviz.session.features.player import Player
from smolviz.session.history.tree import TreeNode
from smolviz.session.notices import CURRENT_PROMPT
from smolviz.session.session import Session
from smolviz.text import whole_characters


class Chat:
    """Each change makes a new prompt, which the template writes out whole, as a server would."""

    def __init__(self, session: Session, player: Player) -> None:
        self._session = session
        self._player = player
        self._edited: tuple[TreeNode, int] | None = None

    @property
    def conversation(self) -> Conversation:
        return self._session.history.prompt.conversation

    @property
    def has_ended(self) -> bool:
        history, predictor = self._session.history, self._session.predictor
        return bool(
            predictor and history.steps and history.context[-1] in predictor.model.end_tokens
        )

    @property
    def generated(self) -> str:
        """The reply after its prefill, without its end token."""
        steps = self._session.history.steps
        tokens = (step.pick.token for step in steps[: len(steps) - self.has_ended])
        return self._session.vocabulary.text(tokens)

    def messages(self) -> list[Message]:
        """With the reply, if it has begun."""
        asked = self.conversation.messages(self._session.history.prompt.text)
        reply = self.conversation.prefill + self.generated
        return asked + [Message("assistant", reply)] * bool(reply or self.has_ended)

    def edit_system(self, text: str) -> None:
        self._type(self.conversation.with_system(text or None))

    def edit_prefill(self, text: str) -> None:
        self._type(replace(self.conversation, prefill=whole_characters(text)))

    def edit_turn(self, index: int, text: str) -> None:
        """The first keystroke makes a branch, so the turn as it was can be gone back to."""
        history, turns = self._session.history, list(self.conversation.earlier)
        turns[index] = Message(turns[index].role, whole_characters(text))
        self._type(
            replace(self.conversation, earlier=tuple(turns)),
            branch=self._edited != (history.node, index),
        )
        self._edited = history.node, index

    def ask_again(self, index: int) -> None:
        """Go back to one of the user's earlier messages."""
        turns = self.conversation.earlier
        self._session.set_conversation(turns[index].content, Conversation(turns[:index]))

    def start_over(self) -> None:
        self._session.set_conversation("", Conversation().with_system(self.conversation.system))

    def send(self) -> None:
        """The typed message follows the reply, and the model answers it."""
        session, history = self._session, self._session.history
        *_, last = turns = self.messages()
        if not session.view.message.strip():
            return
        if last.role != "assistant" and last.content:
            raise SmolvizError("Your last message has no reply yet. Press Play first.")
        written = history.context[: len(history.context) - self.has_ended] if history.steps else ()
        earlier = turns if last.role == "assistant" else turns[:-1]
        session.set_conversation(session.view.message, Conversation(tuple(earlier)))
        session.change_view(message="")
        if history.context and (same := shared_length(written, history.context)) < len(written):
            text = (
                "The chat template has tokenised the reply again, as a server would. From position "
                f"{same:,} its ids are not those that were generated, which stay under Branches."
            )
            session.notices.show(CURRENT_PROMPT, text, "caveat")
        self._player.toggle()

    def _type(self, conversation: Conversation, *, branch: bool = False) -> None:
        text = self._session.history.prompt.text
        self._session.set_prompt(text, typed=True, conversation=conversation, branch=branch)
