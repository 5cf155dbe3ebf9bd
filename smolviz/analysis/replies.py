"""Which of a chat's tokens the assistant wrote."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from smolviz.analysis.transcript import Prompt
from smolviz.model.engines.engine import shared_length

if TYPE_CHECKING:
    from smolviz.model.model import Model


def reply_spans(model: Model, prompt: Prompt) -> Iterator[range]:
    """Each runs from where it is asked for to its end token, or to the prompt's end."""
    assert model.chat
    messages, tokens = prompt.conversation.messages(prompt.text), prompt.tokens
    replies = [at for at, each in enumerate(messages) if at and each.role == "assistant"]
    for before in (*replies, len(messages)):
        asked = model.tokenizer.encode(model.chat.wrap(messages[:before]), add_start=False)
        start = shared_length(asked, tokens)
        ends = (at + 1 for at in range(start, len(tokens)) if tokens[at] in model.end_tokens)
        yield range(start, next(ends, len(tokens)))
