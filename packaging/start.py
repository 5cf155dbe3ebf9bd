"""Set smolviz up in .venv, with only Python and git on the machine, and then run something.

python3 packaging/start.py [ARGUMENTS]     smolviz itself
python3 packaging/start.py test [...]      the tests
python3 packaging/start.py check           ruff, mypy and import-linter
python3 packaging/start.py build [...]     the frozen editions, smoke-tested
python3 packaging/start.py benchmark [...]
python3 packaging/start.py windows [...]   the tests and the builds, under Wine
"""

import hashlib
import os
import platform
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
# There are no wheels for a 32-bit or a free-threaded Python.
IS_RIGHT = (
    "import sys; sys.exit(sys.maxsize < 2**32 or 'free-threading' in sys.version"
    f" or not sys.version.startswith('{VERSION}.'))"
)
IS_SOUND = (
    "import sys; from importlib.util import find_spec;"
    "sys.exit(not all(map(find_spec, ['pip', 'smolviz', 'numpy', 'onnxruntime', 'PySide6'])))"
)
SYSTEMS = (
    "smolviz runs on 64-bit Windows 10 or later, on macOS 14 or later with Apple silicon, and on "
    "Linux with glibc 2.34 or later (2.39 on ARM)."
)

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
    "windows": [[PYTHON, "packaging/windows"]],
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


def works(*command):
    try:
        return not subprocess.run(command, cwd=ROOT, capture_output=True, check=False).returncode
    except OSError:
        return False


def install_python_packages(developing):
    sources = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    recipe = f"{VERSION} {hashlib.sha256(sources).hexdigest()} {ROOT}"  # It cannot be moved.
    stamp = VENV / "installed.txt"
    installed = stamp.read_text("utf-8") if stamp.exists() else ""
    is_sound = installed.startswith(f"{VERSION} ") and works(PYTHON, "-Ic", IS_SOUND)
    if is_sound and installed in (f"{recipe} {developing}", f"{recipe} True"):
        return
    print("Installing Python packages into .venv. This happens once.", file=sys.stderr, flush=True)
    run(sys.executable, "-m", "venv", *[] if is_sound else ["--clear"], VENV)
    # Only ready-made wheels, so a system that has none is told so at once.
    pip = [PYTHON, "-m", "pip", "install", "--only-binary=:all:", "--constraint", str(PINS)]
    project = ["--editable", ".[dev]" if developing else "."]
    # Its progress must stay out of any CSV on standard output.
    if subprocess.run(pip + project, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"The packages could not be installed. Check the network. {SYSTEMS}")
    stamp.write_text(f"{recipe} {developing}", "utf-8")


def system_problem():
    """Which builds ONNX Runtime and Qt have decides this."""

    def is_before(version, *least):
        return tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) < least

    machine = platform.machine().lower()
    if sys.platform == "darwin":
        if machine != "arm64":
            return "This is an Intel Mac, or a Python for one."
        return "This macOS is too old." * is_before(platform.mac_ver()[0], 14)
    if machine not in ("x86_64", "amd64", "aarch64", "arm64"):
        return f"This computer's processor is {machine}."
    if sys.platform == "linux":
        name, version = platform.libc_ver()
        if name != "glibc" or is_before(version, 2, 39 if machine == "aarch64" else 34):
            return f"This Linux has {f'glibc {version}' if name == 'glibc' else 'no glibc'}."
    return ""


def hand_over():
    """Run this script again in the Python that smolviz needs."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    unlisted = sorted(pyenv.glob(f"versions/{VERSION}*/bin/python"))
    for python in (
        [f"python{VERSION}"],
        ["py", f"-{VERSION}"],
        ["python3"],
        ["python"],
        *([each] for each in unlisted),
    ):
        if works(*python, "-c", IS_RIGHT):
            # A version manager's stub goes by the folder, so it is asked what it stands for.
            asking = [
                *python,
                "-c",
                "import os, sys; sys.stdout.buffer.write(os.fsencode(sys.executable))",
            ]
            again = [os.fsdecode(subprocess.check_output(asking, cwd=ROOT)), *sys.argv]
            sys.exit(subprocess.run(again, check=False).returncode)
    sys.exit(
        f"smolviz needs the usual 64-bit Python {VERSION}, and this is {sys.version.split()[0]}. "
        f"Install {VERSION} beside it, then run this command again."
    )


def main():
    if not works(sys.executable, "-Sc", IS_RIGHT):
        hand_over()
    if problem := system_problem():
        sys.exit(f"{problem} {SYSTEMS}")
    task = sys.argv[1] if sys.argv[1:] and sys.argv[1] in TASKS else ""
    packages = QT_PACKAGES + TEST_PACKAGES * bool(task) + ["binutils"] * (task == "build")
    try:
        import ensurepip  # noqa: F401
    except ImportError:  # Debian ships it separately.
        packages.append(f"python3.{sys.version_info.minor}-venv")
    if task == "build" and sys.base_prefix == "/usr":  # PyInstaller needs it as a library.
        packages.append(f"libpython{VERSION}")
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
