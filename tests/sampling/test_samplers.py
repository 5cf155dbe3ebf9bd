"""The samplers against llama.cpp's and transformers' own, and other programs' settings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.sampling.prediction import Prediction
from smolviz.sampling.programs.pasted import read_settings, recommended
from smolviz.sampling.programs.presets import preset
from smolviz.sampling.programs.recipes import FORMS, inexpressible
from smolviz.sampling.settings import ORDERS, Settings, parse_settings
from smolviz.sampling.statistics import variety, variety_of_each
from smolviz.sampling.tally import sorted_rolls, tally
from tests.expected import REFERENCE, expected

REAL = Prediction(np.load(REFERENCE / "expected" / "capital_logits.npy"))
SMALL = Prediction(np.log(np.array([0.5, 0.3, 0.15, 0.05], np.float32)))
NOW = Settings(seed=5)


def test_alone_and_together_they_match_the_real_programs(smollm2):
    wanted = expected("samplers")
    for words, bias, text, kept, *top in wanted["cases"]:
        values = {"temperature": 1} | dict(word.split("=") for word in words.split())
        settings = parse_settings(values | {"logit_bias": bias}, ())
        found = Distribution(
            REAL,
            wanted["texts"][text],
            settings,
            0,
            lambda token: smollm2.tokenizer.piece(token).data,
        )
        ids, chances = top[: len(top) // 2], top[len(top) // 2 :]
        # llama.cpp adds up in 32 bits, which can move the edge of a long tail by one token.
        extra = abs(len(found.stages[-1].tokens.ids) - kept)
        assert extra <= (kept > 50), (words, bias)
        assert found.probabilities[ids] == pytest.approx(chances, abs=1e-3 if extra else 1e-5), (
            words
        )


def test_vllm_counts_only_the_reply_and_cuts_by_min_p_first():
    settings = Settings(temperature=1, order="vllm", presence_penalty=1, frequency_penalty=0.5)
    found = Distribution(SMALL, (0, 0, 1, 1), settings, number=2)
    assert found.scores - SMALL.logits == pytest.approx([0, -2, 0, 0])
    cutting = Settings(temperature=1, min_p=0.5, top_p=0.6)
    kept = [
        np.count_nonzero(Distribution(SMALL, (), replace(cutting, order=order)).probabilities)
        for order in ("vllm", "transformers")
    ]
    assert kept == [1, 2]


def test_xtc_has_a_roll_of_its_own():
    plain, settings = (
        Settings(temperature=1, seed=3),
        Settings(temperature=1, seed=3, xtc_probability=0.3),
    )
    with_xtc = [Distribution(SMALL, (), settings, number) for number in range(400)]
    assert [draw(each).roll for each in with_xtc] == np.random.default_rng(3).random(400).tolist()
    assert np.mean([each.removed_by(0) == "XTC" for each in with_xtc]) == pytest.approx(
        0.3, abs=0.07
    )
    assert draw(Distribution(SMALL, (), plain, 7)).roll == draw(with_xtc[7]).roll
    counted = {
        each.candidate.token: each.expected for each in tally(with_xtc[0], sorted_rolls(3, 1000), 4)
    }
    assert [counted[0], counted[2]] == pytest.approx([350, 0.7 * 150 + 0.3 * 750])


def test_dry_stays_finite_in_an_endless_loop():
    found = Distribution(
        SMALL, (0, 1) * 4000, Settings(dry_multiplier=10, top_n_sigma=1, typical_p=0.9)
    )
    assert found.probabilities[0] == 0 and np.isfinite(found.entropy_bits)


@given(st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=12), min_size=1, max_size=5))
def test_each_runs_variety_averages_to_the_groups(runs):
    weights = [len(run) - 1 for run in runs]
    assert np.average(variety_of_each(runs), weights=weights) == pytest.approx(variety(runs))


@given(
    st.fixed_dictionaries(
        {"order": st.sampled_from(ORDERS), "temperature": st.sampled_from([0, 0.7, 1, 1.4])},
        optional={
            "top_k": st.just(3),
            "top_p": st.just(0.8),
            "min_p": st.just(0.2),
            "typical_p": st.just(0.6),
            "repetition_penalty": st.just(1.3),
            "presence_penalty": st.just(0.5),
            "penalty_last_n": st.just(2),
            "dry_multiplier": st.just(0.8),
            "top_n_sigma": st.just(1.5),
            "xtc_probability": st.just(1),
            "logit_bias": st.sampled_from(["1=2.5", "0=-inf 2=-1"]),
            "stop": st.sampled_from([("\n\n", "User:"), ("it's \\n é",)]),
        },
    )
)
def test_a_copy_pastes_back_as_the_same_distribution_or_says_what_it_lacks(values):
    def chances(settings):
        return Distribution(SMALL, (2, 0, 1, 3, 0, 1), settings, 2).probabilities

    settings = Settings(**values, seed=5)
    for name, (program, write) in FORMS.items():
        pasted = read_settings(write(settings, ()), NOW)
        assert (pasted.program, pasted.unused, pasted.settings.stop) == (program, [], settings.stop)
        if not inexpressible(settings, name):
            assert chances(pasted.settings) == pytest.approx(chances(settings), abs=1e-9), name


@pytest.mark.parametrize(
    ("text", "program", "values", "unused"),
    [
        (
            "llama-server -m x.gguf --temp 0.6 \\\n --top-k=20 -l 5+2",
            "llama.cpp",
            {"temperature": 0.6, "top_k": 20, "logit_bias": "5=2"},
            [],
        ),
        (
            'parameter repeat_penalty 1.1\r\nPARAMETER stop "a b"\r\nPARAMETER mirostat 2',
            "Ollama",
            {"repetition_penalty": 1.1, "stop": ("a b",)},
            ["mirostat"],
        ),
        ("""curl x -d '{"model": "m", "options": {"min_p": 0.1}}'""", "Ollama", {"min_p": 0.1}, []),
        (
            "out = model.generate(**ids, top_p=0.9, max_new_tokens=9, num_beams=4)",
            "transformers",
            {"top_p": 0.9},
            ["num_beams"],
        ),
        (
            "p = SamplingParams(top_k=-1, presence_penalty=1.5)",
            "vLLM",
            {"presence_penalty": 1.5},
            [],
        ),
        (
            '{"temperature": 0.2, "stop": "x", "logit_bias": {"7": -100}}',
            "OpenAI",
            {"temperature": 0.2, "stop": ("x",), "logit_bias": "7=-100"},
            [],
        ),
    ],
)
def test_settings_as_people_have_them(text, program, values, unused):
    assert read_settings(text, NOW) == (replace(preset(program), seed=5, **values), program, unused)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sampling settings"),
        ("{", "cannot be read"),
        ("top_p=7", "from 0 to 1"),
        ("temperature=exit()", "no sampling"),
        ("--temp hot", "not “hot”"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(text, cause):
    with pytest.raises(SmolvizError, match=cause):
        read_settings(text, NOW)


@given(
    st.text('{}[]":,= \n-0123.toplgibas_', max_size=30),
    st.sampled_from(["", "stop=", "logit_bias=", '{"options":', "--samplers "]),
)
def test_any_text_is_read_or_refused(text, start):
    try:
        assert read_settings(start + text, NOW).settings.seed == 5
    except SmolvizError as error:
        assert str(error)


def test_a_models_own_config_is_taken_up_and_switched_off():
    config = {
        "do_sample": True,
        "temperature": 0.7,
        "top_k": 20,
        "no_repeat_ngram_size": 3,
        "eos_token_id": 2,
    }
    assert recommended(config, NOW) == (
        replace(NOW, temperature=0.7, top_k=20),
        "transformers",
        ["no_repeat_ngram_size"],
    )
    text = FORMS["transformers arguments"].write(NOW, config)
    assert "top_k=0" in text and "no_repeat_ngram_size=0" in text
