import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smolviz.analysis.find import find_tokens
from smolviz.errors import SmolvizError
from smolviz.model.text.vocabulary import label_of
from tests.expected import checkpoint, expected, open_model


def test_a_character_split_over_tokens(smollm2):
    words, tokens = smollm2.tokenizer, smollm2.encode("😊").tokens
    assert tokens == (10813, 242, 228)
    assert [words.label(token) for token in tokens] == ["⟨F0 9F⟩", "⟨98⟩", "⟨8A⟩"]
    assert words.finished_character(tokens, 2) == (0, "😊")
    assert [words.text(tokens[:end]) for end in (1, 2, 3)] == ["", "", "😊"]
    assert words.text([10813, 81, 228]) == "⟨F0 9F⟩a⟨8A⟩"


@pytest.mark.parametrize(
    ("text", "tokens", "hint"),
    [
        ("", (0,), "start token"),
        ("Hello ", (19556, 216), "space at the end"),
        ("Hello\n", (19556, 198), "new line at the end"),
        ("a<|endoftext|>b", (81, 0, 82), ""),
        ("a\x04b", None, "U+0004"),
        ("a\ud800b", None, "U+D800"),
    ],
)
def test_awkward_prompts(smollm2, text, tokens, hint):
    encoded = smollm2.encode(text)
    assert tokens in (None, encoded.tokens)
    assert hint in encoded.hint and bool(hint) == bool(encoded.hint)


def test_every_token_has_a_label_of_its_own(smollm2):
    labels = [smollm2.tokenizer.label(token) for token in range(49_152)]
    assert len(set(labels)) == len(labels)
    assert all(label.replace(" ", "").isprintable() and "\ufffd" not in label for label in labels)


@given(st.binary(min_size=1, max_size=6), st.binary(min_size=1, max_size=6))
def test_different_bytes_look_different(one, other):
    assert (label_of(one) == label_of(other)) == (one == other)


@given(st.text(max_size=40))
def test_text_survives_the_round_trip(toy, text):
    assert toy.tokenizer.text(toy.tokenizer.encode(text)) == text


@pytest.mark.parametrize("name", expected("checkpoints"))
@pytest.mark.parametrize("text", ["", " ", "the cat", "  the cat ", "a</s>b</s> c", "<s>é 東京"])
def test_the_text_for_tokens_gives_those_tokens(name, text):
    model = open_model(checkpoint(name))
    assert model.text_for(model.encode(text).tokens) == text


@pytest.mark.parametrize("name", ["llama-sentencepiece", "qwen3"])
def test_a_chat_cut_at_any_token_can_be_typed(name):
    model = open_model(checkpoint(name))
    tokens = model.encode("the cat", chat=True).tokens
    for end in range(3, len(tokens) + 1):
        assert model.encode(model.text_for(tokens[:end])).tokens == tokens[:end]


def test_sentencepiece_forms_and_unused_ids():
    words = open_model(checkpoint("llama-sentencepiece")).tokenizer
    assert [words.label(token) for token in find_tokens(words, "true").tokens] == ["·true", "true"]
    assert open_model(checkpoint("qwen3")).tokenizer.label(319) == "⟨unused 319⟩"


def test_finding_words(smollm2):
    def found(typed):
        tokens, note, _ = find_tokens(smollm2.tokenizer, typed)
        return [smollm2.tokenizer.label(token) for token in tokens], note

    assert {"·Paris", "Paris"} <= set(found("paris")[0])
    assert found("↵")[0][-1] == "↵" and found("#260") == (["·the"], "")
    assert found("Marseilles") == (["·Mar"], "After a space, this is 3 tokens: ·Mar + se + illes")


def test_too_long_a_prompt_is_refused_with_both_sizes(smollm2):
    with pytest.raises(SmolvizError, match=r"9,000 tokens.*8,192"):
        smollm2.encode(" the" * 9000)
    with pytest.raises(SmolvizError, match=r"50,000,000 characters.*8,192"):
        smollm2.encode("x" * 50_000_000)


@pytest.mark.parametrize(
    "template",
    [
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{{ 'a' * 10000000000 }}",
        "{% include 'config.json' %}",
        "{% if %}",
    ],
)
def test_a_bad_chat_template_fails_with_a_message(tmp_path, empty_cache, template):
    folder = shutil.copytree(checkpoint("llama3"), tmp_path / "model")
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    with pytest.raises(SmolvizError, match="chat template failed"):
        open_model(folder).encode("hello", chat=True)


def test_text_that_only_looks_ordinary_gets_a_hint(smollm2):
    assert "U+00A0 looks like a space" in smollm2.encode("5\u00a0€").hint
    assert "accents are stored apart" in smollm2.encode("cafe\u0301").hint
    assert not smollm2.encode("café, 5 €").hint
    # This tokenizer joins them itself.
    assert not open_model(checkpoint("qwen2")).encode("cafe\u0301").hint
