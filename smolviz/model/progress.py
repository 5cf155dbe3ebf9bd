"""News of slow work."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Progress(NamedTuple):
    """How far some slow work has come."""

    activity: str
    done: int = 0
    total: int = 0  # 0 when the amount is unknown
    unit: Literal["", "bytes", "tokens"] = ""


# It may raise Cancelled, which is how the work is stopped.
type Report = Callable[[Progress], None]
