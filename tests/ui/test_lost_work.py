"""Whatever a person typed, chose or waited for stays until they delete it."""

import errno
import json
import os
import threading

import pytest
from safetensors.numpy import load_file, save_file

from smolviz.session.history.tree import transcript
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.journal import journals
from tests.driver import read_csv, wait_until
from tests.expected import CAPITAL, FIXTURES, checkpoint, saved_work
from tests.made_up import toy_copy


def set_up_an_experiment(app):
    app.enter("Find a token", "#40")
    app.enter("Find a token", "said", confirm=False)
    app.tab("Compare")
    app.click("Choose the second model…")
    app.enter("Another model", "toy-early")
    app.activate()
    app.tab("Runs")
    app.enter("Temperatures", "0.5, 1.5", confirm=False)
    app.enter("Runs each", 2)
    app.enter("Tokens per run", 7)
    app.click("Run")


def on_show(app, tmp_path):
    """Read off the window: the fields, the runs, the pins and the second model."""
    app.tab("Runs")
    fields = [app.find(name).text() for name in ("Temperatures", "Runs each", "Tokens per run")]
    app.click("Export runs…")
    app.click("Export…")
    app.answer_file_dialog(tmp_path / "runs.csv")
    app.tab("Next token")
    pinned = {bar.key for bar in app.bars().values() if bar.kind == "pinned"}
    sought = app.find("Find a token").text()
    app.tab("Compare")
    return fields, read_csv(tmp_path / "runs.csv"), pinned, sought, "Toy (early)" in app.texts()


@pytest.mark.parametrize("way", ["save", "restart", "lesson", "new", "zoom", "theme", "model"])
def test_runs_pins_fields_and_the_second_model_stay(launch, tmp_path, way):
    app = launch(model="toy", prompt="Alice")
    set_up_an_experiment(app)
    before = on_show(app, tmp_path)
    assert before[0] == ["0.5, 1.5", "2", "7"] and 40 in before[2] and before[3:] == ("said", True)
    if way == "save":
        app.save_as(tmp_path / "s.smolviz")
        app.press("Ctrl+N")
        app.open(tmp_path / "s.smolviz")
    elif way == "restart":
        app.close()
        app = launch()
    elif way == "lesson":
        app.press("F1")
        app.click("Leave")
    elif way == "new":
        app.press("Ctrl+N")
        app.earlier_work()
        app.answer("Open")
    elif way == "model":
        app.use_model("toy-untrained")
        app.use_model("toy")
    else:
        app.menu("Smaller" if way == "zoom" else "Dark theme")
    assert on_show(app, tmp_path) == before


def test_runs_name_their_text_settings_and_state_and_earlier_ones_stay(launch):
    app = launch(prompt="Once upon a")
    app.enter("Seed", 5)
    app.tab("Runs")
    app.enter("Tokens per run", 4)
    app.click("Run")
    assert "Finished: “Once upon a”, SmolLM2-135M" in app.texts()
    assert "temperature 0 / 0.8, seeds 5 to 7" in app.texts() and "since" not in app.texts()
    app.paste("One, two,")
    app.enter("Top-k value", 3)
    assert "“Once upon a”" in app.texts() and "changed the text and settings since" in app.texts()
    app.enter("Tokens per run", 1000)
    app.click("Run", settle=False)
    wait_until(lambda: app.bench.runs.shown.token_count)
    app.click("Cancel")
    assert "Cancelled: “One, two,”" in app.texts()
    app.close()
    app = launch()
    assert "Unfinished: “One, two,”" in app.texts()
    for number, said in ((1, "Finished: “Once upon a”"), (2, "Unfinished: “One, two,”")):
        menu = app.find(f"Runs {3 - number} of 2 ▾").menu()
        menu.aboutToShow.emit()
        menu.actions()[number - 1].trigger()
        app.settle()
        assert said in app.texts()
    app.click("Delete…")
    app.answer("Delete")
    assert "Finished: “Once upon a”" in app.texts()
    app.click_item("Runs", 0)
    assert app.find("Prompt").text() == "Once upon a" and app.generated.startswith(" time")


def test_each_page_of_a_lesson_keeps_its_work(launch, tmp_path):
    app = launch(prompt="My own words")
    app.press("F1")
    opening = app.find("Prompt").text()
    app.paste("On page one")
    app.press("Ctrl+G")
    app.click("Step", times=2)
    first = app.session.history.context
    app.click("Next")
    app.enter("Temperature", 1.7)
    app.click("Previous")
    assert app.session.history.context == first
    app.click("Next")
    app.close()
    app = launch()
    assert "2 of 5" in app.texts() and app.session.settings.temperature == 1.7
    app.click("Leave")
    assert app.find("Prompt").text() == "My own words"
    app.press("Ctrl+N")
    app.press("F1")
    assert "2 of 5" in app.texts()
    app.save_as(tmp_path / "homework.smolviz")
    teacher = launch(tmp_path / "homework.smolviz")
    teacher.click("Previous")
    assert teacher.session.history.context == first
    teacher.menu("Reset page")
    assert teacher.find("Prompt").text() == opening and teacher.session.history.tree.step_count == 2
    teacher.menu("Branches")
    teacher.click_item("Tree of branches", 1)
    assert teacher.session.history.context == first
    teacher.click("Leave")
    teacher.press("F1")
    assert not teacher.session.history.tree.step_count and not teacher.bench.documents.path


def test_a_page_left_before_its_steps_were_drawn_finishes_them(launch, tmp_path):
    app = launch(FIXTURES / "version-1.toml", settle=False)
    wait_until(lambda: app.bench.lessons.lesson)
    app.close()
    app = launch()
    assert app.generated == " Paris," and app.bars()["·the"].kind == "pinned"


def test_a_prompt_with_no_steps_is_kept(launch):
    app = launch(model="toy", prompt="Alice")
    app.click("Step")
    app.paste("A long prompt")
    app.click("Branches")
    app.click_item("Tree of branches", 1)
    app.enter("Prompt", "A long prompt, typed again")
    app.close()
    app = launch(prompt="x")
    kept = ["Alice", "A long prompt", "A long prompt, typed again", "x"]
    assert [prompt.text for prompt in app.session.history.tree.prompts] == kept
    app.click_item("Tree of branches", 2)
    app.click("Delete branch")
    assert [prompt.text for prompt in app.session.history.tree.prompts] == [kept[0], *kept[2:]]


def test_steps_that_were_undone_stay_as_a_branch(launch):
    app = launch(model="toy", prompt="Alice")
    app.play(100)
    app.press("Ctrl+Z")
    assert app.generated == ""
    app.enter("Temperature", 1.5)
    app.click("Step")
    assert [len(transcript(end).picks) for end in app.session.history.tree.ends()] == [100, 1]


@pytest.fixture
def full_disk(monkeypatch):
    is_full, fsync = threading.Event(), os.fsync

    def failing(descriptor):
        if is_full.is_set():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)
    is_full.set()
    return is_full


def test_a_failing_autosave_is_said_while_true_and_new_and_quit_ask(launch, full_disk):
    app = launch(model="toy", prompt="Alice")
    app.click("Step", times=2)
    app.wait_for_text("cannot be autosaved")
    app.enter("Find a token", "Marseilles", confirm=False)
    app.enter("Seed", "x")
    for said in ("cannot be autosaved", "Seed must be", "The whole word"):
        assert said in app.texts()
    app.press("Ctrl+N")
    assert "This work would be lost" in app.texts()
    app.answer("Cancel")
    app.press("Ctrl+Q")
    assert "Not everything is written" in app.texts()
    app.answer("Cancel")
    assert app.window.isVisible() and len(app.session.history.steps) == 2
    full_disk.clear()
    wait_until(lambda: "cannot be autosaved" not in app.texts())
    assert "Seed must be" in app.texts() and len(saved_work(journals()[0].path).steps) == 2
    app.enter("Seed", 4)
    assert not app.problem
    full_disk.set()
    app.click("Step")
    app.press("Ctrl+N")
    app.answer("Discard it")
    assert not app.session.history.steps


def test_save_takes_the_number_being_typed_and_the_title_tells_of_changes(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    app.save_as(path := tmp_path / "s.smolviz")
    app.enter("Top-p value", "0,75", confirm=False)
    app.press("Ctrl+S")
    assert read(path).contents.workspace.settings.top_p == 0.75 and "Saved s.smolviz" in app.texts()
    app.click("Step")
    wait_until(lambda: "unsaved changes" in app.window.windowTitle())
    app.settle()
    assert "Saved s.smolviz" not in app.texts()
    assert not launch(path).problem  # The changes are in a window, not under Earlier work.
    app.activate()
    app.press("Ctrl+S")
    assert app.window.windowTitle() == "s.smolviz – smolviz"


def test_a_refused_number_starts_no_run(launch):
    app = launch(model="toy")
    app.tab("Runs")
    app.enter("Tokens per run", "1.000", confirm=False)
    app.click("Run", times=2)
    assert "could be 1 or 1000" in app.problem and not app.bench.runs.shown
    app.enter("Tokens per run", 5)
    app.click("Run")
    assert not app.problem and app.bench.runs.shown.length == 5
    app.enter("Temperature", 7)
    app.press("Ctrl+N")
    assert not app.problem and app.find("Temperature").text() == "0.80"


def test_a_file_that_has_moved_is_named(launch, tmp_path):
    app = launch(FIXTURES / "version-2.smolviz")
    app.save_as(tmp_path / "answers.smolviz")
    app.close()
    (tmp_path / "answers.smolviz").rename(tmp_path / "handed-in.smolviz")
    assert f"Cannot read {tmp_path / 'answers.smolviz'}: " in launch().problem


def test_a_save_that_fails_at_quit_is_said(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    app.save_as(path := tmp_path / "s.smolviz")
    before = path.read_bytes()
    path.chmod(0o444)
    app.click("Step")
    app.window.files.save()
    assert not app.window.close()
    assert "s.smolviz: it is read-only" in app.texts() and path.read_bytes() == before
    app.click("Quit anyway", settle=False)
    assert not app.window.isVisible() and len(launch().session.history.steps) == 1


def test_quitting_while_an_export_is_scored_writes_no_half_table(app, tmp_path):
    app.paste("The cat sat on the mat. " * 100, settle=False)
    app.press("Ctrl+E", settle=False)
    app.click("Export…", settle=False)
    app.answer_file_dialog(tmp_path / "t.csv", settle=False)
    assert not app.window.close() and "t.csv is not written yet" in app.texts()
    app.click("Quit anyway", settle=False)
    assert not app.window.isVisible() and not (tmp_path / "t.csv").exists()


def test_two_windows_keep_each_others_preferences(launch, tmp_path):
    first = launch(model="toy")
    second = launch(model="toy")
    second.menu("Dark theme")
    second.save_as(tmp_path / "b.smolviz")
    second.close()
    first.activate()
    first.enter("Length limit", 77)
    first.save_as(tmp_path / "a.smolviz")
    first.close()
    app = launch()
    preferences = app.bench.preferences
    assert (preferences.theme, preferences.limit) == ("dark", 77)
    assert preferences.recent == [str(tmp_path / name) for name in ("a.smolviz", "b.smolviz")]
    assert app.window.windowTitle() == "a.smolviz – smolviz"


def test_earlier_work_is_listed_opened_and_deleted(launch, data_dir):
    app = launch(model="toy")
    for text, steps in (("<b>first</b>", 2), ("second", 0), ("third", 1)):
        app.paste(text)
        app.click("Step", times=steps)
        app.press("Ctrl+N")
    (data_dir / "autosave" / "broken.autosave").write_text("{\n")
    rows = app.earlier_work()
    assert "broken.autosave is damaged" in rows[0][0] and not app.find("Open").isEnabled()
    assert [row[:2] for row in rows[1:]] == [
        ["third", "1 prompt, 1 step"],
        ["second", "1 prompt"],
        ["<b>first</b>", "1 prompt, 2 steps"],
    ]
    assert rows[1][2].endswith(" kB") and ":" in rows[1][3]
    app.click("Delete…")
    app.answer("Delete")
    assert app.earlier_rows() == rows[1:]
    app.answer("Open")
    assert app.find("Prompt").text() == "third"
    assert [row[0] for row in app.earlier_work()] == ["second", "<b>first</b>"]
    app.click("Delete all…")
    app.answer("Delete")
    assert not app.earlier_rows() and "There is no earlier work" in app.texts()
    app.answer("Close")
    app.close()
    assert [saved_work(each.path).prompt.text for each in journals()] == ["third"]


# Misread input


@pytest.mark.parametrize("text", ["5 €", "100°C = 212°F", "© 2020", "✓ done"])
def test_symbols_survive_a_prompt_file_a_session_and_a_lesson(launch, tmp_path, text):
    (tmp_path / "prompt.txt").write_text(text, "utf-8")
    app, shown = launch(model="toy", prompt=text), []
    app.save_as(tmp_path / "s.smolviz")
    for _ in range(2):
        app.menu("Add this view to a lesson")
        app.answer_file_dialog(tmp_path / "l.toml")
    for name in ("prompt.txt", "s.smolviz", "l.toml"):
        app.open(tmp_path / name)
        shown.append(app.find("Prompt").text())
    assert shown == [text] * 3 and not app.problem


def test_a_decimal_comma_in_a_whole_number_field(launch):
    app = launch(model="toy")
    app.enter("Top-k value", "40,0")
    assert app.session.settings.top_k == 40
    app.enter("Top-k value", "1,5")
    assert app.session.settings.top_k == 40 and "must be a whole number" in app.problem


def test_a_prompt_file_in_a_legacy_code_page_is_flagged_until_it_is_replaced(launch, tmp_path):
    (tmp_path / "old.txt").write_text("Столица", "cp1251")
    app = launch(tmp_path / "old.txt", model="toy")
    assert "read as Windows-1252" in app.texts()
    (tmp_path / "new.txt").write_text("5 €", "utf-8")
    app.open(tmp_path / "new.txt")
    assert app.find("Prompt").text() == "5 €" and not app.problem


@pytest.mark.parametrize("chat", [False, True])
def test_cutting_the_prompt_and_typing_gives_one_start_token(launch, chat):
    app = launch(model=str(checkpoint("llama-sentencepiece")), prompt="the cat sat")
    if chat:
        app.click("Chat")
    kept = app.find("Tokens").labels[:3]
    app.click_item("Tokens", 2, double=True)
    app.paste(app.find("Prompt").text() + " on")
    labels = app.find("Tokens").labels
    assert labels[:3] == kept and labels.count("<s>") == 1


def test_a_retrained_folder_is_reloaded_and_continues_no_old_text(launch, tmp_path, empty_cache):
    folder = toy_copy(tmp_path / "model")
    app = launch(model=str(folder), prompt="Alice")
    before = app.find("What comes next?").bars[0].share
    app.click("Step")
    weights = load_file(folder / "model.safetensors")
    weights["model.layers.2.input_layernorm.weight"] *= 3
    save_file(weights, folder / "model.safetensors")
    app.use_model(folder)
    assert app.find("What comes next?").bars[0].share != pytest.approx(before, abs=1e-3)
    assert app.generated == "" and app.session.history.tree.step_count == 1


@pytest.mark.parametrize(
    ("name", "prompt", "steps"),
    [("version-1-toy.smolviz", "€10", 3), ("version-2.autosave", "5 €", 1)],
)
def test_a_released_session_of_the_toy_continues(launch, name, prompt, steps):
    app = launch(FIXTURES / name)
    assert app.find("Prompt").text() == prompt and not app.problem
    app.click("Step")
    app.close()
    assert len(launch().session.history.steps) == steps


def test_compare_gives_both_models_the_same_input(launch):
    chat_model = str(checkpoint("llama-sentencepiece"))
    app = launch(model=chat_model, prompt="the cat")
    app.tab("Compare")
    app.bench.compare.choose(chat_model)
    app.settle()

    def inputs():
        return [app.find(f"Tokens of the {side} model").tokens for side in ("first", "second")]

    plain, second = inputs()
    assert second == plain
    app.click("Chat")
    wrapped, second = inputs()
    assert second == wrapped != plain
    app.click("Chat")
    app.click("Chat template")
    assert inputs() == [plain, wrapped]


def test_an_edited_text_is_flagged_while_it_is_showing(launch, tmp_path):
    content = json.loads((FIXTURES / "version-1.smolviz").read_bytes())
    content["prompts"][0]["text"] = "The capital of Italy is"
    (tmp_path / "edited.smolviz").write_text(json.dumps(content))
    app = launch(tmp_path / "edited.smolviz")
    assert f"its tokens spell “{CAPITAL}”" in app.texts()
    app.paste("The capital of Italy is ")
    assert not app.problem


# Writing


def test_candidates_before_any_step_are_the_bars(app, tmp_path):
    rows = app.export(tmp_path / "c.csv", "One row per candidate")
    bars = app.find("What comes next?").bars
    assert [float(row["sampling_probability"]) for row in rows] == [bar.share for bar in bars]


def test_the_separators_follow_the_language_and_can_be_chosen(launch, tmp_path):
    from PySide6.QtCore import QLocale

    app, usual = launch(model="toy", prompt="a.b"), QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        app.export(tmp_path / "de.csv")
        app.press("Ctrl+E")
        app.find("Separators").activated.emit(0)
        app.click("Export…")
        app.answer_file_dialog(tmp_path / "en.csv")
    finally:
        QLocale.setDefault(usual)
    german = (tmp_path / "de.csv").read_text("utf-8-sig").splitlines()[2].split(";")
    english = read_csv(tmp_path / "en.csv")[1]
    assert (german[4], german[7]) == (".", english["logit"].replace(".", ","))
