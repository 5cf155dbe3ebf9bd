"""Panes, the filled screen, what the first screen says, and what a screen reader gets."""

import itertools
import random
import re
from typing import get_args

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu, QSlider, QSplitter, QTableView

import smolviz
from smolviz.session.view import InsidePage, Tab
from smolviz.ui.panels.figures import visible_figures
from smolviz.ui.panels.history import HistoryPanel
from tests.driver import LEFT, read_csv, wait_until
from tests.headless import start_runs
from tests.layout import faults


def drag(app, pane, by):
    """The divider between this pane and the next."""
    while not isinstance(panes := pane.parentWidget(), QSplitter) or (
        by.y() and panes.orientation() != Qt.Orientation.Vertical
    ):
        pane = panes
    handle = panes.handle(min(panes.indexOf(pane) + 1, panes.count() - 1))
    QTest.mousePress(handle, LEFT, pos=(start := handle.rect().center()))
    QTest.mouseMove(handle, start + by)
    QTest.mouseRelease(handle, LEFT, pos=start)
    app.settle()


def headings(table):
    model = table.model()
    return [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]


def spoken(widget, kind=QAccessible.Text.Description):
    return QAccessible.queryAccessibleInterface(widget).text(kind)


def test_each_tab_has_only_the_panes_that_it_uses(launch):
    app = launch(model="toy", size=(1280, 632))
    for tab, has_dial in {"Inside": False, "Surprise": False, "Runs": True}.items():
        app.tab(tab)
        names = [each.accessibleName() for each in app.controls()]
        assert ("Temperature dial" in names) == has_dial and "History" not in names
        assert names.count("Prompt") == 1
    app.paste("Typed in the toolbar")
    app.tab("Next token")
    assert app.find("Prompt").text() == "Typed in the toolbar"


def test_a_dragged_pane_stays_so_until_it_is_reset(launch):
    app = launch(model="toy", prompt="Alice was beginning", size=(1280, 800))
    usual = app.find("Tokens").rect_of(0).height()
    drag(app, app.find("Tokens"), QPoint(0, 120))
    larger = app.find("Tokens").rect_of(0).height()
    assert larger > 1.5 * usual
    app.close()
    app = launch(size=(1280, 800))
    assert app.find("Tokens").rect_of(0).height() == larger
    app.menu("Reset the panes")
    assert app.find("Tokens").rect_of(0).height() == usual


def test_history_keeps_the_models_numbers_together(app):
    app.enter("Seed", 2)
    app.click("Step", times=2)
    history = app.find("History", QTableView)
    assert headings(history) == ["#", "token", "chance", "temp"]
    (pane,) = app.controls(HistoryPanel)
    drag(app, pane, QPoint(-180, 0))
    assert headings(history)[2:5] == ["model's rank", "model's own", "chance"]
    row = [history.model().index(0, column).data() for column in range(6)]
    assert row == ["1", "·the", "1", "26.2%", "45.1%", "0.80"]


def test_any_view_can_fill_the_screen(launch):
    app = launch(model="toy", prompt="Alice")
    app.click("Step")
    for name in ("Tokens", "Last pick", "What comes next?"):
        view, before = app.find(name), len(app.controls())
        view.customContextMenuRequested.emit(QPoint(2, 2))
        (menu,) = app.controls(QMenu)
        next(each for each in menu.actions() if each.text() == "Fill the screen").trigger()
        menu.close()
        app.activate()
        app.settle()
        assert app.window.isFullScreen() and view.width() > 0.9 * app.window.width()
        assert view.height() > 0.6 * app.window.height()
        steps = len(app.session.history.steps)
        app.press("Right")
        assert len(app.session.history.steps) == steps + 1
        app.press("Esc")
        assert not app.window.isFullScreen() and len(app.controls()) >= before
    app.press("Shift+F11")
    assert "Top-k" not in app.texts() and app.bars("Last pick")
    app.window.context.filling.start(app.find("What comes next?"))
    app.wait_for_text("What comes after “Alice")
    app.press("Ctrl+L")
    assert app.find("Prompt").hasFocus() and not app.window.isFullScreen()


def test_the_bars_are_plotted_in_chances_under_their_own_headings(app):
    app.enter("Temperature", 1.5)
    chart = app.find("What comes next?")
    assert chart.content.spoken(chart.bars[0]) == "·the, model's own 26.2%, chance 5.0%"
    assert chart.plotItem.viewRange()[0] == [0, 1]
    assert chart.bar_items["plain"].opts["x1"][0] == pytest.approx(0.05, abs=5e-4)
    assert "is its id" in app.texts() and "(·) is a space" in app.texts()
    assert "the model's own chance, before any setting" in app.texts()
    assert {slider.value() for slider in app.controls(QSlider) if slider.property("off")} == {0}


def test_a_penalised_favourite_stays_on_the_chart_and_in_the_file(app, launch, tmp_path):
    app.paste("The cat sat on the mat. The cat sat on the")
    app.enter("Repetition penalty value", 2)
    assert app.bars()["·mat"].notes[0] == "rank 1, penalised"
    app.click("Step")
    app.save_as(tmp_path / "t.smolviz")
    app.close()
    assert launch(tmp_path / "t.smolviz").bars("Last pick")["·mat"].notes[0] == "rank 1, penalised"


@pytest.mark.parametrize(("text", "name"), [("👩\u200d💻", "U+200D"), ("5\u202fkg", "U+202F")])
def test_an_invisible_character_of_several_tokens_is_joined_and_named(app, text, name):
    app.paste(text)
    chips = app.find("Tokens")
    (last,) = [at for at, (_, character) in chips.joins.items() if not character.isprintable()]
    assert chips.joins[last][0] < last and name in chips.tip_for(last)
    assert f"= ⟨{name}⟩" in spoken(chips)


def test_old_bars_go_while_a_lesson_page_loads(launch, tmp_path):
    pages = (f'[[page]]\ntitle = "{text}"\nmodel = "toy"\nprompt = "{text}"\n' for text in "ab")
    lesson = tmp_path / "l.toml"
    lesson.write_text(f'format = "smolviz-lesson"\nversion = 1\ntitle = "T"\n{"".join(pages)}')
    app = launch(lesson)
    assert app.bars()
    app.bench.lessons.go_on()
    app.window.context.redraws.flush()  # The worker's answer has had no chance to arrive.
    assert not app.bars()
    wait_until(app.bars)


def test_exported_runs_tell_their_own_tokens_from_earlier_steps(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    app.click("Step", times=2)
    app.tab("Runs")
    app.enter("Tokens per run", 3)
    app.click("Run")
    app.click("Export runs…")
    app.click("Export…")
    app.answer_file_dialog(tmp_path / "runs.csv")
    app.save_as(tmp_path / "t.smolviz")
    for rows in (
        read_csv(tmp_path / "runs.csv"),
        smolviz.export(tmp_path / "t.smolviz", runs=True),
    ):
        drawn = [int(row["in_run"]) for row in rows if row["source"] == "sampled"]
        assert drawn == [0, 0, 1, 1, 1] * 4


def test_presenting_keeps_find_the_math_and_the_text(launch):
    app = launch(model="toy", prompt="Alice")
    app.press("F11")
    app.click("Show the math")
    app.enter("Find a token", "q")
    assert app.find("Text so far").toPlainText() == "Alice" and len(app.bars()["q"].cells) == 3


def test_a_clicker_works_just_after_typing(launch):
    app = launch(model="toy")
    app.enter("Prompt", "Alice", confirm=False)
    app.press("PgDown", times=2)
    app.press("PgUp")
    assert app.find("Prompt").hasFocus() and len(app.session.history.steps) == 1


def test_a_tab_opens_at_once_while_the_dial_moves_during_play(launch):
    app = launch(model="toy")
    app.bench.player.toggle()
    app.session.change_settings(temperature=1)
    app.session.change_view(tab="runs")
    app.window.context.redraws.flush()
    assert app.find("Run") and app.find("Prompt")


def test_the_math_keeps_its_room_beside_a_wide_history(launch):
    app = launch(model="toy", size=(1280, 632))
    app.click("Show the math")
    drag(app, app.controls(HistoryPanel)[0], QPoint(-600, 0))
    assert not faults(app.window)


@pytest.mark.parametrize("size", [(1024, 700), (1440, 900)])
def test_what_is_painted_in_part_looks_as_if_painted_afresh(launch, size):
    app, chance = launch(model="toy", size=size), random.Random(5)
    chips = app.find("Tokens")
    actions = [
        lambda: app.press("PgDown", times=chance.randint(1, 9)),
        lambda: app.press("PgUp"),
        lambda: app.paste("the cat 😊 " * chance.randrange(9)),
        lambda: QTest.keyClicks(app.find("Prompt"), " and so"),
        lambda: app.click_item("Tokens", chance.randrange(len(chips.tokens))),
        lambda: chips.verticalScrollBar().setValue(chance.randrange(99)),
        lambda: app.find("Temperature dial").setValue(chance.randrange(200)),
    ]
    for _ in range(60):
        chance.choice(actions)()
        app.find("Prompt").clearFocus()
        app.settle()
        before = app.window.screen().grabWindow(app.window.winId()).toImage()
        app.window.repaint()
        assert app.window.screen().grabWindow(app.window.winId()).toImage() == before


def test_a_screen_reader_gets_the_numbers(app):
    app.enter("Seed", 2)
    app.enter("Top-k value", 40)
    assert spoken(app.find("Temperature dial"), QAccessible.Text.Value) == "0.80"
    assert [
        spoken(app.find(name), QAccessible.Text.Value) for name in ("Top-k", "Top-p", "Speed")
    ] == [
        "40",
        "off",
        "3 tokens/s",
    ]
    app.enter("Top-k value", "off")
    assert "·Paris, model's own 9.4%, chance 12.5%" in spoken(app.find("What comes next?"))
    app.click("Step")
    assert "·France (4649)" in spoken(app.find("Tokens"))
    assert re.match(r"The roll is 0\.262\. The pick is ·the from", spoken(app.find("The roll")))
    cell = QAccessible.queryAccessibleInterface(app.find("History")).child(7)
    assert cell.text(QAccessible.Text.Name) == "·the"


def test_a_screen_reader_gets_something_from_every_figure(launch):
    app = launch(model="toy", prompt="Alice said")
    app.click("Step")
    start_runs(app.bench, [0, 1], 1, 5)
    app.session.change_view(other="Alice cried")
    app.tab("Train")
    app.enter("Steps", 10)
    app.click("Start")
    for tab, page in itertools.product(get_args(Tab), get_args(InsidePage)):
        app.session.change_view(tab=tab, inside=page)
        app.bench.inside.time_cache()
        app.settle()
        for widget in (figure.charts[0].widget for figure in visible_figures(app.window)):
            if isinstance(widget, QTableView):
                assert re.search(r"\d", widget.model().index(0, 0).data())
            else:
                assert re.search(r"\d.*\d", spoken(widget)), widget.accessibleName()
