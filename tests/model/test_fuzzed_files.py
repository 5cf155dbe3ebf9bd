"""A damaged model, adapter or chat runs or is refused. It never raises anything else."""

import json
import shutil
from contextlib import suppress

import gguf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from smolviz.errors import SmolvizError
from smolviz.model.text.conversation import parse_messages
from tests.expected import REFERENCE, checkpoint, open_model
from tests.fuzzing import mutate

fuzzed = settings(
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def run(path):
    with suppress(SmolvizError):
        model = open_model(path)
        assert model.engine.logits(model.encode("the cat").tokens or (0,)).shape[0] == 1


@pytest.mark.parametrize("name", ["llama-sentencepiece", "gemma3", "phi3", "gpt2"])
@fuzzed
@given(st.data())
def test_a_gguf_header(tmp_path, empty_cache, name, data):
    original = REFERENCE / "gguf" / f"{name}.gguf"
    content, field = (
        bytearray(original.read_bytes()),
        data.draw(st.sampled_from([*gguf.GGUFReader(original).fields.values()])),
    )
    length = sum(part.nbytes for part in field.parts)
    content[field.offset + length - 1 - data.draw(st.integers(0, min(length, 60) - 1))] = data.draw(
        st.integers(0, 255)
    )
    (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.gguf").write_bytes(content)
    run(path)


@pytest.mark.parametrize(
    ("source", "file"),
    [
        *((checkpoint(name), "config.json") for name in ("gemma3", "phi3", "gpt-neox", "mistral")),
        (checkpoint("qwen3"), "tokenizer_config.json"),
        (REFERENCE / "adapters" / "plain", "adapter_config.json"),
    ],
    ids=lambda each: getattr(each, "name", each),
)
@fuzzed
@given(st.data())
def test_a_settings_file(tmp_path, empty_cache, source, file, data):
    folder = shutil.copytree(source, tmp_path / str(len(list(tmp_path.iterdir()))))
    content = json.loads((folder / file).read_bytes())
    if "adapter" in file:
        del content["base_model_name_or_path"]  # It is given its base, so no name is looked up.
        shutil.copytree(checkpoint("llama3"), folder, dirs_exist_ok=True)
    (folder / file).write_text(json.dumps(mutate(data, content)))
    run(folder)


@given(st.data())
def test_a_list_of_messages(data):
    parts = [{"type": "text", "text": "Hi"}]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}]
    with suppress(SmolvizError):
        text, _ = parse_messages(json.dumps(mutate(data, {"messages": messages})), "chat")
        assert isinstance(text, str)
