"""Build both frozen editions and the wheel into dist/, then smoke-test them."""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from windows.installer import write_script

from smolviz import __version__
from smolviz.model.download import download
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import slug
from smolviz.model.files.source import REVISION_FILE, find
from smolviz.paths import RESOURCES

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
STAGED = ROOT / "build" / "staged"
DIST = ROOT / "dist"
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
SLIM_LIMITS = {"packed": 90e6, "unpacked": 260e6}


def stage_model():
    download(DEFAULT_MODEL, lambda _: None)
    source, target = find(DEFAULT_MODEL), STAGED / "models" / slug(DEFAULT_MODEL)
    target.mkdir(parents=True)
    # The weights may be apart from the rest, in the Hugging Face cache.
    for path in filter(Path.is_file, source.files):
        shutil.copyfile(path, target / path.name)
    (target / REVISION_FILE).write_text(source.revision)


def stage_icon():
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    if suffix := {"windows": "ico", "macos": "icns"}.get(SYSTEM):
        reader = QImageReader(str(RESOURCES / "icons" / "smolviz.svg"))
        reader.setScaledSize(QSize(256, 256))
        assert reader.read().save(str(STAGED / f"icon.{suffix}"))


def write_checksum(product):
    with product.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{product}.sha256").write_bytes(f"{checksum}  {product.name}\n".encode())


def name_of(edition):
    return f"smolviz-{__version__}-{edition}-{SYSTEM}-{platform.machine().lower()}"


def find_makensis():
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    return (
        shutil.which("makensis")
        or shutil.which("makensis", path=usual)
        or sys.exit(
            "The installers need NSIS. Run winget install NSIS.NSIS, or add --archives-only."
        )
    )


def make_installer(edition, makensis):
    """Without makensis, its script is left in build/."""
    installer = DIST / f"{name_of(edition)}-setup.exe"
    folder, icon = DIST / f"smolviz-{edition}", STAGED / "icon.ico"
    script = write_script(folder, installer, icon, edition, __version__)
    if makensis:
        subprocess.run([makensis, "-V2", "-WX", "-NOCD", script], cwd=ROOT, check=True)
        write_checksum(installer)
    return installer


def pack(edition):
    folder = DIST / f"smolviz-{edition}{'.app' * (SYSTEM == 'macos')}"
    if SYSTEM == "linux":
        for name in ("install.sh", "smolviz.desktop"):
            shutil.copy(HERE / name, folder)
        # A Python built from source carries 25 MB of debugging symbols.
        python = [*folder.glob("_internal/libpython*"), *folder.glob("_internal/python*/*/*.so")]
        subprocess.run(["strip", "--strip-debug", *python], check=True)
    if SYSTEM == "windows":
        (folder / "console.exe").rename(folder / "smolviz.com")
    # Weights hardly compress, so xz would spend minutes on the full edition for little.
    kind = "zip" if SYSTEM == "windows" else "xztar" if edition == "slim" else "gztar"
    archive = Path(shutil.make_archive(DIST / name_of(edition), kind, DIST, folder.name))
    write_checksum(archive)
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    sizes = {
        "packed": archive.stat().st_size,
        "unpacked": sum(path.stat().st_size for path in files),
    }
    print(
        archive.name,
        ", ".join(f"{size / 1e6:.0f} MB {state}" for state, size in sizes.items()),
        flush=True,
    )
    if (
        edition == "slim"
        and SYSTEM != "macos"
        and any(sizes[key] > SLIM_LIMITS[key] for key in sizes)
    ):
        sys.exit(f"The slim edition is over its limits, {SLIM_LIMITS}.")
    return archive


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edition", choices=["slim", "full"], help="pack and test only this one")
    about = "make no installer or wheel, and run no smoke test"
    parser.add_argument("--archives-only", action="store_true", help=about)
    arguments = parser.parse_args()
    editions = [arguments.edition] if arguments.edition else ["slim", "full"]
    makensis = find_makensis() if SYSTEM == "windows" and not arguments.archives_only else None
    for folder in (ROOT / "build", DIST):
        shutil.rmtree(folder, ignore_errors=True)
    stage_model()
    stage_icon()
    python = [sys.executable, "-m"]
    subprocess.run(
        [*python, "PyInstaller", "--log-level=WARN", HERE / "smolviz.spec"], cwd=ROOT, check=True
    )
    products = [pack(edition) for edition in editions]
    if SYSTEM == "windows":
        products += [make_installer(edition, makensis) for edition in editions]
    if arguments.archives_only:
        return
    if not arguments.edition:
        subprocess.run([*python, "build"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        products += [*DIST.glob("*.whl"), f"git+{ROOT.as_uri()}"]
    subprocess.run([*python, "tests.smoke", *products], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
