"""Requests to Python and Linux that keep the window quick and the machine unburdened."""

import ctypes
import gc
import os
import sys


def yield_to_window() -> None:
    """Lower this thread's priority, and that of the threads that it starts."""
    if sys.platform == "linux":  # Elsewhere it would lower the whole process.
        os.nice(8)


def shorten_collections() -> None:
    """Once the imports are done, keep the garbage collector off them, and its pauses brief."""
    gc.freeze()
    gc.set_threshold(5000)


def return_freed_memory() -> None:
    """glibc would keep hundreds of megabytes of a freed model for itself."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
