"""Runs commands in the Debian root that holds Wine, and in Wine there."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
HOME = PROJECT / ".wine"
DEBIAN = HOME / "debian"
PREFIX = DEBIAN / "prefix"
DRIVE = PREFIX / "drive_c"
CHECKOUT = DRIVE / "smolviz"
PYTHON = r"C:\python\python.exe"

# Left on, these wait for an answer or for a download. The last two are replaced in gaps.py.
_OVERRIDES = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase,mscms=n,b"
# Wine writes its registry to disk as its server stops.
_ON_A_SCREEN = """
    Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1920x1080x24 3>/tmp/display 2>/dev/null &
    until [ -s /tmp/display ]; do kill -0 $! || exit 1; sleep 0.1; done
    DISPLAY=:$(cat /tmp/display) wine "$@"
    status=$?
    wineserver --kill
    wineserver --wait
    exit $status
"""


def inside(path):
    """What the Debian root calls one of its own paths."""
    return str("/" / path.relative_to(DEBIAN))


def in_debian(*command, cwd=DEBIAN):
    environment = {
        key: value
        for key, value in os.environ.items()
        if key.startswith("HF_HUB_") or key.lower().endswith("_proxy")
    } | {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "DEBIAN_FRONTEND": "noninteractive",
        "WINEPREFIX": inside(PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": _OVERRIDES,
        "WINEPATH": r"C:\python\Library\bin",  # conda keeps OpenSSL and libffi there.
    }
    private = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    enter = ["sh", HERE / "enter.sh", DEBIAN, "env", f"--chdir={inside(cwd)}"]
    subprocess.run([*private, *enter, *command], env=environment, check=True)


def in_wine(*command, cwd=DEBIAN):
    in_debian("sh", "-c", _ON_A_SCREEN, "sh", *command, cwd=cwd)
