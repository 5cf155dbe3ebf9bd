"""The Inside tab, the lesson and presenter mode."""

import json
import math
import re

import numpy as np
import pytest

from smolviz.paths import RESOURCES
from smolviz.sampling.statistics import find_loop
from smolviz.session.saving.lesson_file import read_lesson
from tests.expected import expected


def test_the_inside_pages_show_the_models_own_numbers(app):
    case = expected("inside")["prompts"][app.session.model.name][0]["positions"][1]
    app.tab("Inside")
    assert "134,515,008 weights" in app.texts()
    app.click("Embedding")
    cosines = [bar.share for bar in app.find("Nearest tokens").bars[:8]]
    assert cosines == pytest.approx(case["nearest_cosines"], abs=1e-4)
    app.click("Layers")
    assert app.find("What each layer adds").lines[0].y == pytest.approx(
        case["attention_added_norms"], rel=1e-3
    )
    app.click("Attention")
    app.session.change_view(layer=15, head=3)
    app.settle()
    shares = {bar.key: bar.share for bar in app.find("Most read tokens").bars}
    assert shares == pytest.approx(dict(enumerate(case["attention"]["15"][2])), abs=1e-4)
    app.click("Set the first token aside")
    assert sum(bar.share for bar in app.find("Most read tokens").bars if bar.key) == pytest.approx(
        1
    )
    app.click("Prediction")
    app.enter("Find a token", "#7042")
    assert app.find("Rank by layer").lines[0].y == pytest.approx(case["followed_ranks"], abs=2)
    app.click("Cost")
    app.click("Step")
    assert [bar.value for bar in app.find("Positions in the last pass").bars] == [
        "1 position",
        "5 positions",
    ]
    app.click("Time this step with and without the cache")
    assert set(app.bars("Time with and without the cache")) == {"with cache", "without"}


def test_nothing_is_inspected_while_the_tab_is_hidden(app):
    app.click("Step", times=3)
    assert "inspector" not in vars(app.session.model.engine.files)


def figures_on_page(app, title):
    """What the page's numbers must be, from the running window."""
    model, view = app.session.model, app.session.view
    weights = sum(model.engine.files.weight_counts.values())
    if title.startswith("A model"):
        assert app.bars("Weights of this model")["feed-forward"].share > 0.5
        return {f"{weights:,}", f"{weights * 4 / 1e6:.0f}"}
    if title.startswith("Text becomes"):
        assert {"·dog", "⟨8A⟩"} <= set(app.find("Tokens").labels)
        return {f"{model.tokenizer.size:,}"}
    if title.startswith("Tokens become"):
        assert {"·Spain", "·Germany"} <= set(app.bars("Nearest tokens"))
        return {str(app.find("Embedding").values.size)}
    if title.startswith("Layers"):
        usual = app.find("What each layer adds").lines[1].y
        app.click_item("Tokens", 0)
        assert max(app.find("What each layer adds").lines[1].y) > 10 * max(usual)
        return {str(len(usual))}
    if title.startswith("Attention"):
        reads_mia = app.bench.inside.findings.trace.attention[
            ..., app.find("Tokens").labels.index("·Mia")
        ]
        assert reads_mia.max() > 0.5
        return {str(len(app.find("All heads").values))}
    if title.startswith("Why Paris"):
        shown = {app.bars()[label].value[:-1] for label in ("·the", "·Paris")}
        for label in ("·the", "·city", "·of"):
            app.click_bar(label)
        assert app.bars()["·Paris"].share > 0.5
        return shown
    if title.startswith("Temperature"):
        return {app.bars()["others"].value[:-1], str(app.session.settings.temperature)}
    if title.startswith("The pick"):
        return {f"{view.picks:,}", *(bar.value for bar in app.find("Repeated picks").bars[:2])}
    if title.startswith("Top-k"):
        return {str(np.count_nonzero(app.session.distribution.probabilities))}
    if title.startswith("The loop"):
        assert find_loop(app.session.history.context)
        return {f"{app.session.settings.temperature:g}"}
    if title.startswith("The cache"):
        return set(re.findall(r"(\d+) kB a token", app.texts()))
    if title.startswith("Training"):
        curve = json.loads((RESOURCES / "toy" / "loss.json").read_bytes())
        at = [curve["step"].index(curve["checkpoints"][name]) for name in ("untrained", "trained")]
        return {f"{curve['held_out'][index] / math.log(2):.1f}" for index in at}
    toy = sum(app.bench.compare.slot.predictor.model.engine.files.weight_counts.values())
    return {str(weights // toy // 100 * 100)}


def test_the_whole_lesson_is_true_and_keeps_the_users_work(app):
    app.paste("My own words")
    app.click("Step", times=2)
    own = app.session.history.context, app.session.settings
    app.click("Start the lesson")
    pages = app.bench.lessons.lesson.pages
    for page in pages:
        assert page.title in app.texts() and page.task and not app.problem
        assert len(app.session.history.steps) == page.steps and app.session.model.name == page.model
        written = set(re.findall(r"(?<![\w.])\d(?:[\d,.]*\d)?", page.text))
        assert written == figures_on_page(app, page.title), page.title
        app.click("Finish" if page is pages[-1] else "Next")
    assert (app.session.history.context, app.session.settings) == own and app.session.distribution


def test_a_teacher_appends_the_current_state_and_opens_it(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    app.click("Step", times=2)
    app.enter("Top-k value", 4)
    app.click("Step", times=3)
    app.tab("Surprise")
    app.click_item("Tokens", 2)
    for _ in range(2):
        app.menu("Add this view to a lesson")
        app.answer_file_dialog(tmp_path / "mine.toml")
    app.close()
    assert len(read_lesson(tmp_path / "mine.toml").pages) == 2
    again = launch(tmp_path / "mine.toml")
    assert "1 of 2" in again.texts()
    for part in ("settings", "view", "selected"):
        assert getattr(again.session, part) == getattr(app.session, part)
    assert again.session.history.context == app.session.history.context


def test_presenting_from_a_clicker(app):
    app.enter("Seed", 2)
    app.press("Ctrl+G")
    app.press("F11")
    assert app.window.isFullScreen() and app.window.context.theme.zoom >= 1.5
    assert "Top-k" not in app.texts() and not app.bars()
    app.press("PgDown")
    assert app.bars()["·the"].value == "45.1%" and app.generated == ""
    app.press("PgDown")
    assert app.generated == " the" and not app.bars()
    app.press("PgUp")
    app.press("Esc")
    assert not app.window.isFullScreen() and app.generated == ""
    height = app.find("Tokens").height()
    app.press("Ctrl++", times=2)
    app.menu("High contrast theme")
    assert app.find("Tokens").height() > 1.2 * height
    assert app.window.grab().toImage().pixelColor(3, 300).name() == "#000000"
