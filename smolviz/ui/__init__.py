"""All of Qt. `window/` frames the `tabs/`, which lay out `panels/`, which draw the session."""

import sys

# Shiboken walks sys.modules as it loads, and aborts the program if the model's loader imports
# something meanwhile. So for this one import, threads change over only when they wait.
_usual_interval = sys.getswitchinterval()
sys.setswitchinterval(5)
try:
    import shiboken6  # noqa: F401
finally:
    sys.setswitchinterval(_usual_interval)
