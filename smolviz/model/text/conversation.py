"""The messages of a chat, and the OpenAI-style list that holds them."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from smolviz.errors import SmolvizError
from smolviz.text import check_length, quoted_end, read_prompt, whole_characters

_ROLES = "system", "user", "assistant", "developer", "tool"


class Message(Struct, frozen=True, forbid_unknown_fields=True):
    """One turn."""

    role: str
    content: str


class Conversation(Struct, frozen=True):
    """What stands around the user's last message, which is the prompt."""

    earlier: tuple[Message, ...] = ()
    prefill: str = ""  # The reply begins so.

    def __bool__(self) -> bool:
        return bool(self.earlier or self.prefill)

    @property
    def length(self) -> int:
        return len(self.prefill) + sum(len(each.role) + len(each.content) for each in self.earlier)

    @property
    def system(self) -> str | None:
        return (
            self.earlier[0].content if self.earlier and self.earlier[0].role == "system" else None
        )

    def with_system(self, text: str | None) -> Conversation:
        """With None, the template may use a system message of its own."""
        first = () if text is None else (Message("system", whole_characters(text)),)
        return Conversation((*first, *self.earlier[self.system is not None :]), self.prefill)

    def messages(self, last: str) -> list[Message]:
        return [*self.earlier, Message("user", last)]


NO_CONVERSATION = Conversation()


def to_json(messages: list[Message]) -> str:
    return json.dumps(msgspec.to_builtins(messages), ensure_ascii=False, indent=1)


def looks_like_messages(text: str) -> bool:
    return text.lstrip().startswith(("[", "{")) and '"role"' in text and '"content"' in text


def read_messages(path: Path) -> tuple[str, Conversation, str]:
    """And a caveat, if the file's encoding was a guess."""
    text, _, caveat = read_prompt(path)
    return *parse_messages(text, path.name), caveat


def parse_messages(text: str, name: str) -> tuple[str, Conversation]:
    check_length(len(text))
    try:
        return from_list(json.loads(text), name)
    except json.JSONDecodeError as error:
        raise SmolvizError(f"{name} is not a JSON list of messages: {error}.") from error
    except RecursionError as error:
        raise SmolvizError(f"{name} is nested too deeply to be a list of messages.") from error


def from_list(given: Any, name: str) -> tuple[str, Conversation]:
    """A list, or a request that has one. A last message by the assistant is to be continued."""
    listed = given.get("messages") if isinstance(given, dict) else given
    if not isinstance(listed, list | tuple) or not listed:
        raise SmolvizError(f'{name} needs a list such as [{{"role": "user", "content": "Hello"}}].')
    if isinstance(given, dict) and given.get("tools"):
        raise SmolvizError(f"{name} has tools, which smolviz cannot put in a template.")
    messages = [_message(each, f"Message {at} of {name}") for at, each in enumerate(listed, 1)]
    prefill = messages.pop().content if messages[-1].role == "assistant" else ""
    if not messages or messages[-1].role != "user":
        raise SmolvizError(f"{name} must end with the user's message, or with one reply after it.")
    return messages[-1].content, Conversation(tuple(messages[:-1]), prefill)


def _message(given: Any, name: str) -> Message:
    if not isinstance(given, dict) or not isinstance(given.get("role"), str):
        raise SmolvizError(f"{name} has no role.")
    if given["role"] not in _ROLES:
        raise SmolvizError(
            f"{name} has the role {quoted_end(given['role'])}, which is none of "
            f"{', '.join(_ROLES)}."
        )
    if given.get("tool_calls"):
        raise SmolvizError(f"{name} has tool calls, which smolviz cannot put in a template.")
    content = given.get("content")
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = [part.get("text") if isinstance(part, dict) else None for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise SmolvizError(f"{name} has content that is not text.")
    return Message(given["role"], whole_characters("\n".join(map(str, texts))))
