"""Models of which this computer has some files already."""

import gc
import json
import shutil

import pytest

from smolviz.errors import NotDownloaded, SmolvizError
from smolviz.model.files.catalog import CATALOG, DEFAULT_MODEL
from smolviz.model.files.inventory import free_space
from smolviz.model.files.names import slug
from smolviz.model.files.source import download_folder, find
from smolviz.model.files.stamps import stamps_of
from smolviz.model.load import load
from tests.expected import checkpoint, expected, open_model
from tests.local_hub import REVISION
from tests.reference.variants import MATHS, MESSAGE, TOKENIZERS, write_variant

NAME = "some/model"


@pytest.fixture
def shared(tmp_path):
    return tmp_path / "shared" / "models--some--model"


def leave_snapshot(shared, source, lacking=(), noted_missing=(), listed=False):
    """Lay files out as huggingface_hub does."""
    ignore = shutil.ignore_patterns(*lacking)
    snapshot = shutil.copytree(source, shared / "snapshots" / REVISION, ignore=ignore)
    notes = {"refs/main": REVISION} | {f".no_exist/{REVISION}/{name}": "" for name in noted_missing}
    if listed:
        files = {path.name: {"size": 1, "blob_id": "0"} for path in source.iterdir()}
        notes[f"trees/{REVISION}.json"] = json.dumps({"format_version": 1, "files": files})
    for name, text in notes.items():
        (shared / name).parent.mkdir(parents=True, exist_ok=True)
        (shared / name).write_text(text)
    return snapshot


def leave_first_release_download(source, folder):
    unfetched = shutil.ignore_patterns("special_tokens_map.json", "adapter_config.json")
    shutil.copytree(source, folder, ignore=unfetched)
    (folder / "revision.txt").write_text(REVISION)


def chat_ids(model):
    case = expected("chat")["qwen3"][0]
    return list(model.encode(case["message"], chat=True).tokens), case["ids"]


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    "lacking",
    ["chat_template.jinja", "tokenizer_config.json", "generation_config.json", "tokenizer.json"],
)
def test_only_what_a_snapshot_lacks_is_fetched(hub, shared, lacking, listed):
    hub.serve(NAME, checkpoint("qwen3"))
    leave_snapshot(shared, checkpoint("qwen3"), [lacking], listed=listed)
    before = stamps_of(shared.parent.rglob("*"))
    with pytest.raises(NotDownloaded):
        load(NAME, lambda _: None, may_download=False)
    model = open_model(NAME)
    ours, theirs = chat_ids(model)
    assert ours == theirs
    assert sorted(model.end_tokens) == expected("checkpoints")["qwen3"]["end_ids"]
    assert set(hub.fetched) == {lacking} and hub.revisions_asked == [REVISION]
    assert open_model(NAME).revision == REVISION and len(hub.revisions_asked) == 1
    del model
    gc.collect()  # Windows lets go of the files only with the model.
    free_space(NAME)
    assert stamps_of(shared.parent.rglob("*")) == before


def test_only_missing_or_damaged_shards_are_fetched(hub, shared):
    source = checkpoint("llama-sentencepiece")
    first, second, third = sorted(path.name for path in source.glob("*.safetensors"))
    hub.serve(NAME, source)
    (leave_snapshot(shared, source, [first]) / second).write_bytes(b"cut short")
    case = expected("checkpoints")["llama-sentencepiece"]["sequences"]["short"]
    logits = open_model(NAME).engine.logits(tuple(case["ids"]))[0]
    assert logits == pytest.approx(case["logits"], abs=1e-4)
    assert set(hub.fetched) == {first, second}
    shutil.rmtree(shared)
    open_model(NAME)
    assert third in hub.fetched


@pytest.mark.parametrize(
    "evidence",
    [
        {"listed": True},
        {"noted_missing": ["special_tokens_map.json", "added_tokens.json", "adapter_config.json"]},
    ],
)
def test_a_snapshot_known_to_be_whole_needs_no_network(hub, shared, evidence):
    leave_snapshot(shared, checkpoint("qwen3"), **evidence)
    hub.serve(NAME, checkpoint("qwen3"))
    assert open_model(NAME).encode("the cat").hint == ""
    assert not hub.revisions_asked


def test_the_catalogs_files_are_known_without_asking(empty_cache, tmp_path):
    repository = tmp_path / "shared" / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    snapshot = repository / "snapshots" / CATALOG[DEFAULT_MODEL].revision
    shutil.copytree(checkpoint("gpt2"), snapshot)
    assert find(DEFAULT_MODEL).unchecked == ()
    (snapshot / "tokenizer_config.json").unlink()
    assert find(DEFAULT_MODEL) is None


def test_a_partial_snapshot_is_not_run_with_no_network(hub, shared):
    snapshot = leave_snapshot(shared, checkpoint("qwen3"), ["chat_template.jinja"])
    hub.__exit__()
    with pytest.raises(SmolvizError, match="perhaps not all") as refusal:
        open_model(NAME)
    assert str(refusal.value).endswith(str(snapshot))


@pytest.mark.parametrize("place", ["snapshot", "download"])
def test_an_adapter_that_was_never_fetched_is_found(hub, shared, tmp_path, place):
    source = write_variant(MATHS["adapter"], tmp_path / "model")
    hub.serve(NAME, source)
    if place == "snapshot":
        leave_snapshot(shared, source, ["adapter_config.json"], ["chat_template.jinja"])
    else:
        leave_first_release_download(source, download_folder(NAME))
    for _ in range(2):
        with pytest.raises(SmolvizError, match="IA3"):
            open_model(NAME)
        hub.repositories.clear()


def test_a_first_release_download_runs_offline_and_is_completed_online(hub, tmp_path):
    source = write_variant(TOKENIZERS["special-map"], tmp_path / "model")
    leave_first_release_download(source, download_folder(NAME))
    offline = open_model(NAME)  # The hub does not have it yet.
    assert "special_tokens_map.json" in offline.encode("the cat").hint
    hub.serve(NAME, source)
    load(NAME, lambda _: None, may_download=False)
    assert not hub.revisions_asked
    for _ in range(2):
        encoded = open_model(NAME).encode(MESSAGE, chat=True)
        assert encoded == (tuple(expected("variants")["special-map"]["chat"]), "")
    assert set(hub.fetched) == {"special_tokens_map.json"} and hub.revisions_asked == [REVISION]
    assert offline.changed_on_disk()


@pytest.mark.parametrize("bundled", [False, True])
def test_the_first_releases_copy_of_a_catalog_model_is_whole(hub, tmp_path, monkeypatch, bundled):
    monkeypatch.setattr("smolviz.model.files.source.RESOURCES", tmp_path)
    folder = (
        tmp_path / "models" / slug(DEFAULT_MODEL) if bundled else download_folder(DEFAULT_MODEL)
    )
    leave_first_release_download(checkpoint("gpt2"), folder)
    hub.serve(DEFAULT_MODEL, checkpoint("gpt2"))
    assert open_model(DEFAULT_MODEL).encode("the cat").hint == ""
    assert not hub.revisions_asked
