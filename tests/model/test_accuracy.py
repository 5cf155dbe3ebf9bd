"""Every number against transformers in fp32."""

import numpy as np
import pytest

from smolviz.analysis.predictor import Predictor
from smolviz.analysis.score import score
from smolviz.analysis.trace import LLAMA_3_8B, embedding, lens, llama_weight_counts
from smolviz.analysis.transcript import ModelRecord, Prompt
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.sampling.prediction import Prediction
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected, open_model


def with_marks(names):
    def is_at_hand(name):
        return name == DEFAULT_MODEL or name.startswith("toy") or "/" not in name

    return [
        pytest.param(name, marks=[] if is_at_hand(name) else pytest.mark.all_models)
        for name in names
    ]


@pytest.mark.parametrize("name", with_marks(expected("next_token")))
def test_predictions(name):
    model = open_model(name.replace("toy/trained", "toy").replace("toy/", "toy-"))
    for case in expected("next_token")[name]["prompts"].values():
        tokens = model.encode(case["text"]).tokens
        assert list(tokens) == case["ids"]
        predictor, prompt = Predictor(model), Prompt(ModelRecord.of(model), "", tokens=tokens)
        *_, cached = predictor.predicting(tokens)
        prediction = cached.prediction
        assert prediction.probabilities(case["top_ids"]) == pytest.approx(
            case["top_probabilities"], abs=1e-4
        )
        assert prediction.logits[case["spread_ids"]] == pytest.approx(
            case["spread_logits"], abs=2e-3
        )
        assert prediction.entropy_bits == pytest.approx(case["entropy_bits"], abs=1e-3)
        for item in filter(None, score(model.engine, prompt)):
            prompt.add(item)
        assert [each.surprisal_bits for each in prompt.scores] == pytest.approx(
            case["surprisal_bits"], abs=2e-3
        )


@pytest.mark.parametrize("name", expected("checkpoints"))
def test_each_architecture(name):
    model, case = open_model(checkpoint(name)), expected("checkpoints")[name]
    for sequence in case["sequences"].values():
        tokens = tuple(sequence["ids"])
        assert model.engine.logits(tokens)[0] == pytest.approx(sequence["logits"], abs=1e-4)
        stepwise = model.engine.blank()
        rows = [stepwise.logits(tokens[:end]) for end in range(1, len(tokens) + 1)]
        assert rows[-1][0] == pytest.approx(sequence["logits"], abs=1e-4)
    assert sum(model.engine.files.weight_counts.values()) == case["weight_count"]
    assert sorted(model.end_tokens) == case["end_ids"]
    for text in case["texts"]:
        assert list(model.tokenizer.encode(text["text"])) == text["ids"]


@pytest.mark.parametrize("name", expected("exports"))
def test_each_export(name):
    export = expected("exports")[name]
    model = open_model(REFERENCE / "exports" / name / export["file"])
    case = expected("checkpoints")[export["checkpoint"]]["sequences"]["long"]
    tokens, is_reduced = tuple(case["ids"]), name.endswith("int8")
    assert model.engine.approximate == ("approximate" in model.title) == is_reduced
    model.engine.logits((*tokens[:40], 5, 6))  # This leaves a cache that must be rewound.
    assert model.engine.logits(tokens)[0] == pytest.approx(
        case["logits"], abs=1 if is_reduced else 1e-4
    )
    if not is_reduced:
        original = open_model(checkpoint(export["checkpoint"])).engine
        assert model.engine.logits(tokens[:30], 8) == pytest.approx(
            original.logits(tokens[:30], 8), abs=1e-4
        )


@pytest.mark.parametrize("name", with_marks(expected("chat")))
def test_chat_templates(name):
    model = open_model(name if "/" in name else checkpoint(name))
    for case in expected("chat")[name]:
        assert list(model.encode(case["message"], chat=True).tokens) == case["ids"]


@pytest.mark.parametrize("name", with_marks(expected("inside")["prompts"]))
def test_the_inside(name):
    engine = open_model(name).engine
    counts = {part.replace("-", "_"): count for part, count in engine.files.weight_counts.items()}
    assert counts | {"total": sum(counts.values())} == expected("inside")["weights"][name]
    for prompt in expected("inside")["prompts"][name]:
        for case in prompt["positions"]:
            tokens = tuple(prompt["ids"][: case["position"] + 1])
            trace, layers = engine.trace(tokens), lens(engine, tokens)
            for key, values in {
                "state_norms": trace.states,
                "attention_added_norms": trace.attention_added,
                "feed_forward_added_norms": trace.feed_forward_added,
            }.items():
                assert np.linalg.norm(values, axis=1) == pytest.approx(case[key], rel=1e-4)
            np.testing.assert_allclose(trace.states[:, :8], case["state_first_values"], 1e-4, 1e-3)
            for layer, weights in case["attention"].items():
                np.testing.assert_allclose(trace.attention[int(layer) - 1], weights, atol=1e-4)
            for layer, ids, chances in zip(
                layers, case["lens_top_ids"], case["lens_top_probabilities"], strict=True
            ):
                assert layer.probabilities(ids) == pytest.approx(chances, abs=1e-4)
            ranks = [layer.rank(prompt["followed_id"]) for layer in layers]
            assert ranks == pytest.approx(case["followed_ranks"], abs=2)
            nearest = embedding(engine, tokens[-1], 8).nearest
            assert [token for token, _ in nearest] == case["nearest_ids"]


def test_llama_3_is_worked_out_from_its_shape():
    counts = llama_weight_counts(LLAMA_3_8B)
    assert round(sum(counts.values()) / 1e9) == 8
    assert round(counts["feed-forward"] / sum(counts.values()), 2) == 0.7


def test_looking_inside_or_guessing_changes_no_later_bit(smollm2):
    tokens = smollm2.encode(CAPITAL).tokens
    plain, busy = smollm2.engine.blank(), smollm2.engine.blank()
    for engine in (plain, busy):
        engine.logits(tokens)
        engine.logits((*tokens, 260))
    busy.trace(tokens[:3])
    busy.logits((*tokens, 7042))
    assert np.array_equal(plain.logits((*tokens, 260, 2240)), busy.logits((*tokens, 260, 2240)))
    assert Prediction(plain.logits((*tokens, 260, 2240))[0]).top(1) == [282]


def test_only_what_follows_the_shared_prefix_is_computed(smollm2):
    engine = smollm2.engine.blank()
    engine.logits(tuple(range(100, 160)))
    engine.logits(tuple(range(100, 130)))
    engine.logits((*range(100, 157), 7, 8))
    assert engine.positions_computed == 62
