"""Two requests to Linux that keep a model from burdening the window and the machine."""

import ctypes
import os
import sys


def yield_to_window() -> None:
    """Lower this thread's priority, and that of the threads that it starts."""
    if sys.platform == "linux":  # Elsewhere it would lower the whole process.
        os.nice(8)


def return_freed_memory() -> None:
    """glibc would keep hundreds of megabytes of a freed model for itself."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
