"""A chat model's own template. It comes from a stranger, so it runs in a sandbox, on a clock."""

import json
import sys
import time
from collections.abc import Sequence
from datetime import datetime
from types import FrameType
from typing import Any, NoReturn

import msgspec
from jinja2.ext import Extension
from jinja2.nodes import Node, Scope
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from smolviz.errors import SmolvizError
from smolviz.model.text.conversation import Message

_SECONDS = 1.0
_LONGEST = 2_000_000
_MARK = "\ue000"


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """These can fill the memory in one operation, where no clock could stop them."""
        sizes = [len(each) if hasattr(each, "__len__") else abs(each) for each in (left, right)]
        if operator == "**" or (sum(sizes) if operator == "+" else sizes[0] * sizes[1]) > _LONGEST:
            _refuse("it builds too much text")
        return super().call_binop(context, operator, left, right)


class _Generation(Extension):
    """{% generation %} only marks a reply for training."""

    tags = {"generation"}  # noqa: RUF012  Jinja wants a set here.

    def parse(self, parser: Parser) -> Node:
        line = next(parser.stream).lineno
        return Scope(
            parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line
        )


def _to_json(
    value: object, ensure_ascii: bool = False, indent: int | None = None, **layout: Any
) -> str:
    if not isinstance(indent, int | None) or (indent or 0) > 100:
        _refuse("it builds too much text")
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **layout)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


class ChatTemplate:
    """Wraps messages as the model saw them in training."""

    def __init__(self, source: str, special_tokens: dict[str, str]) -> None:
        # The same dialect as transformers, so that the ids are the same.
        self._sandbox = _Sandbox(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols", _Generation],
        )
        self._sandbox.filters["tojson"] = _to_json
        self._sandbox.globals.update(
            special_tokens,
            raise_exception=_refuse,
            strftime_now=lambda form: datetime.now().strftime(form),
            tools=None,
            documents=None,
        )
        self._source = source
        self._template: Any = None

    def wrap(self, messages: Sequence[Message], prefill: str = "") -> str:
        """The messages as the model was trained to receive them, ready for the reply."""
        if not prefill:
            return self._render(messages, ask_for_reply=True)
        # The reply is written out as a whole turn, and cut at a mark after its last character.
        begun = Message("assistant", f"{prefill}{_MARK} ")
        text, mark, rest = self._render([*messages, begun], ask_for_reply=False).rpartition(_MARK)
        if not mark:
            raise SmolvizError("The model's chat template leaves out the reply's beginning.")
        return text if rest.startswith(" ") else text.rstrip()  # Some templates trim a message.

    def _render(self, messages: Sequence[Message], *, ask_for_reply: bool) -> str:
        deadline = time.thread_time() + _SECONDS

        def watch(_frame: FrameType, _event: str, _argument: Any) -> Any:
            if time.thread_time() > deadline:
                _refuse("it takes too long")
            return watch

        tracer = sys.gettrace()
        try:
            self._template = self._template or self._sandbox.from_string(self._source)
            sys.settrace(watch)
            listed = msgspec.to_builtins(list(messages))
            return str(self._template.render(messages=listed, add_generation_prompt=ask_for_reply))
        except Exception as error:  # A template can raise anything.
            raise SmolvizError(f"The model's chat template failed: {error}") from error
        finally:
            sys.settrace(tracer)
