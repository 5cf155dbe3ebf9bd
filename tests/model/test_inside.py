"""Every quantity that Inside draws, against transformers in fp32."""

import json
import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smolviz
from smolviz.analysis.inside.cost import LLAMA_3_8B, kept, llama_weight_counts
from smolviz.analysis.inside.diagram import MOST_ROWS, added_shares, diagram
from smolviz.analysis.inside.embedding import cosine, drift, neighbours
from smolviz.analysis.inside.layer import activity, layer_detail, matches_moved
from smolviz.analysis.inside.lens import favourites, lens
from smolviz.analysis.inside.merges import replay
from smolviz.analysis.inside.tracer import Tracer
from smolviz.analysis.meter import results
from smolviz.analysis.predictor import Predictor
from smolviz.errors import SmolvizError
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.files.source import find
from tests.driver import read_csv
from tests.expected import CAPITAL, checkpoint, expected, open_model, with_marks


def last(job):
    return list(results(job))[-1]


def agree(ours, theirs):
    """Within 1e-4, and relatively so for large values."""
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def diagram_of(model, tokens):
    return last(diagram(Predictor(model), Tracer(model.engine), tuple(tokens)))


@pytest.mark.parametrize("name", with_marks(expected("inside")["prompts"]))
def test_states_attention_and_the_lens(name):
    engine = open_model(name).engine
    tracer = Tracer(engine)
    counts = {part.replace("-", "_"): count for part, count in engine.files.weights.counts.items()}
    assert counts | {"total": sum(counts.values())} == expected("inside")["weights"][name]
    for prompt in expected("inside")["prompts"][name]:
        for case in prompt["positions"]:
            tokens = tuple(prompt["ids"][: case["position"] + 1])
            (trace,), layers = (
                engine.trace(tokens, [case["position"]]),
                last(lens(tracer, tokens)).layers,
            )
            for key, values in {
                "state_norms": trace.states,
                "attention_added_norms": trace.attention_added,
                "feed_forward_added_norms": trace.feed_forward_added,
            }.items():
                agree(np.linalg.norm(values, axis=1), case[key])
            np.testing.assert_allclose(trace.states[:, :8], case["state_first_values"], 1e-4, 1e-3)
            for layer, weights in case["attention"].items():
                agree(trace.attention[int(layer) - 1], weights)
            for layer, ids, chances in zip(
                layers, case["lens_top_ids"], case["lens_top_probabilities"], strict=True
            ):
                agree(layer.probabilities(ids), chances)
            ranks = [layer.rank(prompt["followed_id"]) for layer in layers]
            assert ranks == pytest.approx(case["followed_ranks"], abs=2)
            ids, cosines = zip(*last(neighbours(tracer, tokens[-1])).nearest[:8], strict=True)
            assert list(ids) == case["nearest_ids"]
            agree(cosines, case["nearest_cosines"])


@pytest.mark.parametrize("name", with_marks(expected("inside")["diagrams"]))
def test_the_diagram(name):
    model, case = (
        open_model(name if "/" in name else checkpoint(name)),
        expected("inside")["diagrams"][name],
    )
    tokens, tracer, shape = tuple(case["ids"]), Tracer(model.engine), model.engine.shape
    made, positions = diagram_of(model, tokens), range(len(tokens))
    agree(made.normalised[:8], case["normalised"])
    top = made.cached.prediction.top(1)[0]
    agree(made.normalised @ made.weights.tables["output"][top], made.lens[-1, top])
    agree(made.weights.embedding(tokens[-1], made.position), made.trace.states[0])
    found = last(favourites(tracer, tokens, positions)).found
    assert [[token for token, _ in found[at]] for at in positions] == case["favourites"]
    agree([[chance for _, chance in found[at]] for at in positions], case["favourite_chances"])
    shorter = model.engine.blank().trace(tokens[2:], [len(tokens) - 3])[0]
    agree(cosine(made.trace.states, shorter.states), case["drift"])
    cache = last(kept(tracer, tokens))

    for each in case["layers"]:
        layer, number = each["layer"], each["head"]
        head, detail = made.head(layer, number), last(layer_detail(tracer, tokens, layer))
        in_order, seen = (
            np.argsort(head.positions),
            slice(-shape.window * (layer in shape.sliding), None),
        )
        agree(head.query[:8], each["query"])
        agree(head.keys[in_order, :4], each["keys"][seen])
        agree(head.values[in_order, :4], each["values"][seen])
        agree(head.matches[in_order], each["matches"][seen])
        agree(head.weights[in_order], each["matrix"][-1][seen])
        agree(head.mix[:8], each["mix"])
        first = number // (shape.heads // shape.key_value_heads) * shape.head_size
        agree(cache.keys[layer, :, first : first + 4], each["keys"])
        agree(cache.values[layer, :, first : first + 4], each["values"])
        for at in positions:
            agree(made.traces[at].attention[layer, number], each["matrix"][at][: at + 1])
            agree(added_shares(made.traces[at])[1][layer], each["feed_forward_shares"][at])
        agree(made.brought.sizes[layer], np.take(each["brought"], made.brought.sources))
        assert detail.head_pushes[number][:3] == each["head_pushes"]
        assert detail.feed_forward_pushes[:3] == each["feed_forward_pushes"]
        agree(next(iter(detail.widened.values()))[each["most_active"]], each["widened"])
        neurons = last(activity(tracer, tokens, layer)).neurons
        agree(neurons[:, each["most_active"]].T, each["activity"])


@given(tokens=st.lists(st.integers(0, 382), min_size=1, max_size=60))
def test_any_texts_diagram_adds_up(toy, tokens):
    made = diagram_of(toy, tokens)
    assert made.rows[0] == made.position and len(set(made.rows)) == min(len(tokens), MOST_ROWS)
    assert set(made.rows) <= set(made.traces)
    agree(made.trace.attention.sum(axis=-1), 1)
    agree(toy.engine.score(made.trace.states[-1:])[0], toy.engine.blank().logits(tuple(tokens))[0])
    head = made.head(2, 1)
    assert head.weights.tolist() == sorted(made.trace.attention[2, 1], reverse=True)[:MOST_ROWS]
    agree(np.exp(head.matches - head.matches[0]) * head.weights[0], head.weights)


def test_a_turned_query_matches_as_a_real_one_at_that_distance(smollm2):
    """In the first layer, a query and a key depend only on their own tokens and positions."""

    def head_at(distance):
        head = diagram_of(smollm2, (504, 4649, *[282] * (distance - 1), 314)).head(0, 3)
        return head, head.positions.index(1)

    (near, key), (far, same_key) = head_at(1), head_at(9)
    speeds = smollm2.engine.files.weights.rotation_speeds(0)
    moved = matches_moved(near.query, near.keys[key], speeds, range(9))
    agree(moved[[0, 8]], [near.matches[key], far.matches[same_key]])
    assert abs(moved[0] - moved[8]) > 0.1


def test_drift_follows_the_last_word_in_common(smollm2):
    tracer = Tracer(smollm2.engine)
    found = last(drift(tracer, smollm2, ("A river bank.", "Money in my bank, sadly.")))
    similarity = cosine(*found.states)
    assert smollm2.tokenizer.label(found.token) == "·bank"
    assert similarity[0] == pytest.approx(1) and similarity.min() < 0.9
    with pytest.raises(SmolvizError, match="share no token"):
        last(drift(tracer, smollm2, ("one", "two")))


@pytest.fixture(scope="module")
def rules():
    file = json.loads((find(DEFAULT_MODEL).folder / "tokenizer.json").read_bytes())
    return {tuple(rule.split(" ")): rank for rank, rule in enumerate(file["model"]["merges"])}


@given(word=st.text("aeinorstbwy", min_size=1, max_size=14))
def test_the_replay_is_plain_byte_pair_encoding_of_the_word(smollm2, rules, word):
    pieces, used = list(f"Ġ{word}"), []
    while found := [(rules[pair], at) for at, pair in enumerate(pairwise(pieces)) if pair in rules]:
        rule, at = min(found)
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        used.append(rule)
    tokens = smollm2.tokenizer.encode(f"so {word} much")
    replayed = last(replay(smollm2.tokenizer, tokens, 1))
    assert [merge.rule for merge in replayed.merges] == used
    assert tuple(replayed.tokens.values()) == tokens[1:-1]


@pytest.mark.parametrize("name", ["gpt2", "llama3", "qwen3", "llama-sentencepiece"])
def test_every_tokenizers_merges_end_in_its_tokens(name):
    tokenizer = open_model(checkpoint(name)).tokenizer
    tokens = tokenizer.encode("The queen said 12 naïve things 😊\n", add_start=False)
    for position, token in enumerate(tokens):
        word = last(replay(tokenizer, tokens, position))
        made = {(merge.start, merge.end) for merge in word.merges}
        assert token in word.tokens.values()
        for (start, end), each in word.tokens.items():
            assert b"".join(word.pieces[start:end]) == tokenizer.piece(each).data
            assert end - start == 1 or (start, end) in made


def test_llama_3_is_worked_out_from_its_shape():
    assert sum(llama_weight_counts(LLAMA_3_8B).values()) == 8_030_261_248


def test_the_attention_subcommand(cli, tmp_path):
    matrix = expected("inside")["diagrams"][DEFAULT_MODEL]["layers"][1]["matrix"]
    assert not cli("attention", CAPITAL, "--csv", tmp_path / "all.csv").status
    rows = read_csv(tmp_path / "all.csv")
    assert list(rows[0])[:5] == ["layer", "head", "position", "source_position", "weight"]
    assert len(rows) == 30 * 9 * 15
    for row in (row for row in rows if (row["layer"], row["head"]) == ("24", "5")):
        agree(float(row["weight"]), matrix[int(row["position"])][int(row["source_position"])])
    printed = cli("attention", CAPITAL, "--layer", 24, "--head", 5).out.splitlines()
    assert len(printed) == 6 and "·France (3) 84.6%" in printed[-1]
    assert len(cli("attention", CAPITAL, "--head", 5).out.splitlines()) == 31
    refused = cli("attention", CAPITAL, "--layer", 31)
    assert refused.status == 1 and "from 1 to 30" in refused.err
    refused = cli("attention", "word " * 700)
    assert refused.status == 1 and "Choose one layer and head" in refused.err


def test_an_attention_table_is_a_sequence_however_long():
    table = smolviz.load("toy").attention("Alice was beginning to get very tired " * 7, layer=2)
    rows = list(table)
    assert len(rows) == len(table) > 5000 and rows == table[:] and rows[-7] == table[-7]
    assert {row["layer"] for row in rows} == {2}
    assert sum(row["weight"] for row in rows) == pytest.approx(
        len({(row["head"], row["position"]) for row in rows})
    )
    assert pickle.loads(pickle.dumps(table)) == table and len(repr(table).splitlines()) < 50
