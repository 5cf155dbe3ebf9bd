"""Branches, saved sessions, and crashes."""

import shutil
import subprocess
import sys
import time
from collections import Counter

import pytest

from smolviz.session.history.tree import transcript
from smolviz.session.saving.journal import journals
from tests.expected import CAPITAL, FIXTURES, saved_work
from tests.made_up import toy_copy


def picks(history):
    return [transcript(end).picks for end in history.tree.ends()]


def test_forcing_branching_saving_and_reopening(launch, tmp_path):
    app = launch()
    app.enter("Seed", 2)
    app.click_bar("·Paris")
    app.play(6)
    with_paris = app.generated
    app.click_item("History", 0)
    app.click_bar("·the", "Last pick")
    app.click("Step", times=3)
    assert app.generated == " the city of Paris"
    app.press("Ctrl+S")
    app.answer_file_dialog(tmp_path / "both")
    app.close()
    again = launch(tmp_path / "both.smolviz")
    assert picks(again.session.history) == picks(app.session.history)
    rows = again.export(tmp_path / "all.csv", "All branches, not only the current one")
    assert [
        (row["run"], row["token"], row["roll"]) for row in rows if row["source"] == "forced"
    ] == [
        ("0", "·Paris", ""),
        ("1", "·the", ""),
    ]
    assert Counter(row["run"] for row in rows) == {"0": 11, "1": 9}
    again.click("Branches")
    again.click_item("Tree of branches", 1)
    assert again.generated == with_paris
    again.click("Delete branch")
    assert len(picks(again.session.history)) == 1
    again.press("Ctrl+Z")
    assert again.generated == with_paris


def test_branching_inside_the_prompt(app):
    app.click("Step", times=2)
    app.click_item("Tokens", 3)
    app.click_bar("·the", "Last pick")
    assert app.find("Tokens").labels == ["The", "·capital", "·of", "·the"]
    assert app.session.history.tree.step_count == 3
    app.press("Ctrl+Z")
    assert app.find("Prompt").text() == CAPITAL and len(app.session.history.steps) == 2


def test_a_session_reads_and_exports_without_its_model_and_asks_first(launch, hub, tmp_path):
    app = launch(FIXTURES / "version-1.smolviz")
    assert app.generated == " Paris." and app.bars("Last pick")["."].kind == "picked"
    assert "is not on this computer" in app.texts() and app.find("Get it (271 MB)")
    assert [row["rank"] for row in app.export(tmp_path / "t.csv")] == [
        "",
        "549",
        "1",
        "7",
        "1",
        "2",
        "1",
    ]
    assert hub.fetched == [] and not app.find("Step").isEnabled()


def test_a_session_from_another_revision_is_not_continued(launch, tmp_path, empty_cache):
    folder = toy_copy(tmp_path / "model")
    app = launch(model=str(folder))
    app.click("Step", times=2)
    app.close()
    toy_copy(folder, rope_theta=500)
    again = launch()
    assert again.generated == app.generated and "another revision" in again.texts()
    again.click(f"Use the prompt with {again.session.model.title}")
    again.click("Step")
    assert again.session.history.tree.step_count == 3


def test_a_damaged_file_leaves_the_work_as_it_was(launch, tmp_path):
    app = launch(model="toy")
    app.click("Step")
    (tmp_path / "bad.smolviz").write_text("{")
    app.press("Ctrl+O")
    app.answer_file_dialog(tmp_path / "bad.smolviz")
    assert "bad.smolviz is damaged" in app.problem and len(app.session.history.steps) == 1


def test_new_keeps_unsaved_work_under_earlier_work(launch):
    app = launch(model="toy")
    app.click("Step", times=3)
    before = picks(app.session.history)
    app.press("Ctrl+N")
    assert not app.session.history.steps
    app.earlier_work()
    app.answer("Open")
    assert picks(app.session.history) == before


def test_two_windows_never_overwrite_each_other(launch, tmp_path):
    shutil.copy(FIXTURES / "version-1.smolviz", tmp_path)
    first = launch(tmp_path / "version-1.smolviz")
    second = launch(tmp_path / "version-1.smolviz")
    second.click("Step")
    second.press("Ctrl+S")
    first.activate()
    first.click("Step", times=2)
    first.press("Ctrl+S")
    assert "changed by another window" in first.problem
    assert len(saved_work(tmp_path / "version-1.smolviz").steps) == 3
    second.close()
    first.close()
    assert sorted(len(launch().session.history.steps) for _ in range(2)) == [3, 4]


def test_a_home_that_cannot_be_written(launch, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Permissions would not stop root.
    monkeypatch.setenv("SMOLVIZ_DATA_DIR", str(tmp_path / "file" / "data"))
    app = launch(model="toy")
    app.click("Step")
    app.wait_for_text("cannot be autosaved")
    monkeypatch.setenv("SMOLVIZ_CACHE_DIR", str(tmp_path / "file" / "cache"))
    app.use_model("toy-early")
    assert "SMOLVIZ_CACHE_DIR" in app.texts()
    app.press("Ctrl+S")
    app.answer_file_dialog(tmp_path / "kept.smolviz")
    assert len(saved_work(tmp_path / "kept.smolviz").steps) == 1


PLAY_UNTIL_KILLED = """
import sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from smolviz.session.events import Change
from tests.driver import Driver

qt, target = QApplication([]), Path(sys.argv[1])
app = Driver(model="toy", prompt="Alice")
app.session.change_settings(temperature=0)
session = app.session
session.listen(Change.TEXT, lambda: print(time.time(), len(session.history.steps), flush=True))
if sys.argv[2] == "saving":
    app.session.listen(Change.FILE, lambda: app.bench.documents.save(target, replace=True))
app.bench.documents.save(target, replace=True)
app.bench.player.set_pace(30, 500)
app.bench.player.toggle()
qt.exec()
"""


@pytest.mark.parametrize("while_", ["playing", "saving"])
def test_a_killed_process_loses_at_most_two_seconds(qapp, tmp_path, while_):
    command = [sys.executable, "-c", PLAY_UNTIL_KILLED, tmp_path / "s.smolviz", while_]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=FIXTURES.parents[1]) as process:
        log = [process.stdout.readline().split() for _ in range(110)]
        process.kill()
        killed = time.time()
    safe = max(int(count) for when, count in log if float(when) < killed - 2)
    (journal,) = journals()
    assert len(saved_work(journal.path).steps) >= safe > 20
    on_file = len(saved_work(tmp_path / "s.smolviz").steps)
    assert on_file >= safe or while_ == "playing"
