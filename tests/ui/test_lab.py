"""Filters, the roll, picks, runs and surprise."""

import math
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from smolviz.session.view import InsidePage
from smolviz.training.options import Recipe
from smolviz.ui.panels.figures import visible_figures
from smolviz.ui.tabs import all_tabs
from tests.driver import read_csv, wait_until
from tests.expected import CAPITAL, expected


def test_filters_are_live_and_say_what_they_removed(app):
    app.enter("Temperature", 1)
    app.enter("Top-k value", 5)
    app.find("Top-p").setValue(40)
    app.settle()
    bars = app.bars()
    assert bars["·the"].share == pytest.approx(26.17 / (26.17 + 9.38), abs=1e-3)
    assert (bars["·located"].notes[0], bars["·in"].notes[0]) == ("cut by top-p", "cut by top-k")
    assert "top-k keeps 5 (51.2%) → top-p keeps 2 (35.6% of the whole)" in app.texts()
    app.menu("As llama.cpp flags")
    assert "--top-k 5 --top-p 0.6 --min-p 0" in QApplication.clipboard().text()
    app.menu("As transformers arguments")
    assert "top_k=5, top_p=0.6, min_p=0.0" in QApplication.clipboard().text()


def test_the_math_adds_up(app):
    app.click("Show the math")
    *rows, others = app.find("What comes next?").bars
    total = sum(float(bar.cells[2]) for bar in (*rows, others))
    for bar in rows:
        logit, scaled, power = map(float, bar.cells)
        assert scaled == pytest.approx(logit / 0.8, abs=0.02)
        assert power == pytest.approx(math.exp(scaled), rel=0.02)
        assert bar.share == pytest.approx(power / total, rel=0.01)


def test_the_dial_shows_another_landing_without_changing_the_record(app):
    app.enter("Seed", 2)
    app.click("Step", times=2)
    record = app.session.history.steps[-1].pick
    app.enter("Temperature", 0)
    assert [band.landed.label for band in app.find("The roll").bands] == ["·city", "·capital"]
    assert app.session.history.steps[-1].pick is record
    app.click("Re-roll")
    redrawn = app.session.history.steps[-1]
    assert (
        redrawn.pick.settings.seed == app.session.settings.seed
        and len(redrawn.parent.children) == 2
    )


def test_finding_pinning_and_forcing_a_far_token(app):
    app.enter("Find a token", "banana")
    assert app.bars()["·banana"].notes[0].startswith("rank ")
    app.click_bar("·banana")
    assert app.generated == " banana" and app.bars()["·banana"].kind == "pinned"
    app.enter("Find a token", "Marseilles", confirm=False)
    assert "3 tokens" in app.texts()


def test_a_thousand_picks(app, tmp_path):
    app.enter("Temperature", 1)
    app.enter("Seed", 42)
    app.tab("1,000 picks")
    assert [bar.value for bar in app.find("Repeated picks").bars[:3]] == ["272", "101", "71"]
    app.click("1,000,000")
    app.click("Export picks…")
    app.answer_file_dialog(tmp_path / "picks.csv")
    assert sum(int(row["observed"]) for row in read_csv(tmp_path / "picks.csv")) == 1_000_000
    assert not app.session.history.steps


def test_runs_side_by_side(app, cli, tmp_path):
    app.enter("Seed", 1)
    app.tab("Runs")
    app.click("Run")
    runs = app.bench.runs.shown.runs
    assert [(run.settings.temperature, run.settings.seed) for run in runs] == [
        (0, 1),
        (0.8, 1),
        (0.8, 2),
        (0.8, 3),
    ]
    repetition, _ = app.find("Repetition and variety").lines
    assert repetition.y[0] > 50 > repetition.y[1]
    app.click_item("Runs", 4)  # The greedy run has a row to itself.
    assert cli("sample", CAPITAL, "--seed", 2, "--steps", 48).out.endswith(
        f"{CAPITAL}{app.generated}\n"
    )
    app.press("Ctrl+Z")
    assert app.generated == ""
    app.tab("Runs")
    app.click("Export runs…")
    app.click("Export…")
    app.answer_file_dialog(tmp_path / "runs.csv")
    assert {row["run"] for row in read_csv(tmp_path / "runs.csv")} == {"0", "1", "2", "3"}


def test_runs_can_be_cancelled_and_refuse_bad_plans(app):
    app.tab("Runs")
    for typed, cause in [
        ("0,8", "one number or several"),
        ("hot", "must be a number"),
        ("11", "0 to 10"),
    ]:
        app.enter("Temperatures", typed)
        assert cause in app.problem
    app.enter("Temperatures", "0.5,1", confirm=False)
    app.enter("Runs each", 32)
    app.enter("Tokens per run", 500)
    app.click("Run", settle=False)
    wait_until(lambda: app.bench.runs.shown.runs[0].picks and "Cancel" in app.texts())
    app.click("Cancel")
    assert len(app.bench.runs.shown.runs) == 64 and len(app.bench.runs.shown.runs[0].picks) < 500


def test_surprise(app):
    case = expected("next_token")[app.session.model.name]["prompts"]["story"]
    app.paste(case["text"])
    app.tab("Surprise")
    surprisal, _ = app.find("Surprise along the text").lines
    assert surprisal.y == pytest.approx(case["surprisal_bits"], abs=1e-3)
    loss = sum(case["surprisal_bits"]) / len(case["surprisal_bits"]) * math.log(2)
    assert (
        f"Loss {loss / math.log(2):.2f} bits ({loss:.3f} nats), perplexity {math.exp(loss):.4g}"
        in app.texts()
    )
    app.click_item("Tokens", 2)
    assert app.bars("Last pick")["·rain"].share == pytest.approx(
        2 ** -case["surprisal_bits"][1], rel=1e-3
    )


def test_every_figure_saves_and_copies(launch, tmp_path):
    app, seen = launch(model="toy", prompt="<b>Alice & the"), set()
    app.click("Step", times=3)
    for name in (tab.title for tab in all_tabs().values()):
        app.tab(name)
        if name == "Runs":
            app.click("Run")
        if name == "Train":
            app.bench.train.choose_built_in("Times tables", Recipe(start="toy"), 10, start=True)
        for page in get_args(InsidePage) if name == "Inside" else ["layers"]:
            app.session.change_view(inside=page, first_text="<b>Alice the", second_text="By the")
            app.settle()
            for figure in visible_figures(app.window):
                if figure.charts[0].widget in seen:
                    continue
                seen.add(figure.charts[0].widget)
                figure.save(tmp_path / "f.svg")
                figure.save(tmp_path / "f.png")
                figure.copy()
                app.settle()
                words = "".join(ElementTree.parse(tmp_path / "f.svg").getroot().itertext())
                about = ("Times tables", "Step 10") if name == "Train" else ("Toy", "<b>Alice")
                assert all(each in words for each in about), figure.title
                assert (
                    QImage(str(tmp_path / "f.png")).width()
                    == QApplication.clipboard().image().width()
                    >= 1920
                )
    assert len(seen) >= 25


def test_an_svg_has_its_bars_where_the_png_has_them(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    figure, colour = app.find("What comes next?").figure, app.window.context.theme.accent.rgb()
    reaches = []
    for path in (tmp_path / "f.png", tmp_path / "f.svg"):
        figure.save(path)
        app.settle()
        image = QImage(str(path)).convertToFormat(QImage.Format.Format_RGB32)
        pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
        reaches.append(np.argwhere(pixels == colour)[:, 1].max() / image.width())
    assert reaches[1] == pytest.approx(reaches[0], abs=0.01)
