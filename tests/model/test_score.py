"""Scoring whole texts and whole answers, against transformers."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import smolviz
from smolviz.analysis.compare import windows
from smolviz.errors import SmolvizError
from tests.driver import read_csv
from tests.expected import CAPITAL, checkpoint, expected, open_model

KNOWN = expected("score")
TEXT = KNOWN["text"]


@pytest.fixture(scope="module")
def real():
    return smolviz.load()


def test_two_models_in_overlapping_windows_match_transformers(cli, tmp_path):
    (file := tmp_path / "text.txt").write_text(TEXT, "utf-8")
    models = "--model", "toy", "--against", "toy-early", "--window", KNOWN["window"]
    done = cli("score", "--prompt-file", file, *models, "--csv", tmp_path / "out.csv")
    first, *rows = read_csv(tmp_path / "out.csv")
    assert [int(row["token_id"]) for row in (first, *rows)] == KNOWN["ids"]
    assert first["surprisal_bits"] == ""
    for column, key in {
        "surprisal_bits": "bits",
        "other_surprisal_bits": "other_bits",
        "kl_bits": "kl_bits",
        "top_agrees": "agree",
    }.items():
        assert [float(row[column]) for row in rows] == pytest.approx(KNOWN[key], abs=1e-4)
    assert "in windows of 32 that overlap by half" in done.err
    assert f"agree at {sum(KNOWN['agree'])} of {len(rows)} positions" in done.err


def test_the_loss_and_perplexity_are_those_of_transformers(real):
    loss, table = KNOWN["smollm2_loss"], real.score(TEXT)
    assert f"({loss:.3f} nats), perplexity {math.exp(loss):.4g}" in table.summary
    assert "each after all the text before it" in table.summary


def test_whole_answers_match_transformers(real, cli):
    rows = list(real.score(CAPITAL, answer=list(KNOWN["answers"])))
    for row, (answer, parts) in zip(rows, KNOWN["answers"].items(), strict=True):
        assert (row["answer"], row["tokens"]) == (answer, len(parts))
        assert row["probability"] == pytest.approx(math.prod(parts), rel=1e-4)
    assert "no space before it" in cli("score", "The cat", "--answer", "sat", "--model", "toy").err


def test_different_tokenizers_are_compared_by_the_byte(real):
    toy, text = smolviz.load("toy"), "\n" + TEXT  # Both make one token of the first character.
    table, alone = real.score(text, against=toy), toy.score(text).totals
    assert table.totals.other_bits == pytest.approx(alone.bits)
    assert f"{alone.bits / len(TEXT.encode()):.3f} bits per byte" in table.summary
    assert {row["kl_bits"] for row in table} == {None}


def test_a_model_is_no_distance_from_itself_but_is_with_a_part_off():
    toy = smolviz.load("toy")
    same = toy.score(TEXT * 3, against=toy).totals
    assert (same.kl_bits, same.agreed, same.bits) == (0, same.tokens, same.other_bits)
    assert toy.score(TEXT, against=toy, off="1.ff").totals.kl_bits > 1


@pytest.mark.parametrize("name", ["gpt2", "llama-sentencepiece", "qwen2", "gemma3"])
def test_a_text_has_the_same_tokens_in_pieces(name, monkeypatch):
    tokenizer = open_model(checkpoint(name)).tokenizer
    monkeypatch.setattr(windows, "_PIECE", 17)
    parts = st.sampled_from(["the", " cat", " ", "\n", "12", "é", "東", "😊", ".", "'s", "\t"])

    @given(st.lists(parts, min_size=1, max_size=80).map("".join))
    def check(text):
        assert tuple(windows.tokens_of(tokenizer, text)) == tuple(tokenizer.encode(text))

    check()


def test_what_cannot_be_scored_is_named():
    toy = smolviz.load("toy")
    with pytest.raises(SmolvizError, match="needs two tokens"):
        toy.score("a")
    with pytest.raises(SmolvizError, match="cannot be empty"):
        toy.score("a", answer=[""])
    with pytest.raises(SmolvizError, match="reads at most"):
        toy.score("a", answer=TEXT * 5)
