"""Telling one set of a model's files from another."""

import os
import shutil

import numpy as np
import onnx
import pytest

from smolviz.errors import SmolvizError
from smolviz.model.files.source import find
from smolviz.model.load import load
from tests.expected import REFERENCE, checkpoint, open_model
from tests.made_up import toy_copy

TOKENS = (40, 50, 60)


@pytest.fixture
def folder(tmp_path, empty_cache):
    return toy_copy(tmp_path / "model")


@pytest.fixture
def settled(monkeypatch):
    """Treats files as old enough for their digest to be kept."""
    monkeypatch.setattr("smolviz.model.files.revision._CLOCK_STEP_NS", 0)


def change_one_weight(path):
    """In place, between the samples that smolviz 0.1 took, and with the date put back."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(before.st_size // 64 * 40 // 4 * 4 + 8000)
        file.write(np.float32(0.4321).tobytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "revision"),
    [
        ("toy", "627ded66c71fc018"),
        ("toy-early", "5b8b774e2de3f39c"),
        ("toy-untrained", "a6bf8ee8030447b5"),
        (checkpoint("llama-sentencepiece"), "f359cfeb7a6d5a0f"),
        (REFERENCE / "exports" / "genai-qwen2", "e99c1c51dbdacf04"),
    ],
)
def test_the_first_releases_revisions_are_known(name, revision):
    model = open_model(name)
    assert model.is_revision(revision) and model.is_revision(model.revision)
    assert not model.is_revision("") and not model.is_revision(revision[::-1])


def test_a_copy_has_the_same_revision(tmp_path, toy, empty_cache):
    folder = shutil.copytree(find("toy").folder, tmp_path / "copy")
    assert open_model(folder).revision == toy.revision


def test_one_weight_changes_the_revision_and_the_graph(folder, settled):
    before = open_model(folder)
    assert not before.changed_on_disk()
    change_one_weight(folder / "model.safetensors")
    assert before.changed_on_disk()
    after = open_model(folder)
    assert not after.is_revision(before.revision) and not after.changed_on_disk()
    assert not np.array_equal(after.engine.logits(TOKENS), before.engine.logits(TOKENS))


@pytest.mark.parametrize(
    "name",
    [
        "generation_config.json",
        "tokenizer_config.json",
        "special_tokens_map.json",
        "added_tokens.json",
        "chat_template.jinja",
    ],
)
def test_a_settings_file_that_comes_or_goes_is_a_change(folder, settled, name):
    before = open_model(folder)
    (folder / "README.md").write_text("This has no effect.")
    assert not before.changed_on_disk()
    (folder / name).write_text("{}")
    after = open_model(folder)
    assert before.changed_on_disk() and after.revision != before.revision
    (folder / name).unlink()
    assert after.changed_on_disk() and open_model(folder).revision == before.revision


def test_an_exports_external_data_counts_under_any_name(tmp_path, empty_cache, settled):
    folder = shutil.copytree(REFERENCE / "exports" / "optimum-gpt2", tmp_path / "model")
    path, data = folder / "model.onnx", "w" * 130
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=data)
    (folder / data).rename(tmp_path / data)
    with pytest.raises(SmolvizError):
        open_model(folder)
    (tmp_path / data).rename(folder / data)
    open_model(folder)
    before = open_model(folder)
    change_one_weight(folder / data)
    assert before.changed_on_disk() and open_model(folder).revision != before.revision
    with pytest.raises(SmolvizError, match="overwritten"):
        before.engine.logits(TOKENS)


def test_unchanged_files_are_not_hashed_again(folder, settled, monkeypatch):
    monkeypatch.setattr("smolviz.model.files.revision._CHUNK", 1000)
    for is_first in (True, False):
        reports = []
        load(str(folder), reports.append)
        assert any(each.activity == "Reading the model" for each in reports) == is_first


def test_files_that_change_while_they_are_read_are_refused(folder):
    def retrain(progress):
        if progress.activity == "Preparing the model" and progress.done == 2:
            shutil.copy(find("toy-early").weights[0], folder)

    with pytest.raises(SmolvizError, match="changed while"):
        load(str(folder), retrain)


def test_a_loaded_model_never_reads_a_newer_graph(folder, toy):
    before = open_model(folder)
    shutil.copy(find("toy-early").weights[0], folder)
    open_model(folder)
    assert np.array_equal(before.engine.logits(TOKENS), toy.engine.blank().logits(TOKENS))
    rows = [model.engine.files.weights.embedding(40, 0) for model in (before, toy)]
    assert np.array_equal(*rows)
    states = [model.engine.blank().trace(TOKENS, [1])[0].states for model in (before, toy)]
    assert np.array_equal(*states)
