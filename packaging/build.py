"""Build both frozen editions and the wheel into dist/, then smoke-test them."""

import argparse
import hashlib
import platform
import shutil
import subprocess
import sys
from pathlib import Path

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
    name = DIST / f"smolviz-{__version__}-{edition}-{SYSTEM}-{platform.machine().lower()}"
    archive = Path(shutil.make_archive(name, kind, DIST, folder.name))
    with archive.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{archive}.sha256").write_text(f"{checksum}  {archive.name}\n")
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
    if (edition, SYSTEM) == ("slim", "linux") and any(
        sizes[key] > SLIM_LIMITS[key] for key in sizes
    ):
        sys.exit(f"The slim edition is over its limits, {SLIM_LIMITS}.")
    return archive


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edition", choices=["slim", "full"], help="pack and test only this one")
    edition = parser.parse_args().edition
    for folder in (ROOT / "build", DIST):
        shutil.rmtree(folder, ignore_errors=True)
    stage_model()
    stage_icon()
    python = [sys.executable, "-m"]
    subprocess.run(
        [*python, "PyInstaller", "--log-level=WARN", HERE / "smolviz.spec"], cwd=ROOT, check=True
    )
    products = [pack(each) for each in ([edition] if edition else ["slim", "full"])]
    if not edition:
        subprocess.run([*python, "build"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        products += [*DIST.glob("*.whl"), f"git+{ROOT.as_uri()}"]
    subprocess.run([*python, "tests.smoke", *products], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
