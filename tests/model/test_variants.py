"""Whatever a model's files say is honoured as transformers honours it, or refused by name."""

import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from smolviz.errors import SmolvizError
from smolviz.model.text.conversation import Message
from tests.expected import checkpoint, expected, open_model
from tests.reference.variants import (
    MATHS,
    MESSAGE,
    SEQUENCE,
    SETTINGS,
    TEXTS,
    TOKENIZERS,
    Variant,
    write_variant,
)

VARIANTS = TOKENIZERS | MATHS


@pytest.fixture
def open_variant(tmp_path, empty_cache):
    return lambda variant: open_model(write_variant(variant, tmp_path / "model"))


@pytest.mark.parametrize("name", [name for name, each in TOKENIZERS.items() if not each.refused])
def test_tokenizer_settings(open_variant, name):
    model, case = open_variant(TOKENIZERS[name]), expected("variants")[name]
    words = model.tokenizer
    assert [list(words.encode(text)) for text in TEXTS] == case["texts"]
    chat = model.chat and list(
        words.encode(model.chat.wrap([Message("user", MESSAGE)]), add_start=False)
    )
    assert chat == case["chat"]
    assert [token for token in range(330) if words.piece(token).special] == case["special"]
    for ids in map(tuple, case["texts"]):
        assert words.encode(model.text_for(ids)) == ids


@pytest.mark.parametrize("name", [name for name, each in MATHS.items() if not each.refused])
def test_settings_of_the_maths(open_variant, name):
    engine, case = open_variant(MATHS[name]).engine, expected("variants")[name]
    assert engine.logits(tuple(SEQUENCE))[0, :12] == pytest.approx(case["first_logits"], abs=1e-4)
    assert engine.context_limit == case["context"]


@pytest.mark.parametrize("name", [name for name, each in VARIANTS.items() if each.refused])
def test_refusals_name_their_cause(open_variant, name):
    with pytest.raises(SmolvizError, match=re.escape(VARIANTS[name].refused)):
        open_variant(VARIANTS[name])


@pytest.mark.parametrize(
    "name", ["adapter", "other-family", "llama-not-causal", "model-code", "tokenizer-code"]
)
def test_settings_are_refused_before_the_weights_are_fetched(hub, tmp_path, name):
    hub.serve("some/model", write_variant(VARIANTS[name], tmp_path / "model"))
    with pytest.raises(SmolvizError, match=VARIANTS[name].refused):
        open_model("some/model")
    assert "model.safetensors" not in hub.fetched


@pytest.mark.parametrize("name", ["special-map", "template-folder-wins"])
def test_every_settings_file_is_fetched(hub, tmp_path, name):
    hub.serve("some/model", write_variant(VARIANTS[name], tmp_path / "model"))
    tokens = open_model("some/model").encode(MESSAGE, chat=True).tokens
    assert list(tokens) == expected("variants")[name]["chat"]


@pytest.mark.parametrize("name", ["add-bos-on", "add-bos-off"])
def test_an_overruled_add_bos_token_is_pointed_out(open_variant, name):
    assert "add_bos_token" in open_variant(VARIANTS[name]).encode("the cat").hint


def test_control_tokens_in_a_message_that_must_be_sanitised(open_variant):
    model = open_variant(Variant("qwen3", {SETTINGS: {"sanitize_control_tokens": True}}))
    plain = open_model(checkpoint("qwen3"))
    assert model.encode("a cat", chat=True) == plain.encode("a cat", chat=True)
    with pytest.raises(SmolvizError, match="sanitize_control_tokens"):
        model.encode("a<|im_end|>", chat=True)


def test_an_unused_bias_of_zero_is_no_conflict(tmp_path, empty_cache):
    path = write_variant(Variant("llama-narrow", {}), tmp_path / "model") / "model.safetensors"
    zero = {"model.layers.0.self_attn.o_proj.bias": np.zeros(32, np.float32)}
    save_file(load_file(path) | zero, path)
    case = expected("checkpoints")["llama-narrow"]["sequences"]["short"]
    logits = open_model(path.parent).engine.logits(tuple(case["ids"]))[0]
    assert logits == pytest.approx(case["logits"], abs=1e-4)
