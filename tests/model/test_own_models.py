"""GGUF files, adapters, checkpoints and other models as people really have them."""

import json
import shutil
import threading

import gguf
import pytest
from safetensors.numpy import load_file, save_file

import smolviz
from smolviz.errors import BaseNotDownloaded, Cancelled, SeveralModels, SmolvizError
from smolviz.model.files.cache import graph_folder
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.names import canonical, parse_hub_name, title_of
from smolviz.model.load import load
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected, open_model
from tests.reference.variants import CONFIG, SEQUENCE, TEMPLATE, Variant, write_variant

GGUF, ADAPTERS = REFERENCE / "gguf", REFERENCE / "adapters"


def copy(source, folder, **changes):
    shutil.copytree(source, folder)
    if changes:
        path = next(folder.glob("*config.json" if "adapters" in source.parts else CONFIG))
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    return folder


def assert_runs_as(model, name):
    case = expected("checkpoints")[name]["sequences"]["long"]
    logits = model.engine.logits(tuple(case["ids"]))[0]
    assert logits == pytest.approx(case["logits"][: len(logits)], abs=1e-4)


def assert_adapted_as(model, name):
    logits = model.engine.logits(tuple(SEQUENCE))[0, -12:]
    assert logits == pytest.approx(expected("adapters")[name], abs=1e-4)


# GGUF


@pytest.mark.parametrize("path", sorted(GGUF.iterdir()), ids=lambda path: path.stem)
def test_a_gguf_file_runs_as_its_original(path):
    model, original = open_model(path), open_model(checkpoint(path.stem))
    assert_runs_as(model, path.stem)
    for text in ("the cat is true", "two\n\nlines\tand 2024", "café 東京 😊"):
        assert (
            model.encode(text).tokens[-len(text) // 4 :]
            == original.encode(text).tokens[-len(text) // 4 :]
        )
    assert "F32" in model.title and "arithmetic on them is fp32" in model.encode("a").hint


def test_a_gguf_file_brings_its_chat_template():
    model, case = open_model(GGUF / "qwen3.gguf"), expected("chat")["qwen3"][0]
    assert list(model.encode(case["message"], chat=True).tokens) == case["ids"]
    assert "<|im_end|>" in map(model.tokenizer.label, model.end_tokens)


@pytest.mark.parametrize("length", [3, 20, 3000, 100_000])
def test_a_truncated_gguf_file_is_named(tmp_path, length):
    (path := tmp_path / "cut.gguf").write_bytes((GGUF / "qwen3.gguf").read_bytes()[:length])
    with pytest.raises(SmolvizError, match=r"cut\.gguf is (cut short|no GGUF)"):
        open_model(path)


def test_a_foreign_gguf_file_is_named(tmp_path):
    writer = gguf.GGUFWriter(path := tmp_path / "other.gguf", "mamba")
    writer.add_tensor(
        "token_embd.weight",
        load_file(checkpoint("qwen2") / "model.safetensors")["model.norm.weight"],
    )
    for write in (
        writer.write_header_to_file,
        writer.write_kv_data_to_file,
        writer.write_tensors_to_file,
        writer.close,
    ):
        write()
    with pytest.raises(
        SmolvizError, match=r"holds a mamba model\. smolviz reads GGUF files of llama"
    ):
        open_model(path)


def test_gguf_files_are_chosen_from_a_folder_or_the_hub(hub, tmp_path):
    (folder := tmp_path / "files").mkdir()
    shutil.copy(GGUF / "qwen3.gguf", folder / "m-Q8_0.gguf")
    assert_runs_as(open_model(folder), "qwen3")
    shutil.copy(GGUF / "gpt2.gguf", folder / "m-F16.gguf")
    hub.serve("some/files", folder)
    for name in (folder, "some/files"):
        with pytest.raises(SeveralModels, match=r"m-F16\.gguf.*Choose one") as refusal:
            open_model(name)
        assert_runs_as(open_model(min(refusal.value.names)), "gpt2")
    assert_runs_as(open_model("some/files:q8_0"), "qwen3")
    assert sorted(set(hub.fetched)) == ["m-F16.gguf", "m-Q8_0.gguf"]
    assert_runs_as(open_model(shutil.copy(GGUF / "phi3.gguf", tmp_path / "sha256-ab")), "phi3")


def test_rounding_moves_paris_as_known():
    def paris(rounding):
        table = smolviz.load(f"{DEFAULT_MODEL}#{rounding}").picks(CAPITAL, temperature=1, top=50)
        return next(
            (row["rank"], row["sampling_probability"]) for row in table if row["token_id"] == 7042
        )

    assert paris("Q8_0") == (2, pytest.approx(0.093, abs=0.003))
    assert paris("Q4_0")[0] > 4


# Adapters


@pytest.mark.parametrize("name", expected("adapters"))
def test_an_adapter_matches_peft(name):
    assert_adapted_as(open_model(ADAPTERS / name), name)


def test_an_adapter_beside_its_base_is_merged_and_a_new_one_is_noticed(tmp_path):
    folder = copy(checkpoint("llama3"), tmp_path / "both")
    shutil.copytree(ADAPTERS / "plain", folder, dirs_exist_ok=True)
    assert_adapted_as(first := open_model(folder), "plain")
    weights = folder / "adapter_model.safetensors"
    save_file({name: 0 * each for name, each in load_file(weights).items()}, weights)
    assert first.changed_on_disk() and open_model(folder).revision != first.revision
    assert_runs_as(open_model(folder), "llama3")


def test_a_base_is_downloaded_only_after_asking(hub, cli, tmp_path):
    hub.serve("some/base", checkpoint("llama3"))
    hub.serve(
        "some/adapter",
        copy(ADAPTERS / "plain", tmp_path / "a", base_model_name_or_path="some/base"),
    )
    with pytest.raises(BaseNotDownloaded, match="an adapter for some/base"):
        open_model("some/adapter")
    assert "--download-base" in cli("picks", "a", "--model", "some/adapter").err
    assert "model.safetensors" not in hub.fetched
    assert not cli("picks", "a", "--model", "some/adapter", "--download-base").status
    assert_adapted_as(open_model("some/adapter"), "plain")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"peft_type": "PREFIX_TUNING"}, "is PREFIX_TUNING"),
        ({"use_dora": True}, "LoRA with use_dora"),
        ({"init_lora_weights": "pissa"}, "pissa"),
        ({"base_model_name_or_path": "/gone/elsewhere"}, "Set base_model_name_or_path"),
        ({"base_model_name_or_path": str(checkpoint("gpt2"))}, "which its base model lacks"),
        ({"base_model_name_or_path": str(checkpoint("qwen3"))}, "made for another base"),
    ],
)
def test_other_adapters_are_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(SmolvizError, match=cause):
        open_model(copy(ADAPTERS / "plain", tmp_path / "a", **changes))


# Folders


def test_a_trainer_folder_offers_its_checkpoints_and_a_tokenizer_can_be_lent(hub, cli, tmp_path):
    for step in (500, 1000):
        folder = copy(checkpoint("qwen2"), tmp_path / "run" / f"checkpoint-{step}")
        for path in folder.glob("tokenizer*"):
            path.unlink()
    with pytest.raises(SeveralModels, match="checkpoint-1000, checkpoint-500"):
        open_model(tmp_path / "run")
    assert "--tokenizer" in cli("picks", "a", "--model", folder).err
    hub.serve("some/words", checkpoint("qwen2"))
    for words in (checkpoint("qwen2"), "some/words"):
        assert not cli("picks", "a", "--model", folder, "--tokenizer", words).status
    assert "model.safetensors" not in hub.fetched
    shutil.copy(checkpoint("qwen2") / "tokenizer.json", tmp_path / "run")
    assert_runs_as(model := open_model(folder), "qwen2")
    assert model.title == "run/checkpoint-1000"


def test_older_tokenizer_files_and_compiled_names_are_read(hub, tmp_path):
    folder = copy(checkpoint("gpt2"), tmp_path / "old")
    stored = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.json").write_text(json.dumps(stored["vocab"]))
    (folder / "merges.txt").write_text(
        "\n".join(["#version: 0.2", *map(" ".join, stored["merges"])]), "utf-8"
    )
    weights = load_file(folder / "model.safetensors")
    save_file(
        {f"_orig_mod.{name}": each for name, each in weights.items()}, folder / "model.safetensors"
    )
    hub.serve("some/old", folder)
    for model in map(open_model, (folder, "some/old")):
        assert_runs_as(model, "gpt2")
        for case in expected("checkpoints")["gpt2"]["texts"]:
            assert list(model.tokenizer.encode(case["text"])) == case["ids"]


def test_a_template_may_mark_replies_and_give_tojson_options(tmp_path):
    template = (
        "{% generation %}{{ messages[0].content | tojson(ensure_ascii=True) }}{% endgeneration %}"
    )
    model = open_model(write_variant(Variant("llama3", {TEMPLATE: template}), tmp_path / "m"))
    assert model.tokenizer.text(model.encode("é", chat=True).tokens) == '"\\u00e9"'


def test_a_long_context_costs_nothing_until_it_is_used(tmp_path):
    model = open_model(
        folder := copy(checkpoint("qwen2"), tmp_path / "m", max_position_embeddings=10**6)
    )
    assert_runs_as(model, "qwen2")
    assert next(graph_folder(str(folder)).rglob("weights.bin")).stat().st_size < 200_000


def test_two_folders_called_final_are_told_apart():
    assert [title_of(f"/runs/{each}/final") for each in "ab"] == ["a/final", "b/final"]


# The hub


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("https://huggingface.co/a/b/tree/main", ("a/b", "", "")),
        ("huggingface.co/a/b/", ("a/b", "", "")),
        ("a/b/", ("a/b", "", "")),
        ("a/b@refs/pr/1", ("a/b", "", "refs/pr/1")),
        ("https://huggingface.co/a/b/tree/refs%2Fpr%2F1", ("a/b", "", "refs/pr/1")),
        (
            "https://huggingface.co/a/b/blob/v2/x/m.Q8_0.gguf?download=true",
            ("a/b", "x/m.Q8_0.gguf", "v2"),
        ),
        ("hf.co/a/b:Q4_K_M", ("a/b", ":Q4_K_M", "")),
    ],
)
def test_a_pasted_address_is_understood(typed, parts):
    assert parse_hub_name(canonical(typed)) == parts


def test_a_stale_token_and_sha_256_ids_stop_no_download(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_stale")
    hub.object_hash = "sha256"
    hub.serve("some/model", checkpoint("qwen2"))
    assert_runs_as(open_model("some/model"), "qwen2")


@pytest.mark.parametrize("status", [402, 403])
def test_a_refusal_gives_the_servers_reason(hub, status):
    hub.refusal = status
    with pytest.raises(SmolvizError, match=rf"{status} \(The quota is used up\)"):
        open_model("some/model")


def test_a_stalled_listing_times_out_or_is_cancelled_and_a_retry_works(hub, monkeypatch):
    hub.serve("some/model", checkpoint("qwen2"))
    hub.fault = "stalled listing"

    def cancel(_):
        if hub.revisions_asked and any(each.name == "hub" for each in threading.enumerate()):
            raise Cancelled

    with pytest.raises(Cancelled):
        load("some/model", cancel)
    with monkeypatch.context() as patch, pytest.raises(SmolvizError, match="no answer in 1 s"):
        patch.setattr("smolviz.model.download._SECONDS", 1)
        open_model("some/model")
    hub.fault = ""
    hub.release.set()
    assert_runs_as(open_model("some/model"), "qwen2")


def test_a_bad_tokenizer_is_refused_first_and_an_exports_own_is_found(hub, tmp_path):
    (copy(checkpoint("qwen2"), tmp_path / "bad") / "tokenizer.json").write_text("{}")
    hub.serve("some/bad", tmp_path / "bad")
    with pytest.raises(SmolvizError, match=r"tokenizer\.json"):
        open_model("some/bad")
    assert "model.safetensors" not in hub.fetched
    name, export = next(
        (name, each) for name, each in expected("exports").items() if each["file"] == "model.onnx"
    )
    copy(REFERENCE / "exports" / name, tmp_path / "nested" / "onnx")
    hub.serve("some/export", tmp_path / "nested")
    for model in map(open_model, (tmp_path / "nested", "some/export")):
        assert_runs_as(model, export["checkpoint"])
