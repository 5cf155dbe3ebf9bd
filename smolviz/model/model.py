"""A loaded model, and how a prompt becomes its input."""

import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.assembly import Assembly
from smolviz.model.config import Config
from smolviz.model.engines.engine import Context, Engine
from smolviz.model.files.names import title_of
from smolviz.model.files.stamps import have_changed
from smolviz.model.text.conversation import NO_CONVERSATION, Conversation
from smolviz.model.text.tokenizer import Tokenizer
from smolviz.text import check_length, quoted_end, whole_characters

if TYPE_CHECKING:
    from smolviz.model.text.chat import ChatTemplate


class Encoded(NamedTuple):
    """A prompt as token ids."""

    tokens: Context
    hint: str  # something about the tokens that would surprise the person who typed the text


class Model:
    """A tokenizer, an engine and a chat template that belong together."""

    def __init__(self, assembly: Assembly, tokenizer: Tokenizer, engine: Engine) -> None:
        self.name, config = assembly.name, assembly.config
        self.revision = assembly.revision.id
        self._revision = assembly.revision
        self._unchecked = assembly.weights.unchecked
        self.title = title_of(self.name) + (" (approximate)" if engine.approximate else "")
        self._quantisation = config["quantisation"] if assembly.weights.is_gguf else ""
        if self._quantisation.lower() not in self.title.lower():
            self.title += f" ({self._quantisation})"
        self.base = (
            assembly.weights.name
            if assembly.adapter and assembly.adapter is not assembly.weights
            else ""
        )  # of an adapter
        self.tokenizer = tokenizer
        self.engine = engine
        tokenizer.size = engine.vocabulary_size  # Some models score more ids than have a text.
        self.generation_config = assembly.generation_config
        configs = [config, config.get("text_config") or {}, self.generation_config]
        self.end_tokens = frozenset(self._tokens_named("eos_token", configs))
        self._start_tokens = [*self._tokens_named("bos_token", configs), *sorted(self.end_tokens)]
        self.chat = self._read_chat_template()

    def is_revision(self, revision: str) -> bool:
        """Whether a saved session's revision, from any version of smolviz, means these files."""
        return revision in (self._revision.id, self._revision.sampled_id)

    def changed_on_disk(self) -> bool:
        """Whether loading the model again would read other files than these."""
        return have_changed(self._revision.stamps) or self.engine.replaced()

    def text_for(self, tokens: Context) -> str:
        """What to type, with chat off, to get these tokens from `encode`."""
        if tokens == (self.tokenizer.start or tuple(self._start_tokens[:1])):
            return ""
        return self.tokenizer.typed_text(tokens)

    def encode(
        self,
        text: str,
        chat: bool = False,
        conversation: Conversation = NO_CONVERSATION,
        continuation: str = "",
    ) -> Encoded:
        """The prompt's tokens. It is never cut or tidied: one that cannot be run is refused."""
        limit = self.engine.context_limit
        template, wrapped = self.chat if chat else None, whole_characters(text)
        check_length(len(text) + conversation.length * bool(template), limit)
        if template:
            messages = conversation.messages(wrapped)
            text = "\n".join([conversation.prefill, *(each.content for each in messages)])
            self.tokenizer.check_message(text)
            wrapped = template.wrap(messages, conversation.prefill)
        # A template writes its own start token.
        tokens = self.tokenizer.encode(wrapped + continuation, add_start=template is None)
        if len(tokens) > limit:
            raise SmolvizError(
                f"The prompt has {len(tokens):,} tokens, and {self.title} reads at most {limit:,}."
            )
        if tokens and max(tokens) >= self.engine.vocabulary_size:
            label = self.tokenizer.label(max(tokens))
            raise SmolvizError(f"{self.title} has no weights for the token {label}.")
        if not tokens and not self._start_tokens:
            raise SmolvizError(f"{self.title} has no start token, so it needs a prompt.")
        tokens = tokens or (self._start_tokens[0],)
        return Encoded(tokens, self._hint(text, tokens, template is not None))

    def encode_continuation(self, text: str) -> Context:
        """Tokens that spell this and no more. Some tokenizers put a space before a whole text."""
        check_length(len(text))
        tokenizer, text = self.tokenizer, whole_characters(text)
        alone, lead, joined = (
            tokenizer.encode(each, add_start=False) for each in (text, "\n", f"\n{text}")
        )
        for tokens in (alone, joined[len(lead) :]):
            if (
                tokenizer.text(tokens) == text
                and max(tokens, default=0) < self.engine.vocabulary_size
            ):
                return tokens
        raise SmolvizError(f"{self.title} cannot spell {quoted_end(text)} exactly.")

    def _hint(self, text: str, tokens: Context, wrapped: bool) -> str:
        seen = self.tokenizer.text(tokens)
        composed = set(unicodedata.normalize("NFC", text))  # Some tokenizers join accents.
        unseen = sorted(composed - set(unicodedata.normalize("NFC", seen) + " \n\t" * wrapped))
        if unseen:
            names = ", ".join(f"U+{ord(character):04X}" for character in unseen[:5])
            return f"The model cannot see {names}: its tokenizer drops or replaces it."
        if not text and not wrapped:
            return "With no prompt, the model begins from its start token."
        if (blank := {" ": "space", "\n": "new line"}.get(text[-1:])) and not wrapped:
            return f"The {blank} at the end counts as a token, and it changes the prediction."
        # These look like the usual text, and give other tokens.
        if odd := [each for each in composed if each != " " and unicodedata.category(each) == "Zs"]:
            return f"U+{ord(min(odd)):04X} looks like a space, but the model reads other tokens."
        if not unicodedata.is_normalized("NFC", seen):
            return "Some accents are stored apart from their letters, which gives other tokens."
        if self._unchecked:
            return (
                f"smolviz has yet to check whether this model has {' or '.join(self._unchecked)}, "
                "which could change its results. It does so when you next choose the model online."
            )
        start = self.tokenizer.settings.values.get("add_bos_token")
        if not wrapped and start not in (None, bool(self.tokenizer.start)):
            return (
                "The model's add_bos_token disagrees with its tokenizer.json, which decides: "
                f"{'no' if start else 'a'} start token is added."
            )
        if self._quantisation:
            return (
                f"The weights are {self._quantisation}. The arithmetic on them is fp32, so "
                "llama.cpp's own numbers differ a little."
            )
        return ""

    def _tokens_named(self, name: str, configs: list[Config]) -> list[int]:
        found: list[object] = []
        for config in configs:
            value = config.get(f"{name}_id")
            found += value if isinstance(value, list) else [value]
        if name in self.tokenizer.named_tokens:
            found.append(self.tokenizer.token_for(self.tokenizer.named_tokens[name]))
        size = self.engine.vocabulary_size
        return [token for token in found if isinstance(token, int) and 0 <= token < size]

    def _read_chat_template(self) -> ChatTemplate | None:
        template = self.tokenizer.settings.chat_template
        if not template:
            return None
        from smolviz.model.text.chat import ChatTemplate

        return ChatTemplate(template, self.tokenizer.named_tokens)
