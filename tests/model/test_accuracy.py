"""Every number against transformers in fp32."""

import numpy as np
import pytest

from smolviz.analysis.predictor import Predictor
from smolviz.analysis.score import score
from smolviz.analysis.transcript import ModelRecord, Prompt
from smolviz.sampling.prediction import Prediction
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected, open_model, with_marks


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
    assert sum(model.engine.files.weights.counts.values()) == case["weight_count"]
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


def test_looking_inside_or_guessing_changes_no_later_bit(smollm2):
    tokens = smollm2.encode(CAPITAL).tokens
    plain, busy = smollm2.engine.blank(), smollm2.engine.blank()
    for engine in (plain, busy):
        engine.logits(tokens)
        engine.logits((*tokens, 260))
    busy.trace(tokens, [1, 2, 4])
    busy.logits((*tokens, 7042))
    assert np.array_equal(plain.logits((*tokens, 260, 2240)), busy.logits((*tokens, 260, 2240)))
    assert Prediction(plain.logits((*tokens, 260, 2240))[0]).top(1) == [282]


def test_only_what_follows_the_shared_prefix_is_computed(smollm2):
    engine = smollm2.engine.blank()
    engine.logits(tuple(range(100, 160)))
    engine.logits(tuple(range(100, 130)))
    engine.logits((*range(100, 157), 7, 8))
    assert engine.positions_computed == 62
