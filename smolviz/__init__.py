"""See how a real language model picks its next token."""

import os

__version__ = "0.1.0"

# These libraries read their switches once, on import, so they are set before any module loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_XET"] = "1"  # Xet transfers cannot be cancelled.
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on the model's cores.
