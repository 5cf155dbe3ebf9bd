"""A chat model's own template. It comes from a stranger, so it runs in a sandbox, on a clock."""

import json
import sys
import time
from datetime import datetime
from types import FrameType
from typing import Any, NoReturn

from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from smolviz.errors import SmolvizError

_SECONDS = 1.0
_LONGEST = 2_000_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """These can fill the memory in one operation, where no clock could stop them."""
        sizes = [len(each) if hasattr(each, "__len__") else abs(each) for each in (left, right)]
        if operator == "**" or (sum(sizes) if operator == "+" else sizes[0] * sizes[1]) > _LONGEST:
            _refuse("it builds too much text")
        return super().call_binop(context, operator, left, right)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


class ChatTemplate:
    """Wraps a message as the model saw messages in training."""

    def __init__(self, source: str, special_tokens: dict[str, str]) -> None:
        # The same dialect as transformers, so that the ids are the same.
        self._sandbox = _Sandbox(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._sandbox.filters["tojson"] = lambda value, indent=None: json.dumps(
            value, ensure_ascii=False, indent=indent
        )
        self._sandbox.globals.update(
            special_tokens,
            raise_exception=_refuse,
            strftime_now=lambda form: datetime.now().strftime(form),
            tools=None,
            documents=None,
        )
        self._source = source
        self._template: Any = None

    def wrap(self, message: str) -> str:
        """The user's message as the model was trained to receive it, ready for the reply."""
        deadline = time.thread_time() + _SECONDS

        def watch(_frame: FrameType, _event: str, _argument: Any) -> Any:
            if time.thread_time() > deadline:
                _refuse("it takes too long")
            return watch

        tracer = sys.gettrace()
        try:
            self._template = self._template or self._sandbox.from_string(self._source)
            sys.settrace(watch)
            messages = [{"role": "user", "content": message}]
            return str(self._template.render(messages=messages, add_generation_prompt=True))
        except Exception as error:  # A template can raise anything.
            raise SmolvizError(f"The model's chat template failed: {error}") from error
        finally:
            sys.settrace(tracer)
