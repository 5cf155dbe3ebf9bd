"""Keeping the window ahead of the model when they share cores."""

import os
import sys


def yield_to_window() -> None:
    """Lower this thread's priority, and that of the threads that it starts."""
    if sys.platform == "linux":  # Elsewhere it would lower the whole process.
        os.nice(8)
