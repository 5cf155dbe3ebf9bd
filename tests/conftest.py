import contextlib
import io
import os
import socket
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest

from smolviz.session.features.why.sweeps import Sweeps

# The tests keep their models apart from the user's own.
os.environ.setdefault("SMOLVIZ_CACHE_DIR", str(Path(__file__).parents[1] / ".model_cache"))

from smolviz.cli import main
from smolviz.model.files.catalog import DEFAULT_MODEL
from tests.expected import open_model
from tests.screen import lasting_screen

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    about = "also test the other downloadable models (2 GB to fetch, 5 GB of disk)"
    parser.addoption("--all-models", action="store_true", help=about)


def pytest_runtest_setup(item):
    if item.get_closest_marker("all_models") and not item.config.getoption("--all-models"):
        pytest.skip("needs --all-models")


@pytest.fixture(scope="session")
def qapp_args():
    """pytest-qt asks for these just before it starts Qt, which must find the virtual screen."""
    if sys.platform == "linux":
        os.environ.update(DISPLAY=lasting_screen().display, QT_QPA_PLATFORM="xcb")
    return ["smolviz", "-style", "Fusion"]


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("SMOLVIZ_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SMOLVIZ_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "shared"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def smollm2():
    return open_model(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def toy():
    return open_model("toy")


@pytest.fixture
def hub(empty_cache, monkeypatch):
    from tests.local_hub import LocalHub

    with LocalHub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.address)
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.address)
        files = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        connect = socket.create_connection

        def stay_on_this_machine(address, *arguments, **options):
            assert address == server.server_address, f"a test tried to reach {address}"
            return connect(address, *arguments, **options)

        monkeypatch.setattr("socket.create_connection", stay_on_this_machine)
        yield server


@pytest.fixture
def cli():
    def run(*words):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = main(list(map(str, words)))
            except SystemExit as exit:
                status = exit.code
        return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture
def launch(qtbot, qapp, monkeypatch):
    """Opens real windows, and checks that they leave nothing behind."""
    from PySide6.QtCore import Qt

    from tests.driver import Driver, wait_until

    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    # Which sweeps start by themselves must not depend on how busy this machine is.
    monkeypatch.setattr(Sweeps, "_slowness", property(lambda _: 1, lambda *_: None), raising=False)
    drivers = []

    def open_window(*arguments, **options):
        drivers.append(Driver(*arguments, **options))
        return drivers[-1]

    yield open_window
    for driver in reversed(drivers):
        driver.close()
    assert not [widget for widget in qapp.topLevelWidgets() if widget.isVisible()]
    ours = ("model", "loader", "disk", "training")
    wait_until(
        lambda: not [each for each in threading.enumerate() if each.name.startswith(ours)], 30
    )


@pytest.fixture
def app(launch):
    return launch()
