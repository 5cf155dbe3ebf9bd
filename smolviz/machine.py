"""How much of this computer smolviz may use. taskset or a container can allow less than it has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_GROUPS, _OWN_GROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _limits(name: str) -> Iterator[float]:
    """Those of this process's control group, and of the groups above it."""
    with suppress(OSError):
        own = Path(_OWN_GROUP.read_text().rpartition("0::/")[2].strip())
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # No limit is written as "max".
                amount, *period = map(int, (_GROUPS / group / name).read_text().split())
                yield amount / math.prod(period)


def usable_cores() -> int:
    return math.ceil(min([os.process_cpu_count() or 1, *_limits("cpu.max")]))


def usable_memory() -> float:
    import psutil

    return min([psutil.virtual_memory().total, *_limits("memory.max")])
