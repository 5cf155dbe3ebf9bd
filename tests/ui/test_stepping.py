"""The core of the window, on the real model."""

import pytest
from PySide6.QtCore import QMimeData, QObject, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QTextDocument, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollBar,
)

from smolviz.ui.tabs import all_tabs
from smolviz.ui.widgets.text import tooltip
from tests.driver import LEFT, wait_until
from tests.expected import CAPITAL


def test_it_opens_on_the_known_answers(app):
    assert app.find("Tokens").tokens == (504, 3575, 282, 4649, 314)
    app.enter("Temperature", 1)
    known = {"·the": 0.2617, "·Paris": 0.0938, "·located": 0.0731, "·called": 0.0439, "·a": 0.0392}
    assert {label: app.bars()[label].share for label in known} == pytest.approx(known, abs=5e-5)
    assert "Id 7042, rank 2, logit 12.997" in str(app.bars()["·Paris"].tip)
    app.enter("Temperature", 1.5)
    app.enter("Bars", 8)
    assert app.bars()["others"].share == pytest.approx(0.8477, abs=5e-5)
    assert app.bars()["·the"].reference == pytest.approx(0.2617, abs=5e-5)


def test_the_dial_turns_every_way_and_redraws_without_the_model(app):
    dial, session = app.find("Temperature dial"), app.session
    cached = session.next.cached
    QTest.mousePress(dial, LEFT, pos=QPoint(20, dial.height() // 2))
    QTest.mouseMove(dial, QPoint(dial.width() // 2, 8))
    QTest.mouseRelease(dial, LEFT, pos=QPoint(dial.width() // 2, 8))
    assert session.settings.temperature == pytest.approx(1, abs=0.02)
    app.enter("Temperature", "0,5")
    QTest.keyClick(dial, Qt.Key.Key_Up)
    assert session.settings.temperature == 0.52
    at, none = QPointF(5, 5), Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 120),
        Qt.MouseButton.NoButton,
        none,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(dial, wheel)
    assert session.settings.temperature > 0.52
    app.enter("Temperature", 0)
    top = app.bars()["·the"]
    assert top.value == "100%" and "26.2%" in top.notes[0]
    assert session.next.cached is cached


@pytest.mark.parametrize(
    ("name", "typed"), [("Temperature", "nan"), ("Top-p value", 1.5), ("Seed", -1)]
)
def test_a_bad_number_is_refused_with_its_range(launch, name, typed):
    app = launch(model="toy")
    before = app.session.settings
    app.enter(name, typed)
    assert "from 0 to" in app.problem and app.session.settings == before


def test_stepping_going_back_and_selecting(app):
    app.enter("Seed", 2)
    app.click("Step", times=4)
    assert app.generated == " the city of Paris"
    picked = app.bars("Last pick")["·Paris"]
    assert (picked.kind, picked.value, picked.notes[0]) == ("picked", "94.1%", "◀ picked")
    assert "The roll: 0.092 landed on ·Paris" in app.texts()
    assert app.find("Text so far").toPlainText() == f"{CAPITAL} the city of Paris"
    app.enter("Temperature", 2)
    app.click_item("History", 1)
    assert app.bars("Last pick")["·city"].value == "14.4%" and "temperature 0.8" in app.texts()
    app.click_item("Tokens", 5)
    assert app.bars("Last pick")["·the"].value == "45.1%" and app.find("History").current == 0
    app.click("Back")
    assert app.generated == " the city of"
    app.click("Reset")
    assert app.generated == "" and app.session.history.tree.step_count == 4


def test_quick_presses_are_neither_lost_nor_doubled(launch):
    app = launch(settle=False)  # The model has not loaded yet.
    app.session.change_settings(temperature=1, seed=2)
    app.press("Right", times=6, settle=False)
    app.press("PgDown", times=7, settle=False)
    app.press("Left")
    assert app.generated == " the city of Marseilles, a rather quiet city,"
    app.click_item("History", 8)
    assert app.find("Last pick").bars[-2].notes[0] == "◀ picked, rank 78"


def test_keys_belong_to_the_text_field_except_ctrl_return(app):
    app.enter("Prompt", "Once upon a", confirm=False)
    app.press("Left")
    app.press("Right")
    assert app.find("Tokens").labels == ["Once", "·upon", "·a"]
    app.enter("Temperature", 0, confirm=False)
    app.press("Ctrl+Return")
    assert app.generated == " time"


def test_play_stops_at_the_limit_and_says_why(app):
    app.enter("Temperature", 0)
    app.play(12)
    assert app.generated == " the capital of the country.\n\nThe capital of France"
    assert app.find("Tokens").tokens[11:13] == (198, 198)
    assert "your limit of 12 tokens" in app.texts()


def test_the_dial_is_live_during_play_and_each_row_keeps_its_settings(app, tmp_path):
    app.enter("Seed", 2)
    app.find("Speed").setValue(5)
    app.press("Space", settle=False)
    wait_until(lambda: len(app.session.history.steps) >= 2)
    app.find("Temperature dial").setValue(30)
    made = len(app.session.history.steps)
    wait_until(lambda: len(app.session.history.steps) >= made + 2)
    app.press("Space")
    rows = app.export(tmp_path / "steps.csv")
    assert [row["temperature"] for row in rows[4 : 7 + made]] == ["", *["0.8"] * made, "0.3", "0.3"]
    candidates = app.export(tmp_path / "candidates.csv", "One row per candidate")
    assert [row["token"] for row in candidates[:2]] == ["·the", "·Paris"]


def test_flat_out_play_keeps_the_chart_and_the_dial_live(app, tmp_path):
    app.enter("Seed", 2)
    app.enter("Length limit", 5000)
    app.find("Speed").setValue(9)
    app.press("Space", settle=False)
    session, seen = app.session, set()
    while len(seen) < 4:
        length = len(session.history.steps)
        wait_until(lambda length=length: len(session.history.steps) > length)
        wait_until(lambda: not app.window.context.redraws.pending)
        assert app.find("What comes next?").bars[0].key == session.distribution.top(1)[0]
        seen.add(session.history.context)
    app.find("Temperature dial").setValue(90)
    wait_until(lambda: session.history.steps[-1].pick.settings.temperature == 0.9)
    app.press("Space")
    temperatures = [row["temperature"] for row in app.export(tmp_path / "steps.csv")[5:]]
    assert temperatures == sorted(temperatures) and set(temperatures) == {"0.8", "0.9"}
    app.press("Ctrl+Z")
    assert app.generated == ""


def test_flat_out_play_carries_on_after_a_forced_token_and_slows_down(app):
    app.enter("Temperature", 0)
    app.enter("Length limit", 5000)
    app.find("Speed").setValue(9)
    app.press("Space", settle=False)
    history, chart = app.session.history, app.find("What comes next?")
    wait_until(lambda: len(history.steps) > 5 and not app.window.context.redraws.pending)
    made, token = len(history.steps), chart.bars[3].key
    QTest.mouseClick(chart.viewport(), LEFT, pos=chart.row_rect(3).center().toPoint())
    wait_until(lambda: len(history.steps) > made + 5)
    assert (history.steps[made].pick.token, history.steps[made].pick.forced) == (token, True)
    assert {step.pick.score.rank for step in history.steps[made + 1 :]} == {1}
    app.find("Speed").setValue(3)
    made = len(history.steps)
    wait_until(lambda: len(history.steps) > made)
    assert len(history.steps) == made + 1 and app.bench.player.playing


def test_flat_out_play_writes_what_the_command_line_does(app, cli, tmp_path):
    app.enter("Seed", 2)
    app.play(60)
    app.export(tmp_path / "window.csv")
    cli("sample", CAPITAL, "--seed", 2, "--steps", 60, "--csv", tmp_path / "cli.csv")
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "cli.csv").read_bytes()


def test_the_next_two_steps_need_no_wait_for_the_model(app):
    app.enter("Seed", 2)
    for _ in range(2):
        app.bench.player.step()  # No event is handled, so no answer of the worker's can arrive.
        assert app.session.distribution
    assert app.generated == " the city"


def test_the_window_and_the_command_line_write_the_same_table(app, cli, tmp_path):
    app.enter("Seed", 7)
    app.click_item("Tokens", 2)
    for _ in range(12):  # Each turn of the dial makes it guess at another token.
        app.enter("Temperature", 2)
        app.enter("Temperature", 0.8)
        app.click("Step")
    app.export(tmp_path / "window.csv")
    cli("sample", CAPITAL, "--seed", 7, "--steps", 12, "--csv", tmp_path / "cli.csv")
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "cli.csv").read_bytes()


def test_play_stops_at_an_end_token_but_not_at_the_start_token(app):
    app.paste("")
    assert app.find("Tokens").labels == ["<|endoftext|>"]
    app.enter("Seed", 1)
    app.play(3)
    assert len(app.session.history.steps) == 3
    app.paste("Thanks for reading, and see you next time!")
    app.enter("Temperature", 0)
    app.play(50)
    assert app.session.history.context[-1] == 0 and "its end token" in app.texts()


def test_play_stops_at_the_context_limit(launch):
    app = launch(model="toy", prompt="Alice")
    app.enter("Seed", 1)
    app.play(9999)
    app.click("Step")
    assert len(app.session.history.context) == 512 and "context of 512 tokens" in app.texts()


def test_editing_the_prompt_keeps_a_way_back(app):
    app.click("Step", times=3)
    generated = app.generated
    app.enter("Prompt", "Something else", confirm=False)
    app.press("Ctrl+Z")
    assert (app.find("Prompt").text(), app.generated) == (CAPITAL, generated)


def test_a_lone_row_of_chips_stays_full(launch):
    app = launch(model="toy", size=(1024, 700))
    app.enter("Seed", 1)
    chips = app.find("Tokens")
    for _ in range(30):
        app.press("Right")
        last = len(chips.tokens) - 1
        assert last in chips.in_view()
        assert 0.8 * chips.width() < chips.rect_of(last).right() <= chips.viewport().width()


def test_awkward_text_stays_text(app):
    text = "<b>x</b> &amp; a·b\tc\u00a0d مرحبا 東京 😊"
    app.paste(text)
    assert app.session.vocabulary.text(app.find("Tokens").tokens) == text
    assert {"⟨U+00B7⟩", "⇥", "⟨U+00A0⟩"} <= set(app.find("Tokens").labels)
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in app.controls(QLabel))
    shown = QTextDocument()
    shown.setHtml(tooltip("<b>&amp;\nx"))
    assert shown.toPlainText() == "<b>&amp;\nx"
    app.paste("Hello ")
    assert "space at the end" in app.texts()
    app.session.set_prompt("a\ud800")
    app.settle()
    assert "U+D800" in app.texts()


def test_too_long_a_text_is_refused_and_nothing_is_lost(app, launch):
    app.paste("x" * 600_000)
    assert "600,000 characters" in app.problem and app.find("Prompt").text() == CAPITAL
    app.paste(" the" * 9000)
    assert "9,000 tokens" in app.find("What comes next?").content.placeholder
    assert len(app.find("Prompt").text()) == 36_000 and not app.find("Step").isEnabled()
    app.close()
    assert "9,000 tokens" in launch().find("What comes next?").content.placeholder


def test_a_long_text_shows_progress_and_can_be_cancelled(app):
    app.paste(" word" * 8000, settle=False)
    wait_until(lambda: "Reading the text:" in app.texts())
    assert len(app.find("Tokens").tokens) == 8000
    app.press("Ctrl+Z")
    assert "·Paris" in app.bars() and len(app.session.model.engine.held) < 8000


def test_dropping_a_text_file(launch, tmp_path):
    app = launch(model="toy")
    (tmp_path / "p.txt").write_bytes("café\r\nau lait".encode("cp1252"))
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "p.txt")])
    assert not app.find("Prompt").canInsertFromMimeData(dropped)
    app.window.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier
        )
    )
    app.settle()
    assert app.find("Prompt").text() == "café\nau lait"


def test_closing_mid_run_keeps_the_work_and_the_window_state(launch):
    app = launch(size=(1100, 760))
    app.menu("Dark theme")
    app.enter("Temperature", 0)
    app.find("Speed").setValue(99)
    app.click("Play", settle=False)
    wait_until(lambda: len(app.session.history.steps) > 5)
    app.press("Ctrl+Q", settle=False)
    assert not app.window.isVisible()
    again = launch(size=None)
    assert again.session.history.context == app.session.history.context
    assert (again.window.context.theme.name, again.window.width()) == ("dark", 1100)


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_and_logged_and_the_work_stays(launch, data_dir, monkeypatch):
    app = launch(model="toy")
    app.click("Step", times=2)
    with monkeypatch.context() as broken:
        broken.setattr("smolviz.ui.widgets.strip.Strip.paint_figure", lambda *_: {}["boom"])
        app.click("Step")
    assert "Your work is still here" in app.problem
    assert "KeyError: 'boom'" in (data_dir / "smolviz.log").read_text()
    app.click("Step")
    assert len(app.session.history.steps) == 4


def test_every_control_has_a_name_and_a_tooltip_and_every_handler_a_shield(launch):
    app = launch(model="toy", size=(1024, 700))
    kinds = QAbstractButton, QAbstractSlider, QLineEdit, QComboBox
    for name in (tab.title for tab in all_tabs().values()):
        app.tab(name)
        assert app.window.centralWidget().horizontalScrollBar().maximum() == 0
        assert app.window.centralWidget().verticalScrollBar().maximum() == 0
        for control in app.controls():
            if isinstance(control, kinds) and not isinstance(control, QScrollBar):
                assert control.accessibleName() and control.toolTip(), control
    classes = {cls for each in app.window.findChildren(QObject) for cls in type(each).__mro__}
    for cls in [cls for cls in classes if cls.__module__.startswith("smolviz")]:
        for name, member in vars(cls).items():
            assert not name.lower().endswith("event") or hasattr(member, "__wrapped__"), cls
