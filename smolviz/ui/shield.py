"""Keeps an exception in an event handler from killing the program.

PySide6 6.12 can crash when one escapes from a method that Qt calls. Slots are not affected.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any


def _shield(handler: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(handler)
    def shielded_handler(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return False

    return shielded_handler


def shielded[Class: type](cls: Class) -> Class:
    for name, member in list(vars(cls).items()):
        if name.endswith("Event") or name in ("event", "paint", "data", "insertFromMimeData"):
            setattr(cls, name, _shield(member))
    return cls
