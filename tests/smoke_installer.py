"""The Windows installer's part of the smoke test."""

import subprocess
import winreg
import zipfile
from contextlib import contextmanager
from pathlib import Path

import platformdirs.windows

from tests.desktop import Desktop

SESSION = Path(__file__).parent / "fixtures" / "version-1.smolviz"
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\smolviz"
KEYS = LISTING, r"Software\Classes\.smolviz", r"Software\Classes\smolviz.session"
SHORTCUT = Path(
    platformdirs.windows.get_win_folder("CSIDL_APPDATA"),
    r"Microsoft\Windows\Start Menu\Programs\smolviz.lnk",
)


def check_installer(installer, folder, stranger):
    assert not _keys(), "this test would remove the smolviz that is installed here"
    # NSIS takes a folder only as the last argument, and without quotes.
    install = f'"{installer}" /S /D={folder}'
    uninstall = f'"{folder / "uninstall.exe"}" /S _?={folder}'
    subprocess.run(install, check=True, timeout=600)
    try:
        with zipfile.ZipFile(str(installer).replace("-setup.exe", ".zip")) as archive:
            packed = {name.partition("/")[2] for name in archive.namelist() if name[-1] != "/"}
        assert _files(folder) == packed | {"uninstall.exe"}
        assert _keys() == list(KEYS)
        assert "smolviz.exe" in SHORTCUT.read_text("latin-1")
        assert stranger.table("layers", "Alice", "--model", "toy")[-1]["layer"] == "5"
        _check_file_type(stranger, uninstall)
        _check_failed_launch(folder, stranger)
        (folder / "_internal" / "mine.txt").write_text("precious")
        subprocess.run(install, check=True, timeout=600)  # as an upgrade would
        assert _files(folder) == packed | {"uninstall.exe", "_internal/mine.txt"}
    finally:
        # As Settings does it. This one hands over to a copy of itself, and so can be deleted.
        subprocess.run([folder / "uninstall.exe", "/S"], check=True, timeout=600)
        Desktop().wait_for(lambda: not _keys(), seconds=120)
    assert sorted(path.name for path in folder.rglob("*")) == ["_internal", "mine.txt"]
    assert not SHORTCUT.exists()
    assert list(stranger.home.rglob("preferences.json")), "it removed the user's own data"


def _check_file_type(stranger, uninstall):
    session = stranger.home / "Leçon 1.smolviz"
    session.write_bytes(SESSION.read_bytes())
    # Wine's shell ignores a user's own file types, so the registry is followed here.
    kind = winreg.QueryValue(winreg.HKEY_CURRENT_USER, r"Software\Classes\.smolviz")
    command = winreg.QueryValue(
        winreg.HKEY_CURRENT_USER, rf"Software\Classes\{kind}\shell\open\command"
    )
    with _watching(command.replace("%1", str(session)), stranger) as (desktop, process):
        desktop.wait_for(lambda: desktop.title.startswith(session.name), process)
        assert subprocess.run(uninstall, check=False, timeout=60).returncode, "it is still open"
        desktop.keys("ctrl+q")
        assert process.wait(20) == 0


def _check_failed_launch(folder, stranger):
    next(folder.rglob("Qt6Widgets.dll")).unlink()
    with _watching([folder / "smolviz.exe"], stranger) as (desktop, process):
        desktop.wait_for(lambda: desktop.title == "smolviz cannot start", process, 60)
        desktop.keys("Return")
        assert process.wait(20) == 1
    assert "Qt cannot start" in next(stranger.home.rglob("smolviz.log")).read_text("utf-8")


@contextmanager
def _watching(command, stranger):
    desktop = Desktop()
    process = subprocess.Popen(command, env=stranger.environment, cwd=stranger.home)
    try:
        desktop.follow(process)
        yield desktop, process
    finally:
        process.kill()


def _files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _keys():
    def exists(key):
        try:
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, key).Close()
        except FileNotFoundError:
            return False
        return True

    return list(filter(exists, KEYS))
