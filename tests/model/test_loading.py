"""Models that are unsupported, damaged, or hard to get."""

import errno
import gc
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

from smolviz.errors import Cancelled, SmolvizError
from smolviz.model.files.cache import builds_of, graph_folder
from smolviz.model.files.inventory import free_space, inventory
from smolviz.model.files.source import find
from smolviz.model.load import load
from tests.expected import REFERENCE, checkpoint, expected, open_model
from tests.made_up import toy_copy

TOKENS = (40, 50, 60)


@pytest.fixture
def folder(tmp_path, empty_cache):
    return toy_copy(tmp_path / "model")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"rope_scaling": {"rope_type": "su"}}, "su"),
        ({"hidden_act": "relu"}, "relu"),
        ({"quantization_config": {"bits": 4}, "num_hidden_layers": 40}, "quantised"),
        ({"hidden_size": "wide"}, "hidden_size"),
    ],
)
def test_unsupported_models_are_refused_by_name_before_their_weights(hub, tmp_path, change, named):
    hub.serve("some/model", toy_copy(tmp_path / "model", **change))
    with pytest.raises(SmolvizError, match=named):
        open_model("some/model")
    assert "model.safetensors" not in hub.fetched


@pytest.mark.parametrize(
    ("measure", "answer", "named"),
    [
        ("psutil.virtual_memory", {"total": 1000}, "of memory"),
        ("shutil.disk_usage", {"free": 90_000}, "is free"),
    ],
)
def test_too_large_a_model_is_refused_before_its_weights(
    hub, folder, monkeypatch, measure, answer, named
):
    hub.serve("some/model", folder)
    monkeypatch.setattr(measure, lambda *_: SimpleNamespace(**answer))
    with pytest.raises(SmolvizError, match=named):
        open_model("some/model")
    assert "model.safetensors" not in hub.fetched


def test_pickled_weights_are_never_fetched(hub, folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    hub.serve("some/model", folder)
    for name in ("some/model", folder):
        with pytest.raises(SmolvizError, match="Pickled"):
            open_model(name)
    assert "pytorch_model.bin" not in hub.fetched


@pytest.mark.parametrize(
    ("fault", "named"), [("drop", "connection failed"), ("corrupt", "arrived damaged")]
)
def test_a_bad_download_leaves_nothing_and_can_be_retried(hub, folder, toy, fault, named):
    hub.serve("some/model", folder)
    hub.fault = fault
    with pytest.raises(SmolvizError, match=named):
        open_model("some/model")
    assert find("some/model") is None
    hub.fault = ""
    assert np.array_equal(
        open_model("some/model").engine.logits(TOKENS), toy.engine.blank().logits(TOKENS)
    )
    hub.repositories.clear()
    assert open_model("some/model").title == "some/model"  # with no need of the hub now


def test_a_download_reports_its_size_and_can_be_cancelled(hub, folder):
    hub.serve("some/model", folder)

    def cancel_part_way(progress):
        if progress.done > 100_000:
            assert progress.total > 1_200_000
            raise Cancelled

    with pytest.raises(Cancelled):
        load("some/model", cancel_part_way)
    assert not any(stock.taken for stock in inventory())


def test_no_such_model_and_no_network(hub):
    with pytest.raises(SmolvizError, match="no public model of that name"):
        open_model("nobody/nothing")
    hub.__exit__()
    with pytest.raises(SmolvizError, match=r"Check the network.*toy"):
        open_model("some/model")


def test_shards_and_one_chosen_export_from_the_hub(hub):
    hub.serve("some/shards", checkpoint("llama-sentencepiece"))
    hub.serve("some/export", REFERENCE / "exports" / "optimum-llama3-int8")
    hub.repositories["some/export"]["onnx/model_q4.onnx"] = b"not wanted"
    case = expected("checkpoints")["llama-sentencepiece"]["sequences"]["short"]
    logits = open_model("some/shards").engine.logits(tuple(case["ids"]))[0]
    assert logits == pytest.approx(case["logits"], abs=1e-4)
    assert "approximate" in open_model("some/export/onnx/model_int8.onnx").title
    assert "onnx/model_q4.onnx" not in hub.fetched


def test_two_first_launches_at_once(hub, folder):
    hub.serve("some/model", folder)
    hub.fault = "slow"
    command = [
        sys.executable,
        "-m",
        "smolviz",
        "sample",
        "Alice",
        "--model",
        "some/model",
        "--seed",
        "1",
    ]
    both = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(2)
    ]
    first, second = (process.communicate()[0] for process in both)
    assert first == second and b"Alice" in first
    assert hub.fetched.count("model.safetensors") == 2  # one HEAD and one GET


@pytest.mark.parametrize(
    "name", ["weights.bin", "body.onnx", "head.onnx", "manifest.json", "probe.bin"]
)
@pytest.mark.parametrize("damage", ["cut", "overwritten", "gone"])
def test_a_damaged_graph_is_rebuilt(folder, name, damage):
    right = open_model(folder).engine.logits(TOKENS)
    gc.collect()  # Windows lets go of the files only with the model.
    (path,) = graph_folder(str(folder)).rglob(name)
    data, stamp = path.read_bytes(), path.stat()
    path.unlink()
    if damage != "gone":
        half = len(data) // 2
        path.write_bytes(data[:half] + b"\x3f" * (len(data) - half) * (damage == "overwritten"))
        os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert np.array_equal(open_model(folder).engine.logits(TOKENS), right)


def test_a_stale_graph_is_rebuilt(folder):
    open_model(folder)
    shutil.copy(find("toy-early").weights[0], folder)
    assert np.array_equal(
        open_model(folder).engine.logits(TOKENS), open_model("toy-early").engine.logits(TOKENS)
    )


def test_a_graph_that_was_in_use_goes_at_the_next_build(folder):
    held = open_model(folder)
    shutil.copy(find("toy-early").weights[0], folder)
    open_model(folder)
    assert len(builds_of(str(folder))) == (2 if sys.platform == "win32" else 1)
    del held
    gc.collect()
    shutil.copy(find("toy").weights[0], folder)
    open_model(folder)
    assert len(builds_of(str(folder))) == 1


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
def test_a_graph_in_use_is_not_half_freed(folder):
    held = open_model(folder)
    before = list(graph_folder(str(folder)).rglob("*"))
    with pytest.raises(SmolvizError, match="is in use"):
        free_space(str(folder))
    assert list(graph_folder(str(folder)).rglob("*")) == before and not held.changed_on_disk()


def test_a_tied_table_may_have_either_name(folder, toy):
    weights = load_file(folder / "model.safetensors")
    weights["lm_head.weight"] = weights.pop("model.embed_tokens.weight")
    save_file(weights, folder / "model.safetensors")
    assert np.array_equal(
        open_model(folder).engine.logits(TOKENS), toy.engine.blank().logits(TOKENS)
    )


def test_the_older_spelling_of_rope_scaling(tmp_path, empty_cache):
    folder = shutil.copytree(checkpoint("llama3"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_bytes())
    config["rope_scaling"] = config.pop("rope_parameters")
    config["rope_theta"] = config["rope_scaling"].pop("rope_theta")
    (folder / "config.json").write_text(json.dumps(config))
    case = expected("checkpoints")["llama3"]["sequences"]["long"]
    assert open_model(folder).engine.logits(tuple(case["ids"]))[0] == pytest.approx(
        case["logits"], abs=1e-4
    )


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(SmolvizError, match=name):
        open_model(folder)


def test_a_full_disk(folder, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", refuse)
    with pytest.raises(SmolvizError, match=r"No space left.*SMOLVIZ_CACHE_DIR"):
        open_model(folder)
    assert not graph_folder(str(folder)).exists()


def test_an_export_with_an_unknown_input_is_refused_by_name(tmp_path):
    folder = shutil.copytree(REFERENCE / "exports" / "optimum-gpt2", tmp_path / "model")
    model = onnx.load(folder / "model.onnx")
    model.graph.input.append(onnx.helper.make_tensor_value_info("pixel_values", 1, [1]))
    onnx.save(model, folder / "model.onnx")
    with pytest.raises(SmolvizError, match="pixel_values"):
        open_model(folder)


def test_an_export_that_scores_only_some_positions_and_has_a_cache_switch(tmp_path):
    source = REFERENCE / "exports" / "optimum-llama3"
    folder, make = shutil.copytree(source, tmp_path / "model"), onnx.helper
    model = onnx.load(folder / "model.onnx")
    next(node for node in model.graph.node if "logits" in node.output).output[0] = "every"
    for name, value in {"zero": 0, "one": 1, "end": 10**9}.items():
        model.graph.initializer.append(make.make_tensor(name, 7, [1], [value]))
    model.graph.node.append(make.make_node("Sub", ["zero", "num_logits_to_keep"], ["first"]))
    model.graph.node.append(make.make_node("Slice", ["every", "first", "end", "one"], ["logits"]))
    model.graph.input.append(make.make_tensor_value_info("num_logits_to_keep", 7, []))
    model.graph.input.append(make.make_tensor_value_info("use_cache_branch", 9, [1]))
    onnx.save(model, folder / "model.onnx")
    changed, plain = open_model(folder).engine, open_model(source).engine
    for tokens, count in [(TOKENS, 1), ((*TOKENS, 7), 1), ((*TOKENS, 8, 9), 3)]:
        assert changed.logits(tokens, count) == pytest.approx(plain.logits(tokens, count), abs=1e-4)


def test_freeing_space_leaves_the_users_folder_alone(folder):
    open_model(folder)
    assert inventory()[-1].taken > 1_000_000
    free_space(str(folder))
    assert not any(stock.taken for stock in inventory())
    assert (folder / "model.safetensors").exists()
