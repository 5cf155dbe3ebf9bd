"""Where the frozen program starts."""

import os
import sys
import traceback

from smolviz.cli import main

# A windowed program on Windows has no streams, and libraries write to them without looking.
for name in ("stdout", "stderr"):
    if sys.platform == "win32" and getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115

if sys.platform == "linux" and os.environ.get("DISPLAY"):
    os.environ["QT_QPA_PLATFORM"] = "xcb"  # The build carries no Wayland support.

try:
    sys.exit(main())
except Exception:  # main has shown it. On Windows, PyInstaller would show it again.
    traceback.print_exc()
    sys.exit(1)
