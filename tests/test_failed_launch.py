"""A frozen program that cannot open its window says so. The smoke test covers Windows."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It stands in for zenity.")

START = "import sys; sys.frozen = {}; {}; from smolviz.cli import main; sys.exit(main())"


@pytest.fixture
def start(tmp_path):
    """Returns what was shown in a dialog."""
    shown, zenity = tmp_path / "shown", tmp_path / "zenity"
    zenity.write_text(f'#!/bin/sh\necho "$@" >> "{shown}"\n')
    zenity.chmod(0o755)

    def run(*words, frozen=True, damage="pass", **variables):
        screens = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
        environment = os.environ | screens | {"PATH": str(tmp_path)} | variables
        command = [sys.executable, "-c", START.format(frozen, damage), *words]
        assert subprocess.run(command, env=environment, capture_output=True).returncode == 1
        return shown.read_text() if shown.exists() else ""

    return run


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "There is no display"),
        ({"QT_QPA_PLATFORM": "absent"}, "The window cannot open"),
        ({"damage": "sys.modules['numpy'] = None"}, "ModuleNotFoundError"),
    ],
)
def test_it_is_shown_once_and_logged(start, data_dir, options, cause):
    shown, log = start("--model", "toy", **options), data_dir / "smolviz.log"
    assert shown.count(cause) == 1 and str(log) in shown
    assert cause in log.read_text("utf-8")


def test_a_subcommand_or_a_checkout_only_prints(start, data_dir):
    assert start("export", "absent.smolviz") == start(frozen=False) == ""
    assert not (data_dir / "smolviz.log").exists()
