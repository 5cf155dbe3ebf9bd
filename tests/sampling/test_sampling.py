import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smolviz.errors import SmolvizError
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw, force
from smolviz.sampling.prediction import Prediction, best
from smolviz.sampling.rolls import roll_for
from smolviz.sampling.settings import ORDERS, Settings
from smolviz.sampling.statistics import Loop, find_loop, repetition, variety
from smolviz.sampling.tally import likely_range, sorted_rolls, tally
from tests.expected import REFERENCE, expected

REAL_LOGITS = np.load(REFERENCE / "expected" / "capital_logits.npy")

any_settings = st.builds(
    Settings,
    temperature=st.sampled_from([0, 1e-300, 0.0001]) | st.floats(0, 10),
    top_k=st.integers(0, 80),
    top_p=st.floats(0, 1),
    min_p=st.floats(0, 1),
    repetition_penalty=st.floats(0.1, 10),
    presence_penalty=st.just(0) | st.floats(-10, 10),
    frequency_penalty=st.just(0) | st.floats(-10, 10),
    penalty_last_n=st.integers(-1, 9),
    dry_multiplier=st.just(0) | st.floats(0, 10),
    top_n_sigma=st.just(0) | st.floats(0, 5),
    typical_p=st.just(1) | st.floats(0.001, 1),
    xtc_probability=st.sampled_from([0, 0.5, 1]),
    xtc_threshold=st.floats(0, 1),
    logit_bias=st.sampled_from(["", "0=-inf", "0=-inf 1=-inf", "1=100 5000=2"]),
    order=st.sampled_from(ORDERS),
    seed=st.integers(0, 10**9),
)
any_logits = st.lists(
    st.sampled_from([0, 1]) | st.floats(-200, 200, width=32), min_size=2, max_size=70
)


def under(logits, context=(), **settings):
    return Distribution(Prediction(np.array(logits, np.float32)), context, Settings(**settings))


def kept(distribution):
    return np.count_nonzero(distribution.probabilities)


@pytest.mark.parametrize("case", expected("filters")["cases"], ids=lambda case: case["order"])
def test_filters_match_transformers_on_real_logits(case):
    result = under(REAL_LOGITS, expected("filters")["ids"], order=case["order"], **case["settings"])
    assert result.top(len(case["top_ids"])).tolist() == case["top_ids"]
    assert result.probabilities[case["top_ids"]] == pytest.approx(
        case["top_probabilities"], abs=1e-9
    )
    assert result.entropy_bits == pytest.approx(case["entropy_bits"], abs=1e-7)
    for cut in result.cuts:
        assert len(cut.kept) == case["kept_after"][cut.name.replace("-", "_")]


@pytest.mark.parametrize(("top_p", "count"), [(0.8, 2), (0.81, 3), (0, 1)])
def test_top_p_keeps_the_smallest_set_that_reaches_it(top_p, count):
    assert kept(under(np.log([0.5, 0.3, 0.1, 0.1]), temperature=1, top_p=top_p)) == count


@pytest.mark.parametrize(("order", "count"), [("transformers", 1), ("llama.cpp", 2)])
def test_the_order_decides_what_top_p_sees(order, count):
    assert kept(under([3, 2, 1], temperature=0.5, top_p=0.8, order=order)) == count


@pytest.mark.parametrize("temperature", [0, 0.0001])
def test_a_cold_temperature_takes_the_top_token(temperature):
    assert under(REAL_LOGITS, temperature=temperature).probabilities[REAL_LOGITS.argmax()] == 1


def test_a_removed_token_names_its_filter():
    result = under(
        np.log([0.5, 0.3, 0.1, 0.06, 0.04]), temperature=1, top_k=4, top_p=0.9, min_p=0.5
    )
    assert [result.removed_by(token) for token in range(5)] == ["", "", "min-p", "top-p", "top-k"]


@pytest.mark.parametrize(
    "bad", [{"temperature": -1}, {"temperature": math.nan}, {"top_p": 1.5}, {"seed": -1}]
)
def test_a_bad_setting_is_refused_with_its_range(bad):
    with pytest.raises(SmolvizError, match="must be from 0 to"):
        Settings(**bad)


@given(any_logits, any_settings, st.integers(0, 9000), st.integers(1, 50))
def test_any_distribution_is_sound(logits, settings, number, top):
    result = Distribution(
        Prediction(np.array(logits, np.float32)), (0, 1, 0, 1, 0, 1), settings, number
    )
    assert (result.probabilities >= 0).all()
    assert result.probabilities.sum() == pytest.approx(1)
    pick = draw(result)
    assert pick.probability > 0
    assert pick.span[0] <= pick.roll < pick.span[1]
    for record in (pick, force(result, len(logits) - 1)):
        rows = record.rows(top)
        assert record.token in [row.token for row in rows]
        assert sum(row.probability for row in rows) == pytest.approx(1)
        assert sum(row.model_probability for row in rows) == pytest.approx(1)


@given(st.integers(0, 10**6), st.integers(1, 3000), st.integers(1, 300), st.integers(1, 10_000))
def test_the_best_are_those_of_a_full_sort(seed, size, count, different_scores):
    scores = np.random.default_rng(seed).integers(different_scores, size=size).astype(np.float32)
    order = np.argsort(-scores, kind="stable").tolist()
    assert best(scores, count).tolist() == order[:count]
    token = order[min(count, size) - 1]
    assert Prediction(scores).rank(token) == min(count, size)


@given(st.integers(0, 10**12))
def test_the_draw_is_numpys_own_choice(seed):
    result, generator = under(REAL_LOGITS, temperature=1.3, seed=seed), np.random.default_rng(seed)
    chosen = generator.choice(len(REAL_LOGITS), 5, p=result.probabilities)
    steps = (Distribution(result.prediction, (), result.settings, number) for number in range(5))
    assert [draw(each).token for each in steps] == chosen.tolist()
    assert roll_for(seed, 5) == generator.random()


@pytest.mark.parametrize("settings", [{}, {"top_k": 300}])
def test_the_ruler_is_the_running_total_with_no_gaps(settings):
    result = under(REAL_LOGITS, **settings)
    starts, ends = np.array([result.ruler.span(token) for token in range(len(REAL_LOGITS))]).T
    assert (starts[0], ends[-1]) == (0, 1) and np.array_equal(starts[1:], ends[:-1])
    assert np.array_equal(starts[result.probabilities == 0], ends[result.probabilities == 0])
    np.testing.assert_allclose(ends, np.cumsum(result.probabilities), rtol=0, atol=1e-12)


def test_a_tally_counts_numpys_own_choices():
    result = under(REAL_LOGITS, temperature=1.2, top_p=0.9)
    chosen = np.random.default_rng(7).choice(len(REAL_LOGITS), 100_000, p=result.probabilities)
    *rows, others = tally(result, sorted_rolls(7, 100_000), 20)
    counts = np.bincount(chosen)
    assert [row.observed for row in rows] == [counts[row.candidate.token] for row in rows]
    assert others.observed == 100_000 - sum(row.observed for row in rows)


@given(st.integers(1, 300), st.floats(0.001, 0.999))
def test_the_likely_range_is_the_binomial_one(picks, chance):
    each = [math.comb(picks, k) * chance**k * (1 - chance) ** (picks - k) for k in range(picks + 1)]
    assert likely_range(picks, chance) == tuple(np.searchsorted(np.cumsum(each), [0.025, 0.975]))


def test_text_statistics():
    assert find_loop([9, 8, *[1, 2, 3] * 4]) == Loop(start=5, period=3)
    assert find_loop([1, 2, 3, 1, 2, 4, 5, 6, 7, 8, 9, 1]) is None
    assert repetition([1, 2, 3, 1, 2, 3]) == 0.25
    assert variety([[1, 2, 3], [1, 2, 4]]) == 0.75
