"""The lesson and presenter mode."""

import json
import math
import re

import numpy as np

from smolviz.paths import RESOURCES
from smolviz.sampling.statistics import find_loop
from smolviz.session.saving.lesson.file import read_lesson


def figures_on_page(app, title):
    """What the page's numbers must be, from the running window."""
    model, view = app.session.model, app.session.view
    weights = sum(model.engine.files.weights.counts.values())
    if title.startswith("A model"):
        assert app.point_at("This model: feed-forward").endswith("59.2%")
        return {f"{weights:,}", f"{weights * 4 / 1e6:.0f}"}
    if title.startswith("Text becomes"):
        assert {"·dog", "⟨8A⟩"} <= set(app.find("Tokens").labels)
        return {f"{model.tokenizer.size:,}"}
    if title.startswith("Tokens become"):
        assert {"·Spain", "·Germany"} <= set(app.find("Embedding").text.split())
        return set(re.findall(r"becomes (\d+) numbers", app.texts()))
    if title.startswith("Layers"):
        assert "Layer 24, for ·is" in app.texts()
        assert "from ·France" in app.point_at("Layer 24")
        return set(re.findall(r"(\d+) layers", app.texts()))
    if title.startswith("Attention"):
        heads = app.find("Map of the heads").spots
        app.click_spot(next(each.name for each in heads if each.name.startswith("Layer")))
        assert "·to reads ·Mia most" in app.texts()
        return {str(model.engine.shape.heads)}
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
    toy = sum(app.bench.compare.slot.predictor.model.engine.files.weights.counts.values())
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
