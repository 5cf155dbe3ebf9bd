"""Gathers the licence of everything that went into a frozen build."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_IN_RESOURCES = ("smolviz", "pyside6_essentials", "shiboken6")


def collect_licences(entries, folder):
    """`entries` are PyInstaller's (name, source, kind). Returns the files written."""
    sources = {Path(source).resolve() for _, source, _ in entries if source}
    texts = {"Python": _python_licence()}
    for gather in (_of_conda_packages, _of_python_packages, _of_system_libraries):
        texts |= gather(sources)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text, "utf-8")
    return [folder / f"{name}.txt" for name in texts]


def _python_licence():
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    for folder in folders:
        for name in ("LICENSE.txt", "LICENSE_PYTHON.txt"):  # The second is conda's, on Windows.
            if (folder / name).exists():
                return (folder / name).read_text("utf-8")
    sys.exit(f"Python's licence must be shipped, and is in neither {folders[0]} nor {folders[1]}.")


def _of_conda_packages(sources):
    """conda's Python takes OpenSSL and the like from packages of their own."""
    prefix, texts = Path(sys.base_prefix).resolve(), {}
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        if record["name"] == "python" or sources.isdisjoint(
            prefix / name for name in record["files"]
        ):
            continue
        stores = Path(record.get("extracted_package_dir", prefix)), prefix / "pkgs" / path.stem
        files = [file for store in stores for file in sorted(store.glob("info/licenses/**"))]
        notices = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        title = f"{record['name']} {record['version']}"
        texts[record["name"]] = "\n\n".join([title, *dict.fromkeys(notices or [record["license"]])])
    return texts


def _of_python_packages(sources):
    texts = {}
    for package in metadata.distributions():
        files = [Path(file.locate()).resolve() for file in package.files or []]
        is_bundled = package.name == "pyinstaller" or not sources.isdisjoint(files)
        if is_bundled and package.name.lower() not in _IN_RESOURCES:
            notices = [
                path.read_text("utf-8", "replace")
                for path in files
                if _LICENCE_FILE.search(path.name) and path.suffix not in (".py", ".pyc")
            ]
            stated = package.metadata.get("License-Expression") or package.metadata.get("License")
            stated = stated or "; ".join(
                line
                for line in package.metadata.get_all("Classifier", [])
                if line.startswith("License")
            )
            texts[package.name] = "\n\n".join(
                [f"{package.name} {package.version}", *(notices or [stated])]
            )
    return texts


def _of_system_libraries(sources):
    if not shutil.which("dpkg-query"):
        return {}
    patterns = [
        f"*/{path.name}"
        for path in sources
        if path.is_relative_to("/usr/lib") and ".so" in path.name
    ]
    found = subprocess.run(
        ["dpkg-query", "--search", *patterns], capture_output=True, text=True, check=False
    )
    packages = {line.partition(":")[0] for line in found.stdout.splitlines()}
    notices = {name: Path("/usr/share/doc", name, "copyright") for name in packages}
    return {
        name: path.read_text("utf-8", "replace") for name, path in notices.items() if path.exists()
    }
