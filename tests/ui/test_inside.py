"""The Inside tab, through the window."""

import re
from typing import get_args

import pytest
from PySide6.QtWidgets import QMenu

from smolviz.session.features.walk import STAGES
from smolviz.session.view import InsidePage
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.tabs.inside.overview import OverviewPanel
from tests.driver import wait_until
from tests.expected import REFERENCE, checkpoint, expected
from tests.layout import faults

LONG = "Mia hid the key. " + "Then nothing happened for a while. " * 12 + "The key was hidden by"


@pytest.fixture
def inside(app):
    app.enter("Seed", 2)
    app.tab("Inside")
    return app


def overview(app):
    return app.find("The whole model").text


def test_the_known_answers_are_on_screen(inside):
    app = inside
    app.click_spot("Follow ·Paris")
    assert (
        "Layer 24, for ·is" in app.texts() and "·Paris goes from rank 2,740 to 526" in app.texts()
    )
    assert {"4,651", "526", "2", "45.1%"} <= set(overview(app).split())
    layer = app.find("One layer").text
    assert (
        "The 2.23 12.5% ·capital 0.25 1.7% ·of −1.32 0.4% ·France 4.14 84.6% ·is −0.55 0.8%"
        in layer
    )
    assert "#863 9.18" in layer and "pushes toward ·France" in layer
    app.click_spot("Layer 30")
    assert "from rank 31 to 2" in app.texts()
    app.click("‹ Layer")
    assert "Layer 29, for ·is" in app.texts()
    app.click("Fill the screen")
    assert "Layer 29, for" not in app.texts()
    app.click_spot("Layer 2")
    app.click("Busiest layer")
    assert "Layer 24, for ·is" in app.texts()


def test_pointing_at_a_number_shows_its_sum(inside):
    app = inside
    assert re.search(
        r"64 products\) = 33\.1\d+\s+÷ √64.* = 4\.14", app.point_at("Match with ·France at 3")
    )
    numbers = re.findall(r"(?:= |÷ )([\d.]+)", app.point_at("Weight of ·France at 3"))
    assert float(numbers[0]) / float(numbers[1]) == pytest.approx(0.846, abs=1e-3)
    gate, up, value = map(
        float, re.search(r"silu\((.*)\) × (.*) = (.*)", app.point_at("Activation of 863")).groups()
    )
    assert (
        gate / (1 + 2.718282**-gate) * up
        == pytest.approx(value, abs=0.01)
        == pytest.approx(9.18, abs=0.01)
    )
    assert "576 products) = 12.9" in app.point_at("Logit of ·Paris")
    assert app.point_at("Chance of ·Paris").endswith("= 12.5%")
    assert "cannot see ·is" in app.point_at("Row 1, column 4")


def test_heads_are_ordered_by_what_they_read_from_a_token(inside):
    app, case = inside, expected("inside")["prompts"][inside.session.model.name][0]["positions"][1]
    app.click("All heads")
    assert "read it most Layer 24, head 5 84.6%" in app.find("Map of the heads").text
    app.click_spot("Source 1")
    assert f"{case['attention']['15'][2][1]:.1%} to ·capital" in app.point_at("Square 15.3")
    app.click("Set the first token aside")
    shares = re.findall(r"([\d.]+)%", app.find("Map of the heads").text)[:4]
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.2)
    app.click_spot("Square 15.3")
    assert "Layer 15, head 3" in app.texts()
    app.click_spot("Head 9")
    assert "Layer 15, head 9" in app.texts()


def test_a_neuron_over_the_text(inside):
    case = expected("inside")["diagrams"][inside.session.model.name]["layers"][1]
    inside.click_spot("Neuron 609")
    shown = inside.find("The feed-forward network").text.partition("at each token")[2].split()
    assert shown[1::2] == [f"{value:z.2f}".replace("-", "−") for value in case["activity"][1]]


def test_tokens_and_their_merges(inside):
    app = inside
    app.click_spot("Stage 1")
    assert "4.8 characters per token" in app.texts()
    examples = {each.text(): each for each in app.find("Try ▾").findChild(QMenu).actions()}
    examples["Spelling"].trigger()
    app.settle()
    assert "10 merges made 1 token" in app.find("Merges").text
    app.click("Replay the merges")
    assert "berry" not in app.find("Merges").text
    app.wait_for_text("Merge 1 of 10")
    for name in ("Numbers", "Code", "Languages"):
        examples[name].trigger()
        app.settle()
        assert not faults(app.window) and "merge" in app.find("Merges").text
    assert "Tokens per line: 6, " in app.texts()


def test_embeddings_and_their_drift(inside):
    app, case = inside, expected("inside")["prompts"][inside.session.model.name][0]["positions"][1]
    app.click_spot("Stage 2")
    name = app.session.vocabulary.label(case["nearest_ids"][1])
    app.click_spot(f"Near {name}")
    assert f"·is and {name}: {case['nearest_cosines'][1]:.2f}" in app.texts()
    app.enter("Any token", "cat")
    app.enter("Compare with", "dog")
    assert "Similarity of ·cat and ·dog: 0." in app.texts()
    app.click("In context")
    assert "·bank in two texts" in app.texts() and "Embedding 1.00" in app.texts()
    app.enter("Second text", "Nothing alike")
    assert "share no token" in app.texts()


def test_scores_follow_the_dial_and_the_pick_is_the_one_that_step_makes(inside):
    app = inside
    app.click_spot("Stage 4")
    app.enter("Temperature", 1)
    assert "26.2%" in overview(app) and "9.4%" in app.find("Scores and softmax").text
    for _ in range(5):
        pick, is_coming = app.bench.inside.next_token(app.bench.inside.diagram)
        app.click("Step")
        assert is_coming and app.session.history.context[-1] == pick
    assert app.session.history.transcript().text() in app.texts()
    app.click_spot("Token 0")
    app.click_spot("Token 3")
    assert "In the text, ·is came next" in overview(app)


def test_the_prediction_by_layer_and_at_every_position(inside):
    app, name = inside, inside.session.model.name
    app.click_spot("Stage 4")
    app.click("By layer")
    app.enter("Find a token", "#7042")
    ranks = expected("inside")["prompts"][name][0]["positions"][1]["followed_ranks"]
    assert app.find("Rank by layer").lines[0].y == pytest.approx(ranks, abs=2)
    app.click("At every position")
    case = expected("inside")["diagrams"][name]
    label = app.session.vocabulary.label(case["favourites"][1][30])
    assert app.point_at("Position 1, layer 30").endswith(
        f"{label}, {case['favourite_chances'][1][30]:.1%}"
    )


def test_weights_and_cost_are_tied_to_the_diagram(inside):
    app = inside
    app.click("Weights")
    assert "134,515,008 weights" in app.texts() and "feed-forward 79.6M" in overview(app)
    app.click_spot("Matrix down")
    app.click_spot("Layer 3")
    assert "Layer 3's down matrix" in app.texts()
    app.click("Cost")
    app.click("Step")
    assert "computed 1 position reused 5 positions" in app.texts()
    assert "Keys kept in layer 3" in app.texts() and "keys and values kept" in overview(app)
    app.click("Time this step with and without the cache")
    assert re.search(r"with cache [\d.]+ ms without [\d.]+ ms", app.texts())


def test_a_long_text_shows_what_matters_and_says_so(inside):
    app = inside
    app.paste(LONG)
    count = len(app.session.history.context)
    assert (
        re.search(rf"\d+ of {count}", overview(app)) and f"of {count}" in app.find("One layer").text
    )
    matrix = [
        app.spot(each.name)[0].explain()
        for each in app.find("One layer").spots
        if each.name.startswith(f"Row {count - 1},")
    ]
    assert sum(float(re.search(r"gives (.*)%", each)[1]) for each in matrix) == pytest.approx(
        100, abs=0.5
    )
    assert "·key" in overview(app) and "count in every number" in app.point_at("Folded tokens")
    assert not faults(app.window)


def test_a_clicker_walks_one_token_through(inside):
    app, said = inside, set()
    app.press("F5")
    for number, page in enumerate(STAGES.values(), 1):
        assert f"{number} of {len(STAGES)}" in app.texts() and app.session.view.inside == page
        assert not app.generated and not faults(app.window)
        said.add(app.texts())
        app.press("PgDown")
    assert (
        len(said) == len(STAGES)
        and app.generated == " the"
        and "the last one, ·the," in app.texts()
    )
    app.press("PgUp")
    assert not app.generated and "lands on ·the" in app.texts()
    app.press("Esc")
    app.press("PgDown")
    assert app.generated == " the"


def test_the_animation_delays_no_press_and_can_be_turned_off(launch):
    app = launch()
    app.tab("Inside")
    (panel,) = app.controls(OverviewPanel)
    app.click("Step", settle=False)
    wait_until(lambda: panel.marker.moving and app.session.next.cached)
    app.click("Step", settle=False)
    assert len(app.session.history.steps) == 2 and panel.marker.moving
    app.menu("Animate steps")
    app.close()
    app = launch()
    (panel,) = app.controls(OverviewPanel)
    app.click("Step", settle=False)
    wait_until(lambda: app.bench.inside.diagram and app.bench.inside.diagram.position == 7)
    assert not panel.marker.moving


def test_the_diagram_keeps_up_with_play(launch):
    app, seen = launch(), set()
    app.session.change_settings(seed=2)
    app.bench.player.set_pace(30, 40)
    app.tab("Inside")
    app.click("Play", settle=False)
    wait_until(lambda: seen.add(app.bench.inside.diagram.position) or not app.bench.player.playing)
    app.settle()
    assert len(seen) > 2 and app.bench.inside.diagram.context == app.session.history.context


def test_the_keyboard_works_the_diagram(inside):
    inside.find("The whole model").setFocus()
    inside.press("Down", times=2)
    inside.press("Return")
    assert inside.session.view.inside == "embedding"


def test_guess_first_hides_the_answer(inside):
    inside.press("Ctrl+G")
    for page in ("layers", "scores", "lens", "positions"):
        inside.session.change_view(inside=page)
        inside.settle()
        assert "·the" not in inside.texts() and "rank" not in inside.texts()
    inside.click("Reveal")
    assert "45.1%" in overview(inside)


@pytest.mark.parametrize(
    "model",
    ["toy", *map(checkpoint, ["gpt2", "qwen3", "llama-sentencepiece"])],
    ids=lambda each: str(each)[-5:],
)
@pytest.mark.parametrize("prompt", ["", "<b>Alice</b> said 😊 to the queen, and to the king"])
def test_every_page_explains_itself_for_every_model(launch, model, prompt):
    app = launch(model=str(model), prompt=prompt)
    app.session.change_view(tab="inside", layer=99, head=99, neuron=10**6, source=500)
    for page in get_args(InsidePage):
        app.session.change_view(inside=page)
        app.settle()
        assert all(spot.explain() for canvas in app.controls(Canvas) for spot in canvas.spots)
        assert not app.problem and not re.search(r"\b(nan|inf)\b", app.texts())


def test_an_export_has_its_tokens_and_its_cost(launch):
    app = launch(model=str(REFERENCE / "exports" / "optimum-llama3"), prompt="Alice said")
    app.tab("Inside")
    assert "only its final scores" in overview(app)
    app.click_spot("Stage 1")
    assert "merge" in app.find("Merges").text
    app.click("Cost")
    assert "positions" in app.find("The cache").text


def test_nothing_is_traced_while_the_tab_is_hidden(app, monkeypatch):
    traced = []
    monkeypatch.setattr(app.session.model.engine, "trace", lambda *given: traced.append(given))
    app.click("Step", times=3)
    assert not traced and not app.bench.inside.diagram


def test_the_coming_tokens_diagram_is_ready_before_step(inside):
    inside.bench.player.step()
    assert inside.bench.inside.diagram.context == inside.session.history.context
    inside.settle()
    assert "for ·the" in inside.texts()
