"""Conversations, stop strings and the new flags, without the window."""

import csv
import io
import json

import pytest

import smolviz
from smolviz.analysis.replies import reply_spans
from smolviz.analysis.transcript import ModelRecord, Prompt
from smolviz.model.text.conversation import parse_messages
from tests.expected import checkpoint, expected, open_model, with_marks

CHAT = checkpoint("qwen3")
ASKED = {"role": "user", "content": "Hi"}


def rows(done):
    assert not done.status, done.err
    return list(csv.DictReader(io.StringIO(done.out)))


@pytest.mark.parametrize("name", with_marks(expected("conversations")))
def test_ids_equal_apply_chat_templates(name):
    model = smolviz.load(name if "/" in name else checkpoint(name))
    for case in expected("conversations")[name]:
        table = model.sample(messages=json.loads(case["messages"]), steps=0)
        assert [row["token_id"] for row in table] == case["ids"], case["messages"]


def test_the_flags_and_a_file_give_the_same_chat(cli, tmp_path):
    case = expected("conversations")["qwen3"][-1]
    (file := tmp_path / "m.json").write_text(f'{{"messages": {case["messages"]}}}', "utf-16")
    common = "--model", CHAT, "--steps", 0, "--csv", "-"
    flags = "Name a colour.", "--system", "Be brief.", "--prefill", "It is "
    for words in (flags, ("--messages", file)):
        assert [int(row["token_id"]) for row in rows(cli("sample", *words, *common))] == case["ids"]
    assert "system message already" in cli("layers", "--messages", file, "--system", "x").err
    assert "no chat template" in cli("picks", "Hi", "--system", "x", "--model", "toy").err


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ([], "needs a list"),
        ([{"role": "User", "content": "Hi"}, ASKED], "the role “User”"),
        ([{"content": "Hi"}], "Message 1 of m.json has no role"),
        ([ASKED, {"role": "user", "content": [{"type": "image_url"}]}], "Message 2 .* not text"),
        ([ASKED, {"role": "assistant", "tool_calls": [{}]}], "tool calls"),
        ([{"role": "system", "content": "Hi"}], "must end with the user's"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(listed, cause):
    with pytest.raises(smolviz.SmolvizError, match=cause):
        parse_messages(json.dumps(listed), "m.json")


def test_replies_are_told_from_the_template():
    model = open_model(CHAT)
    text, around = parse_messages(
        json.dumps([ASKED, {"role": "assistant", "content": "user"}, ASKED]), ""
    )
    tokens = model.encode(text, True, around).tokens
    spans = reply_spans(
        model, Prompt(ModelRecord.of(model), text, True, tokens, conversation=around)
    )
    assert [model.tokenizer.text(tokens[each.start : each.stop]) for each in spans] == [
        "user<|im_end|>",
        "",
    ]


@pytest.mark.parametrize("name", ["llama-sentencepiece", "qwen3"])
def test_forced_text_gains_no_space(name):
    model = open_model(checkpoint(name))
    for text in ("cat", " cat", "\nThe cat"):
        assert model.tokenizer.text(model.encode_continuation(text)) == text


@pytest.mark.parametrize("runs", [1, 4])
def test_a_stop_string_ends_a_run_but_not_from_the_prompt(runs):
    toy, options = smolviz.load("toy"), {"steps": 80, "seed": 1, "runs": runs}
    whole, stopped = (
        toy.sample("Alice said", **options, stop=stop).texts for stop in (None, ["said", "e t"])
    )
    for long, short in zip(whole, stopped, strict=True):
        long, short = long[10:], short[10:]
        end = min(
            (long.index(each) + len(each) for each in ("said", "e t") if each in long),
            default=len(long),
        )
        assert long.startswith(short) and end <= len(short) < end + 8


def test_every_sampler_is_recorded_and_runs_alike_in_a_batch(cli):
    flags = [
        "--presence-penalty",
        ".4",
        "--frequency-penalty",
        ".2",
        "--penalty-last-n",
        "30",
        "--dry-multiplier",
        ".8",
        "--top-n-sigma",
        "3",
        "--typical-p",
        ".95",
        "--xtc-probability",
        ".5",
        "--xtc-threshold",
        ".15",
        "--logit-bias",
        "5=2",
        "--logit-bias",
        "7=-inf",
        "--stop",
        "=zz",
        "--order",
        "vllm",
        "--model",
        "toy",
        "--csv",
        "-",
    ]
    together, alone = (
        rows(cli("sample", "Alice", *flags, *more))
        for more in (("--seed", 1, "--runs", 3), ("--seed", 3))
    )
    assert [row["token_id"] for row in together if row["run"] == "2"] == [
        row["token_id"] for row in alone
    ]
    assert (alone[-1]["logit_bias"], alone[-1]["stop"], alone[-1]["xtc_threshold"]) == (
        "5=2 7=-inf",
        '["=zz"]',
        "0.15",
    )
    assert "end at 382" in cli("picks", "A", "--model", "toy", "--logit-bias", "383=1").err
    assert "ID=VALUE" in cli("picks", "A", "--logit-bias", "the").err
