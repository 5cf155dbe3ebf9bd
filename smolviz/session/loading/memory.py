"""Giving memory back to the system."""

import ctypes
import sys


def return_freed_memory() -> None:
    """glibc would keep hundreds of megabytes of a freed model for itself."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
