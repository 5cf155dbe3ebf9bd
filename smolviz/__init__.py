"""See how a real language model picks its next token.

`smolviz.load("toy").sample("Alice", steps=4, seed=2)` gives a table. See docs/python.md.
"""

import os
from typing import TYPE_CHECKING, Any

from smolviz.errors import SmolvizError

if TYPE_CHECKING:
    from smolviz.api import export, load, train

__all__ = ["SmolvizError", "export", "load", "train"]
__version__ = "0.2.0"

# These libraries read their switches once, on import, so they are set before any module loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    """NumPy loads only when the API is used, so that the command line can set it up first."""
    if name not in __all__:
        raise AttributeError(f"module 'smolviz' has no attribute {name!r}")
    from smolviz import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
