"""The Train tab, through the window."""

import re
import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

import smolviz
from smolviz.paths import RESOURCES
from tests.driver import wait_until


@pytest.fixture
def train(launch):
    app = launch(model="toy")
    app.tab("Train")
    return app


def pick(app, button, entry):
    menu = next(each for each in app.controls() if each.accessibleName().startswith(button)).menu()
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if entry in each.text()).trigger()
    app.settle()


def run(app, steps):
    app.enter("Steps", steps)
    app.click("Start")
    return app.bench.train.current


def test_noise_becomes_words_and_the_slider_goes_back(train):
    app = train
    assert "public domain" in app.texts() and not app.find("Use this model").isEnabled()
    training = run(app, 150)
    assert "Learning. On text that it has never seen" in app.texts()
    own, held_out = app.find("Loss while training").lines
    assert own.x[-1] == 150 and held_out.y[-1] < held_out.y[0] - 1.5
    assert app.point_at("Step 0") != app.point_at("Step 150")
    app.find("Checkpoint").setValue(0)
    app.settle()
    assert "Untrained" in app.texts() and "Step 0 of 150" in app.texts()
    app.click("Tokenizer")
    assert re.match(r"Merge 1: \S+ \+ \S+, side by side", app.point_at("Merge 1"))
    assert len(training.merges) == 126


def test_a_pause_and_a_restart_change_no_weight(train, launch, tmp_path):
    app = train
    app.enter("Steps", 400)
    app.click("Start", settle=False)
    wait_until(lambda: app.bench.train.current.step >= 20)
    app.click("Pause")
    paused = app.bench.train.current.step
    assert 20 <= paused < 400
    app.close()
    app = launch(model="toy")
    app.tab("Train")
    assert f"Step {paused} of 400" in app.texts()
    app.click("Continue")
    app.click("Save…")
    app.answer_file_dialog(tmp_path / "window")
    smolviz.train(RESOURCES / "texts" / "alice.txt", out=tmp_path / "api", steps=400)
    for path in (tmp_path / "api").iterdir():
        assert path.read_bytes() == (tmp_path / "window" / path.name).read_bytes()


def test_a_crash_loses_only_the_steps_since_a_checkpoint(train, launch, data_dir, tmp_path):
    app = train
    first = run(app, 20)
    before = shutil.copy(data_dir / "training" / "1" / "adam.npz", tmp_path)
    app.enter("Steps", 30)
    app.click("Continue")
    finished = app.bench.train.shown.weights
    app.close()
    shutil.copy(before, data_dir / "training" / "1")  # It died before its last write.
    app = launch(model="toy")
    app.tab("Train")
    assert app.bench.train.current.points == first.points
    app.click("Continue")
    assert np.array_equal(app.bench.train.shown.weights, finished)


def test_one_step_slowly(train):
    app = train
    run(app, 20)
    app.click("One step, slowly")
    app.enter("Sentence", "Alice was very tired")
    step = app.bench.looks.step.result
    assert "".join(step.labels) == "Alice·was·very·tired"
    assert f"chances: {-np.log(step.before).mean():.2f}" in app.texts()
    app.click("3  Update")
    assert app.point_at("New value in layer 1, up").endswith(f"{abs(step.nudges[3].after):.4f}")
    app.click("4  Again")
    assert f"to {-np.log(step.after).mean():.2f}" in app.texts()
    app.enter("Sentence", "a")
    assert "needs two tokens" in app.bench.looks.step.problem


@pytest.mark.parametrize(
    ("example", "name"),
    [("by heart", "Learning by heart"), ("diverges", "Diverg(ing|ed)"), ("forget", "Forgetting")],
)
def test_each_trouble_is_named(train, example, name):
    app = train
    pick(app, "See it go wrong", example)
    assert re.search(rf"{name}\. ", app.texts()) and not app.problem
    assert all(np.isfinite(line.y).all() for line in app.find("Loss while training").lines)
    for page in ("Learning", "One step, slowly"):
        app.click(page)
        said = app.texts() + " ".join(
            each.read_out() for each in app.controls() if hasattr(each, "read_out")
        )
        assert not re.search(r"\b(nan%|inf\b|nan\b)", said.replace("NaN", "nan%"))


def test_the_model_works_in_every_tab_and_its_session_reopens(train, launch, tmp_path):
    app = train
    run(app, 60)
    label, chance = app.bench.looks.previews[app.bench.train.shown].candidates[0]
    app.click("Use this model")
    prediction = app.session.next.cached.prediction
    assert prediction.probabilities(prediction.top(1))[0] == pytest.approx(chance, abs=1e-4)
    assert next(iter(app.bars())) == label
    app.click("Step", times=3)
    app.tab("Inside")
    assert len(app.bench.inside.diagram.trace.attention) == 2
    app.tab("Why")
    assert app.spot("L2.4")
    app.tab("Compare")
    assert "Training 1, step 60" in app.texts() and not app.problem
    text = app.generated
    app.save_as(tmp_path / "mine.smolviz")
    app.tab("Train")
    app.enter("Steps", 80)
    app.click("Continue")
    app.close()
    app = launch(tmp_path / "mine.smolviz")
    assert app.generated == text and not app.problem
    app.tab("Next token")
    app.click("Step")
    assert len(app.generated) > len(text)


def test_an_own_text_is_kept_and_a_short_one_is_refused(train, launch):
    app = train
    QApplication.clipboard().setText("Too short")
    pick(app, "Alice in", "Paste")
    assert "has 9 characters" in app.problem and "from 500" in app.problem
    QApplication.clipboard().setText(text := "<b>Ёжик</b> в тумане 🌫. " * 40)
    pick(app, "Alice in", "Paste")
    assert not app.problem
    app.close()
    app = launch(model="toy")
    app.tab("Train")
    assert app.bench.train.current.text == text


def test_a_new_recipe_keeps_the_old_training_until_it_is_deleted(train, data_dir):
    app = train
    first = run(app, 10)
    app.enter("Layers", 1)
    assert "number 1 under Kept" in app.problem
    app.click("Start")
    assert app.bench.train.current.learner.network.size < first.learner.network.size
    pick(app, "Kept", "1: Alice in Wonderland, step 10 (2 layers")
    assert app.bench.train.current.points == first.points
    app.find("Kept ▾").menu().actions()[-1].menu().actions()[-1].trigger()
    app.answer("Delete it")
    assert [path.name for path in (data_dir / "training").iterdir()] == ["2"]


def test_a_damaged_training_is_named_and_left_alone(train, launch, data_dir):
    run(train, 10)
    train.close()
    (path := data_dir / "training" / "1" / "step-10.npy").write_bytes(b"torn")
    app = launch(model="toy")
    app.tab("Train")
    assert "Training 1 is damaged" in app.problem
    assert run(app, 10).number == 2 and path.read_bytes() == b"torn"


def test_a_clicker_moves_through_the_training_and_leaves_the_text_alone(train):
    app = train
    run(app, 20)
    app.press("PgUp")
    assert "Step 10 of 20" in app.texts()
    app.click("One step, slowly")
    app.press("PgDown", times=2)
    app.press("Space")
    assert "moves against its gradient" in app.texts() and not app.generated
