"""What the autosave folder holds, and what survives damage to it."""

import json
import os
import shutil
import stat

import pytest

from smolviz.session.history.tree import transcript
from smolviz.session.preferences import PreferencesFile, write_preferences
from smolviz.session.saving import earlier_work
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.journal import journals
from tests.expected import CAPITAL, FIXTURES, saved_work
from tests.headless import Headless, start_runs


def texts(history):
    return [transcript(end).text() for end in history.tree.ends()]


def stored(data_dir):
    return b"".join(path.read_bytes() for path in data_dir.rglob("*") if path.is_file())


def test_saved_work_leaves_no_copy_and_crowds_nothing_out(tmp_path, data_dir):
    app = Headless(model="toy", prompt="Never saved")
    app.documents.new()
    app.settle()
    app.session.set_prompt("Only in the file", typed=True)
    app.step(3)
    app.documents.save(tmp_path / "kept.smolviz", replace=True)
    app.quit()
    for time in range(31):
        app = Headless(tmp_path / "kept.smolviz")
        app.bench.player.back()
        app.session.change_view(tab="surprise")
        app.wait_a_second()
        app.kill() if time % 10 == 5 else app.quit()
    assert [entry.summary.text for entry in earlier_work.entries()] == ["Never saved"]
    assert len(journals()) == 2 and b"Only in the file" not in stored(data_dir)


def test_a_saved_file_comes_back_where_it_was_left(tmp_path):
    path = tmp_path / "100% naïve #1.smolviz"
    app = Headless(model="toy", prompt="Alice")
    app.step(3)
    app.documents.save(path, replace=True)
    app.bench.player.back()
    app.session.change_view(tab="surprise")
    app.quit()
    app = Headless()
    assert (app.documents.path, len(app.session.history.steps)) == (path, 2)
    assert app.session.view.tab == "surprise"
    app.step(4)
    app.quit()
    app = Headless(path)
    assert "Earlier work has unsaved changes" in app.session.notices.showing[0].text
    app.documents.recover(earlier_work.entries()[0].path)
    app.settle()
    app.documents.save(app.documents.path, replace=False)
    app.quit()
    assert len(saved_work(path).steps) == 6 and not earlier_work.entries()


@pytest.mark.parametrize("ending", ["new", "quit", "kill"])
def test_work_whose_file_was_written_over_is_kept(tmp_path, ending):
    first, second = Headless(model="toy", prompt="Mine"), Headless(model="toy", prompt="Theirs")
    for app in (first, second):
        app.step(2)
        app.documents.save(tmp_path / "shared.smolviz", replace=True)
        app.settle()
        app.wait_a_second()
    if ending == "new":
        first.documents.new()
        first.settle()
    first.kill() if ending == "kill" else first.quit()
    second.quit()
    (entry,) = earlier_work.entries()
    assert saved_work(entry.path).prompt.text == "Mine" and entry.summary.steps == 2


def test_text_edited_away_or_deleted_is_not_kept(data_dir):
    app = Headless(model="toy", prompt="Alice")
    app.step(2)
    app.session.set_prompt("my password", typed=True)
    app.wait_a_second()
    assert b"my password" in stored(data_dir)
    app.session.set_prompt("a regret", typed=True)
    app.step()
    app.wait_a_second()
    assert b"my password" not in stored(data_dir) and b"a regret" in stored(data_dir)
    app.session.delete(app.session.history.prompt)
    app.wait_a_second()
    assert b"a regret" not in stored(data_dir)
    app.quit()


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's data folder private itself")
def test_the_files_are_private_and_so_are_older_ones(data_dir):
    (data_dir / "autosave").mkdir(0o755, parents=True)
    shutil.copy(FIXTURES / "version-1.autosave", data_dir / "autosave" / "old.autosave")
    shutil.copy(FIXTURES / "version-1.smolviz", data_dir)
    app = Headless(data_dir / "version-1.smolviz", model="toy")
    app.bench.preferences.zoom = 2.0
    app.step()
    app.quit()
    paths = [data_dir / "autosave", data_dir / "preferences.json", *data_dir.rglob("*.autosave")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600, 0o600]


@pytest.mark.parametrize("name", ["version-1.autosave", "version-2.autosave"])
@pytest.mark.parametrize("junk", [b"\n", b" \r\n", b"not json\n", b"\0\0\xff\n", b"[1]\n", b"{}\n"])
def test_a_stray_line_costs_nothing(tmp_path, name, junk):
    lines = (FIXTURES / name).read_bytes().splitlines(keepends=True)
    for at in range(len(lines) + 1):
        (tmp_path / name).write_bytes(b"".join([*lines[:at], junk, *lines[at:]]))
        opened = read(tmp_path / name)
        assert texts(opened.contents.workspace.history) == texts(saved_work(FIXTURES / name))
        assert bool(opened.caveat) == bool(junk.strip())


def test_a_damaged_line_costs_only_what_hangs_from_it(data_dir):
    app = Headless(model="toy", prompt="Alice")
    app.step(2)
    app.session.set_prompt("The Queen")
    app.step(3)
    app.quit()
    (journal,) = journals()
    journal.path.write_bytes(damaged := journal.path.read_bytes().replace(b'"Alice"', b'"Ali'))
    app = Headless()
    assert (app.session.history.prompt.text, len(app.session.history.steps)) == ("The Queen", 3)
    assert "is damaged, and the rest was opened" in app.session.notices.showing[0].text
    app.quit()
    assert journal.path.read_bytes() == damaged


def test_a_crash_at_any_point_of_a_write_keeps_the_second_before(tmp_path):
    app = Headless(model="toy", prompt="Alice")
    app.step(2)
    app.wait_a_second()
    path = app.documents.current.journal.path
    before, settings = path.read_bytes(), app.session.settings
    app.step(2)
    start_runs(app.bench, [1], 2, 2)
    app.settle()
    app.wait_a_second()
    added = path.read_bytes()[len(before) :]
    app.quit()
    for cut in range(0, len(added), 97):
        (tmp_path / "cut.autosave").write_bytes(before + added[:cut])
        opened = read(tmp_path / "cut.autosave")
        workspace = opened.contents.workspace
        assert not opened.caveat and workspace.settings == settings
        assert workspace.history.tree.step_count >= len(workspace.history.steps) >= 2


def test_a_version_1_autosave_is_resumed_and_carried_on(data_dir):
    (data_dir / "autosave").mkdir(parents=True)
    shutil.copy(FIXTURES / "version-1.autosave", data_dir / "autosave")
    (data_dir / "preferences.json").write_text('{"bars": 20}')
    assert [entry.summary.text for entry in earlier_work.entries()] == [CAPITAL]
    app = Headless()
    assert app.session.view.bars == 20
    app.step()
    app.quit()
    (journal,) = journals()
    old, new = texts(saved_work(FIXTURES / "version-1.autosave")), texts(saved_work(journal.path))
    assert new[0] == old[0] and new[1].startswith(old[1]) and len(new[1]) > len(old[1])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{"theme": "dark", "zoom": 99, "limit": 77}', "utf-8"),
        ('{"theme": "dark", "zoom": big, "limit": 77', "utf-8"),
        ('{"theme": "dark",\r\n "limit": 77}', "utf-8-sig"),
        ('{"theme": "dark", "limit": 77, "geometry": 5, "other": 1}', "utf-16"),
    ],
)
def test_one_bad_preference_costs_no_other(data_dir, text, encoding):
    data_dir.mkdir()
    (data_dir / "preferences.json").write_text(text, encoding)
    values = PreferencesFile().values
    assert (values.theme, values.zoom, values.limit) == ("dark", 1, 77)


def test_the_pace_survives_a_crash():
    app = Headless(model="toy")
    app.bench.player.set_pace(5, 1000)
    app.kill()
    app = Headless()
    assert (app.bench.player.speed, app.bench.player.limit) == (5, 1000)
    app.quit()


def test_the_released_preferences_open_whole(data_dir):
    data_dir.mkdir()
    shutil.copy(FIXTURES / "preferences-0.1.0.json", data_dir / "preferences.json")
    file = PreferencesFile()
    file.values.separators = "semicolon"
    write_preferences(file.take_changes())
    released = json.loads((FIXTURES / "preferences-0.1.0.json").read_bytes())
    now = json.loads((data_dir / "preferences.json").read_bytes())
    assert now == released | {
        "separators": "semicolon",
        "panes": {},
        "animate": True,
        "slide_figures": True,
    }
