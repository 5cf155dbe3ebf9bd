"""Set smolviz up in .venv, with only Python and git on the machine, and then run something.

python3 packaging/start.py [ARGUMENTS]     smolviz itself
python3 packaging/start.py test [...]      the tests
python3 packaging/start.py check           ruff, mypy and import-linter
python3 packaging/start.py build [...]     the frozen editions, smoke-tested
python3 packaging/start.py benchmark [...]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
PINS = ROOT / "packaging" / "pins.txt"
VERSION = (ROOT / ".python-version").read_text().strip()

QT_PACKAGES = """
    libegl1 libgl1 libfontconfig1 libglib2.0-0 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0
    libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxcb-randr0 libxcb-xfixes0
""".split()  # noqa: SIM905
TEST_PACKAGES = ["xvfb", "xdotool"]
TASKS = {
    "test": [[PYTHON, "-m", "pytest"]],
    "check": [
        [PYTHON, "-m", "ruff", "check"],
        [PYTHON, "-m", "ruff", "format", "--check"],
        [PYTHON, "-m", "mypy"],
        [str(PROGRAMS / "lint-imports")],
    ],
    "build": [[PYTHON, "packaging/build.py"]],
    "benchmark": [[PYTHON, "-m", "tests.benchmarks"]],
}


def run(*command, cwd=None):
    if status := subprocess.run(command, cwd=cwd, check=False).returncode:
        sys.exit(status)


def install_system_packages(packages):
    """On Debian and Ubuntu. Other systems' desktops have what Qt needs, or say what is missing."""
    if not shutil.which("dpkg-query"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    # Newer releases add t64 to some names.
    present = {
        line.split()[1].removesuffix("t64") for line in lines if line.startswith("installed")
    }
    if not (missing := [name for name in packages if name not in present]):
        return
    sudo = ["sudo"] if os.geteuid() else []
    if sudo:
        print(f"smolviz needs these system packages: {' '.join(missing)}")
        print("Install them with sudo? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            sys.exit(f"Run this, then try again: sudo apt-get install {' '.join(missing)}")
    run(*sudo, "apt-get", "update", "-qq")
    run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", *missing)


def install_python_packages(developing):
    sources = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    recipe = f"{VERSION} {hashlib.sha256(sources).hexdigest()}"
    stamp = VENV / "installed.txt"
    installed = stamp.read_text() if stamp.exists() else ""
    if installed in (f"{recipe} {developing}", f"{recipe} True"):
        return
    print("Installing Python packages into .venv. This happens once.", file=sys.stderr, flush=True)
    afresh = [] if installed.startswith(f"{VERSION} ") else ["--clear"]
    run(sys.executable, "-m", "venv", *afresh, VENV)
    project = ".[dev]" if developing else "."
    run(
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        PINS,
        "--editable",
        project,
        cwd=ROOT,
    )
    stamp.write_text(f"{recipe} {developing}")


def hand_over():
    """Run this script again in the Python that smolviz needs."""
    for python in ([f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if shutil.which(python[0]):
            # A version manager's stub goes by the folder, and may have no Python behind it.
            asking = [*python, "-c", "import sys; sys.stdout.write(sys.executable)"]
            found = subprocess.run(asking, cwd=ROOT, capture_output=True, check=False)
            if not found.returncode:
                again = [os.fsdecode(found.stdout), *sys.argv]
                sys.exit(subprocess.run(again, check=False).returncode)
    sys.exit(
        f"smolviz needs Python {VERSION}, and this is {sys.version.split()[0]}. "
        f"Install {VERSION} beside it, then run this command again."
    )


def main():
    if f"{sys.version_info.major}.{sys.version_info.minor}" != VERSION:
        hand_over()
    task = sys.argv[1] if sys.argv[1:] and sys.argv[1] in TASKS else ""
    packages = QT_PACKAGES + TEST_PACKAGES * bool(task) + ["binutils"] * (task == "build")
    try:
        import ensurepip  # noqa: F401
    except ImportError:  # Debian ships it separately.
        packages.append(f"python3.{sys.version_info.minor}-venv")
    install_system_packages(packages)
    install_python_packages(developing=bool(task))
    if not task:
        run(PYTHON, "-m", "smolviz", *sys.argv[1:])
    for command in TASKS.get(task, []):
        run(*command, *sys.argv[2:], cwd=ROOT)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
