"""The ways in which a caller can give a prompt."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.text.conversation import NO_CONVERSATION, Conversation, from_list, read_messages
from smolviz.text import Decoded, read_prompt, whole_characters

type File = str | os.PathLike[str]
type Messages = File | Sequence[Mapping[str, object]] | None


class Given(NamedTuple):
    """A prompt's options, as they came."""

    prompt: str | None
    prompt_file: File | None
    chat: bool
    system: str | None
    messages: Messages
    prefill: str | None

    @property
    def file(self) -> File | None:
        return self.messages if isinstance(self.messages, str | os.PathLike) else self.prompt_file

    @property
    def is_chat(self) -> bool:
        return self.chat or [self.system, self.messages, self.prefill].count(None) < 3

    def read(
        self, warn: Callable[[str], object], read_file: Callable[[Path], Decoded] = read_prompt
    ) -> tuple[str, bool, Conversation]:
        """The text, whether it is a chat, and what stands around it."""
        if [self.prompt, self.prompt_file, self.messages].count(None) != 2:
            raise SmolvizError("Give one prompt: either a string, a prompt_file or messages.")
        for name in ("prompt", "system", "prefill"):
            if not isinstance(value := getattr(self, name), str | None):
                raise SmolvizError(f"The {name} must be a string, not a {type(value).__name__}.")
        text, around, caveat = self.prompt or "", NO_CONVERSATION, ""
        if self.prompt_file is not None:
            text, _, caveat = read_file(Path(self.prompt_file))
        elif isinstance(self.messages, str | os.PathLike):
            text, around, caveat = read_messages(Path(self.messages))
        elif self.messages is not None:
            text, around = from_list(self.messages, "messages")
        if caveat:
            warn(caveat)
        if self.system is not None:
            if around.system is not None:
                raise SmolvizError("The messages have a system message already. Leave one out.")
            around = around.with_system(self.system)
        if self.prefill:
            if around.prefill:
                raise SmolvizError("The messages end with a reply already. Leave out the prefill.")
            around = Conversation(around.earlier, whole_characters(self.prefill))
        return text, self.is_chat, around
