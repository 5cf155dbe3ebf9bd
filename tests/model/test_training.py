"""Training in NumPy, against PyTorch's values, and from the command line."""

import csv
import hashlib
import io
import json
import re
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

import smolviz
from smolviz.analysis.train import merges_for, one_step, preview, train
from smolviz.paths import RESOURCES
from smolviz.training.adam import Adam
from smolviz.training.learner import Learner
from smolviz.training.merges import cut, learn_merges
from smolviz.training.options import Recipe
from smolviz.training.texts import MOST_CHARACTERS, book, hold_out
from smolviz.training.trainer import Trainer
from smolviz.training.weights import loss_of
from tests.expected import expected, open_model

BOOK = RESOURCES / "texts" / "alice.txt"


@pytest.fixture
def early():
    network = Learner(Recipe(start="toy"), []).network
    weights = network.weights_from(load_file(RESOURCES / "toy" / "early" / "model.safetensors"))
    return network, weights, np.array(expected("training")["windows"])


def trained(text, steps, **choices):
    recipe = Recipe(**choices)
    learner = Learner(recipe, list(merges_for(text, recipe)))
    trainer = Trainer(learner, text)
    return learner, trainer, [point for point in train(trainer, steps) if point]


def test_gradients_match_pytorch(early):
    network, weights, windows = early
    found, wanted = (
        network.tensors(network.gradient(weights, windows)),
        expected("training")["gradients"],
    )
    assert found.keys() == wanted.keys()
    for name, gradient in found.items():
        flat = gradient.ravel()
        assert np.linalg.norm(flat) == pytest.approx(wanted[name]["length"], rel=1e-4), name
        assert flat[:: len(flat) // 40] == pytest.approx(wanted[name]["spread"], abs=1e-5), name


def test_five_steps_match_pytorchs_adamw(early):
    network, weights, windows = early
    adam = Adam.fresh(network.size)
    for step, loss in enumerate(expected("training")["losses"], 1):
        assert loss_of(network.true_chances(weights, windows)) == pytest.approx(loss, abs=1e-4)
        adam.update(weights, network.gradient(weights, windows), step, 1e-3)


def test_a_seed_repeats_a_run_and_another_does_not():
    first, again, other = (trained(book(), 20, seed=seed)[1].state.weights for seed in (7, 7, 8))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_the_default_reaches_words():
    learner, trainer, points = trained(book(), 700)
    assert points[0].held_out_loss == pytest.approx(np.log(383), abs=0.1)
    assert points[-1].loss < points[-1].held_out_loss < 3.2
    words = re.findall("[a-z]+", preview(learner, trainer.state.weights, "Alice was").continuation)
    real = set(re.findall("[a-z]+", book()))
    assert len(words) > 10 and sum(word in real for word in words) > len(words) / 2


def test_merges_are_the_textbooks():
    merges = list(learn_merges("aaabdaaabac aaabdaaabac"))
    assert merges[0] == (b"a", b"a", 8)
    assert cut("aaabdaaabac", merges) == [b"aaabdaaabac"]


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1, max_size=6), min_size=1, max_size=8), st.text(max_size=30))
def test_a_learned_tokenizer_spells_any_text(words, other):
    merges = list(learn_merges(" ".join(words * 3)))
    learner = Learner(Recipe(), merges)
    for text in (" ".join(words), other):
        assert learner.vocabulary.text(learner.encode(text).tolist()) == text
        assert b"".join(cut(text, merges)) == text.encode()


@given(st.text(min_size=20))
def test_the_held_out_tenth_is_never_trained_on(text):
    (kept, held), text = hold_out(text + "\n"), text.strip()
    assert sorted(kept + held) == sorted(text) and abs(len(held) - len(text) / 10) <= 1


def test_one_step_is_plain_gradient_descent_on_a_copy():
    learner, trainer, _ = trained(book(), 10)
    before = trainer.state.weights.copy()
    step = one_step(learner, trainer.state.weights, "Alice was very tired")
    assert np.array_equal(before, trainer.state.weights)
    assert step.losses[1] < step.losses[0] == pytest.approx(-np.log(step.before).mean())
    assert min(np.divide(step.after, step.before)) >= 0.8
    for nudge in step.nudges:
        assert nudge.after == pytest.approx(nudge.before - step.rate * nudge.gradient, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [book()[:20_000], "吾輩は猫である。名前はまだ無い。🐈 Ёжик в тумане. " * 60],
    ids=["English", "mixed"],
)
def test_the_saved_folder_runs_as_it_was_trained(text, tmp_path):
    (file := tmp_path / "text.txt").write_text(text, "utf-16")
    table = smolviz.train(file, out=tmp_path / "model", steps=30)
    learner, trainer, points = trained(text, 30)
    assert [row["loss"] for row in table] == [each.loss for each in points]
    ids, model = learner.encode(text[:80]), open_model(tmp_path / "model")
    assert list(model.tokenizer.encode(text[:80])) == ids.tolist()
    logits = learner.network.run(trainer.state.weights, ids[None]).logits.data[-1]
    assert model.engine.logits(tuple(ids.tolist()))[0] == pytest.approx(logits, abs=1e-4)


def test_the_command_reports_its_curve_and_never_writes_over_a_model(cli, tmp_path):
    words = "train", BOOK, "--out", tmp_path / "m", "--steps", 25
    done = cli(*words, "--csv", "-")
    rows = list(csv.DictReader(io.StringIO(done.out)))
    assert [row["step"] for row in rows] == ["0", "10", "20", "25"] and "Step 20" in done.err
    assert rows[-1]["tokens"] == str(25 * 512)
    saved = (tmp_path / "m" / "model.safetensors").read_bytes()
    again = cli(*words, "--seed", 2)
    assert again.status and "never written over" in again.err and "Step" not in again.err
    assert (tmp_path / "m" / "model.safetensors").read_bytes() == saved


@pytest.mark.parametrize(
    ("length", "cause"),
    [(0, "is empty"), (499, "has 499 characters"), (MOST_CHARACTERS + 1, "has 5,000,001")],
)
def test_a_text_of_the_wrong_size_is_refused_with_the_limit(cli, tmp_path, length, cause):
    (file := tmp_path / "t.txt").write_text("x" * length)
    done = cli("train", file, "--out", tmp_path / "m")
    assert done.status and cause in done.err and "500 to 5,000,000" in done.err
    assert not (tmp_path / "m").exists()


def test_divergence_is_named_and_leaves_no_nan(cli, tmp_path):
    done = cli("train", BOOK, "--out", tmp_path / "m", "--learning-rate", 10, "--steps", 200)
    assert "Diverg" in done.err and not re.search(r"\b(nan|inf)\b", done.out.lower())
    tensors = load_file(tmp_path / "m" / "model.safetensors")
    assert all(np.isfinite(each).all() for each in tensors.values())


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a POSIX signal.")
def test_ctrl_c_saves_the_last_checkpoint(tmp_path):
    command = sys.executable, "-m", "smolviz", "train", BOOK, "--out", tmp_path / "m"
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed) as process:
        next(line for line in process.stderr if line.startswith(b"Step 20"))
        process.send_signal(signal.SIGINT)
        assert b"is saved in" in process.stderr.read()
    assert process.returncode == 130
    assert json.loads((tmp_path / "m" / "config.json").read_bytes())["num_hidden_layers"] == 2
    assert len(smolviz.load(tmp_path / "m").sample("Alice", steps=2).texts) == 1


def test_the_shipped_checkpoints_are_those_that_sessions_were_made_with():
    digest = hashlib.sha256()
    for path in sorted((RESOURCES / "toy").glob("*/model.safetensors")):
        digest.update(path.read_bytes())
    assert digest.hexdigest().startswith("673840defc33d7dea407723c")
