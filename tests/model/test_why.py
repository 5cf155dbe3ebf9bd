"""The four experiments, and switched-off parts, against transformers with hooks."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smolviz
from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.meter import results
from smolviz.analysis.predictor import Predictor
from smolviz.analysis.why.parts import explain
from smolviz.analysis.why.spans import MOST_SPANS, split
from smolviz.analysis.why.sweep import Question
from smolviz.analysis.why.variants import run_whole
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.sampling.parts import Part, parse_parts, spell_parts
from smolviz.sampling.prediction import Prediction
from tests.driver import read_csv
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected, open_model, with_marks

FRANCE = expected("why")[DEFAULT_MODEL]


def swept(model, kind, ids, tokens, other=(), spans=None):
    spans = spans or tuple((at, at + 1) for at in range(len(ids)))
    question = Question(kind, "", "", tuple(ids), tuple(tokens), spans, tuple(other))
    (sweep,) = results(run_whole(model.engine, question))
    return sweep.chances.reshape(-1, len(tokens)).T


def agree(ours, theirs):
    """Within 1e-4; and a tiny chance within a thousandth of itself."""
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


@pytest.mark.parametrize("name", with_marks(expected("why")))
def test_the_four_experiments(name):
    model, case = open_model(name if "/" in name else checkpoint(name)), expected("why")[name]
    ids, tokens = tuple(case["ids"]), case["tokens"]
    for kind in ("words", "removal", "swap"):
        agree(swept(model, kind, ids, tokens, case["other"]), case[kind])
    for key, rival in {"split": None, "split_against": tokens[1]}.items():
        (found,) = results(explain(Predictor(model), Tracer(model.engine), ids, tokens[0], rival))
        for field in ("embedding", "parts", "total"):
            np.testing.assert_allclose(getattr(found.split, field), case[key][field], 1e-4, 1e-4)

    changed, off = Predictor(model).without("L1.2 L2.ff").model, case["1.2 and 2.ff off"]
    agree(Prediction(changed.engine.logits(ids)[0]).probabilities(tokens), off["chances"])
    agree(swept(changed, "words", ids, tokens)[:, 1], off["without_second"])


@given(data=st.data(), ids=st.lists(st.integers(0, 382), min_size=2, max_size=40))
def test_leaving_out_any_spans_is_running_what_is_left(toy, data, ids):
    cuts = sorted(data.draw(st.sets(st.integers(1, len(ids) - 1), min_size=1)))
    spans, alone = tuple(pairwise([0, *cuts, len(ids)])), toy.engine.blank()
    left = [tuple(ids[:start] + ids[end:]) for start, end in spans]
    plain = [Prediction(alone.logits(text)[0]).probabilities([5])[0] for text in left]
    agree(swept(toy, "words", ids, [5], spans=spans)[0], plain)


def test_a_long_text_and_an_export_leave_out_words_too(smollm2):
    ids = tuple(range(1000, 1300))
    ours = swept(smollm2, "words", ids, [5], spans=((0, 20), (20, 290), (290, 300)))[0]
    agree(ours[0], Prediction(smollm2.engine.blank().logits(ids[20:])[0]).probabilities([5])[0])
    export = open_model(REFERENCE / "exports" / "optimum-llama3")
    agree(
        *(
            swept(each, "words", range(9), [5])
            for each in (export, open_model(checkpoint("llama3")))
        )
    )


@given(text=st.text("ab .\n", min_size=2, max_size=400))
def test_any_text_opens_down_to_its_tokens(toy, text):
    context = toy.tokenizer.encode(text)
    waiting = [(0, len(context))] * (len(context) > 1)
    while waiting:
        _, spans = split(toy.tokenizer, context, whole := waiting.pop())
        assert 1 < len(spans) <= MOST_SPANS and (spans[0][0], spans[-1][1]) == whole
        assert all(left[0] < left[1] == right[0] < right[1] for left, right in pairwise(spans))
        waiting += [span for span in spans if span[1] - span[0] > 1]


@given(parts=st.sets(st.builds(Part, st.integers(0, 200), st.none() | st.integers(0, 200))))
def test_parts_are_spelled_and_read_back(parts):
    assert set(parse_parts(spell_parts(parts))) == parts


def test_the_known_answers_from_the_command_line(cli, tmp_path):
    def rows(prompt, token, *more):
        done = cli("why", prompt, "--token", token, *more, "--csv", tmp_path / "why.csv")
        assert not done.status, done.err
        return read_csv(tmp_path / "why.csv")

    words = {
        row["token"]: float(row["probability"])
        for row in rows("The Eiffel Tower is in the city of", " Paris")
    }
    assert [round(words[each], 4) for each in ("iffel", "·Tower", "·is")] == [
        0.0079,
        0.6106,
        0.8153,
    ]
    parts = {
        (row["layer"], row["part"]): float(row["contribution"])
        for row in rows(CAPITAL, "·Paris", "--by", "parts")
    }
    assert len(parts) == 301 and round(sum(parts.values()), 3) == 14.901
    assert (round(parts["24", "5"], 2), round(parts["24", "ff"], 2)) == (1.83, 0.35)
    heads = [row for row in rows(CAPITAL, "#7042", "--by", "removal") if row["part"] != "ff"]
    lowest, *_, highest = sorted(
        (round(float(row["probability"]), 4), row["layer"], row["part"]) for row in heads
    )
    assert (lowest, highest) == ((0.0222, "24", "5"), (0.3072, "1", "7"))
    swap = rows(CAPITAL, " Rome", "--by", "swap", "--other", "The capital of Italy is")
    swap = {
        (int(row["layer"]), int(row["position"])): round(float(row["probability"]), 4)
        for row in swap
    }
    assert [swap[layer, at] for at in (3, 4) for layer in (23, 24)] == [
        0.0437,
        0.0005,
        0.0007,
        0.1092,
    ]
    against = rows(CAPITAL, " Paris", "--against", " Rome")
    agree([float(row["against_probability"]) for row in against], FRANCE["words"][1])
    assert "24     5" in cli("why", CAPITAL, "--token", " Paris", "--by", "parts").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--token", " Marseille"], "must be one token"),
        (["--token", ""], "empty"),
        (["--token", "#999999"], "Ids go from"),
        (["--token", "a", "--against", "a"], "the same"),
        (["--token", "a", "--by", "swap"], "needs the other prompt"),
        (
            ["--token", "a", "--by", "swap", "--other", "Rome is"],
            "5: The ·capital ·of ·France ·is, and ",
        ),
        (["--token", "a", "--off", "31.1"], "30 layers of 9 heads"),
        (["--token", "a", "--off", "24"], "names no part"),
    ],
)
def test_refusals_name_their_cause(cli, words, cause):
    done = cli("why", CAPITAL, *words)
    assert done.status == 1 and cause in done.err


def test_every_call_takes_off_and_no_result_crosses_over():
    model, off = smolviz.load(), FRANCE["1.2 and 2.ff off"]
    whole = model.sample(CAPITAL, steps=3, seed=2)[:]
    changed = model.sample(CAPITAL, steps=3, seed=2, off=["2.ff", "1.2"])
    assert {row["off"] for row in changed} == {"L1.2 L2.ff"} and {row["off"] for row in whole} == {
        None
    }
    np.testing.assert_allclose(
        [row["surprisal_bits"] for row in changed[1:5]], off["surprisal_bits"], 1e-3
    )
    assert [row["roll"] for row in changed] == [row["roll"] for row in whole]
    assert model.sample(CAPITAL, steps=3, seed=2)[:] == whole
    runs = model.sample(CAPITAL, steps=3, seed=2, runs=3, off="1.2, 2.ff")
    assert runs.texts[0] == changed.texts[0]
    for column, table in {
        "probability": model.layers(CAPITAL, top=20, off="24.5")[-20:],
        "sampling_probability": model.picks(CAPITAL, top=20, temperature=1, off="24.5"),
    }.items():
        assert [round(row[column], 5) for row in table if row["token"] == "·Paris"] == [0.02223]
    assert model.attention(CAPITAL, layer=25, off="24.5") != model.attention(CAPITAL, layer=25)
    with pytest.raises(smolviz.SmolvizError, match="string such as"):
        model.layers(CAPITAL, off=24.10)
