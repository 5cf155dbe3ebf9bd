"""Sets up Wine, a Windows Python and the pinned packages. What is already done is kept."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

from gaps import fill_gaps
from packaging.requirements import Requirement
from wine import CHECKOUT, DEBIAN, DRIVE, HERE, HOME, PREFIX, PROJECT, PYTHON, in_debian, in_wine

_RELEASE = "trixie"  # Debian 13, for Wine 10
_PACKAGES = """
    wine wine64 xvfb nsis binutils-mingw-w64-x86-64 fonts-liberation fonts-dejavu-core
    libxcursor1 libxi6 libxrandr2 libxrender1 libxfixes3 libxcomposite1 libxinerama1
""".split()  # noqa: SIM905
_VERSION = (PROJECT / ".python-version").read_text().strip()
_PINS = PROJECT / "packaging" / "pins.txt"
_PYTHON_FOLDER = DRIVE / "python"
_WINDOWS = {
    "os_name": "nt",
    "sys_platform": "win32",
    "platform_system": "Windows",
    "platform_machine": "AMD64",
}


def prepare():
    """A step is done again when what it is made from changes, and so are those after it."""
    steps = [
        ("Debian and Wine", _install_wine, f"{_RELEASE} {_PACKAGES}"),
        ("Python for Windows", _install_python, _VERSION + (HERE / "gaps.py").read_text()),
        ("the Python packages", _install_packages, _PINS.read_text()),
    ]
    recipe = hashlib.sha256()
    for number, (title, install, sources) in enumerate(steps, 1):
        recipe.update(sources.encode())
        stamp = HOME / f"step-{number}.txt"
        if not stamp.exists() or stamp.read_text() != recipe.hexdigest():
            print(f"Installing {title} into {HOME}.", flush=True)
            for later in range(number, len(steps) + 1):
                (HOME / f"step-{later}.txt").unlink(missing_ok=True)
            install()
            stamp.write_text(recipe.hexdigest())
    _copy_checkout()


def _need(program, advice):
    if not shutil.which(program):
        sys.exit(f"Setting Wine up needs {program}. {advice}, then run this command again.")


def _debian_mirror():
    """The one that apt uses here. Without one, debootstrap has its own."""
    if not shutil.which("apt-get"):
        return []
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    return subprocess.check_output(query, text=True).split()[:1]


def _install_wine():
    _need("debootstrap", "Install the package of that name")
    _need("micromamba", "Install it from conda-forge")
    shutil.rmtree(DEBIAN, ignore_errors=True)
    options = "--variant=minbase", "--include=ca-certificates"
    # Its own mounts end with it, so that deleting the folder can never reach /proc or /dev.
    bootstrap = "unshare", "--mount", "debootstrap", *options, _RELEASE, DEBIAN
    subprocess.run([*bootstrap, *_debian_mirror()], check=True, stdout=subprocess.DEVNULL)
    apt = "apt-get", "-qq", "--option=Dpkg::Use-Pty=0", "--option=Dpkg::Options::=--force-unsafe-io"
    in_debian(*apt, "update")
    in_debian(*apt, "install", "--no-install-recommends", *_PACKAGES)
    in_debian(*apt, "clean")


def _install_python():
    _need("micromamba", "Install it from conda-forge")
    shutil.rmtree(PREFIX, ignore_errors=True)
    in_wine("wineboot", "--init")
    # Copies, since links would let a change here reach micromamba's own store.
    create = "micromamba", "create", "--yes", "--quiet", "--always-copy", "--platform=win-64"
    source = "--override-channels", "--channel=conda-forge"
    packages = f"python={_VERSION}", "icu"
    subprocess.run([*create, *source, "--prefix", _PYTHON_FOLDER, *packages], check=True)
    _copy_licences()
    fill_gaps(_PYTHON_FOLDER)


def _copy_licences():
    """micromamba's store is out of Wine's reach, so they go where conda itself keeps them."""
    for record in _PYTHON_FOLDER.glob("conda-meta/*.json"):
        source = Path(json.loads(record.read_bytes())["extracted_package_dir"], "info", "licenses")
        if source.is_dir():
            shutil.copytree(source, _PYTHON_FOLDER / "pkgs" / record.stem / "info" / "licenses")


def _install_packages():
    """pip runs outside Wine, where its settings are. It would read the markers as Linux."""
    lines = _PINS.read_text().splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    wanted = [
        f"{pin.name}{pin.specifier}"
        for pin in pins
        if not pin.marker or pin.marker.evaluate(_WINDOWS)
    ]
    target = _PYTHON_FOLDER / "Lib" / "site-packages"
    shutil.rmtree(target, ignore_errors=True)
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--root-user-action=ignore"
    options = "--no-deps", "--only-binary=:all:", "--platform=win_amd64", f"--target={target}"
    subprocess.run([*pip, *options, "pip", *wanted], check=True)
    (target / "smolviz.pth").write_text("C:\\smolviz\n")
    in_wine(PYTHON, "-m", "pip", "check")


def _copy_checkout():
    """Wine works on a copy, so its caches and builds never mix with Linux's."""
    for path in CHECKOUT.glob("*"):
        if path.is_file():
            path.unlink()
        elif path.name != ".model_cache":
            shutil.rmtree(path)
    git = "git", "-c", f"safe.directory={PROJECT}"  # The clone need not be root's.
    listing = *git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0"):
        if (PROJECT / name).is_file():
            (CHECKOUT / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(PROJECT / name, CHECKOUT / name)
