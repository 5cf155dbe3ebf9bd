"""The Why tab, and parts that are switched off, through the window."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

import smolviz
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.session.examples import WHY_EXAMPLES
from tests.driver import read_csv, wait_until
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected
from tests.headless import start_runs
from tests.layout import faults

STORY = (
    "Mia hid the key in a pot. " + "Then nothing happened for a while. " * 4 + "The key was in a"
)


@pytest.fixture
def why(app):
    app.enter("Seed", 2)
    app.tab("Why")
    return app


def starting(app, words):
    return next(
        name for each in app.controls() if (name := each.accessibleName()).startswith(words)
    )


def sweep(app, words, settle=True):
    app.click(starting(app, words), settle=settle)


def choose(app, button, typed):
    menu = app.find(button).menu()
    menu.popup(app.window.pos())
    field = menu.findChild(QLineEdit)
    field.setText(typed)
    QTest.keyClick(field, Qt.Key.Key_Return)
    app.activate()
    app.settle()


def test_three_methods_find_the_same_head(why):
    app = why
    assert "without ·France 0.05%" in app.find("Which words matter?").text
    assert "= 14.90" in app.texts() and "Layer 24, head 5" in app.texts()
    assert "reads ·France (85%), and adds 1.83" in app.texts()
    assert "The effect moves from ·France to ·is at layer 24" in app.texts()
    assert app.point_at("Swap 24 at 4").endswith("becomes 10.9%.")
    sweep(app, "Try switching off each in turn (about")
    assert "missed most is layer 24, head 5: 9.4% falls to 2.2%" in app.texts()
    assert app.point_at("L1.7").endswith("9.4% becomes 30.7%.")
    app.click_spot("L24.ff")
    assert "reads only ·is, and adds 0.35" in app.texts()
    app.click_spot("L24.5")
    app.click("Switch it off")
    assert "falls to 2.2%. (With every other part on.)" in app.texts()
    app.click("See it in Inside")
    assert "Layer 24, head 5" in app.texts() and not app.session.pinned


def test_a_rival(why):
    app, case = why, expected("why")[DEFAULT_MODEL]
    choose(app, "any other ▾", "Rome")
    assert f"= {case['split_against']['total']:.2f}" in app.texts()
    paris, rome = np.array(case["words"])[:, 3]
    assert app.point_at("Without 3 to 4").endswith(f"becomes {paris / (paris + rome):.1%}.")
    choose(app, "·Paris ▾", "Marseille")
    assert "3 tokens" in app.texts() and "Why takes ·Mar" in app.texts()
    app.click("Step")
    assert "any other ▾" in app.texts()
    app.click("Back")
    assert "share of ·Mar against ·Rome" in app.texts()


def test_a_part_is_switched_off_on_a_branch_of_its_own(why, tmp_path):
    app = why
    app.click("Switch it off")
    assert "·Paris 2.2% 9.4%" in app.find("Switch a part off").text
    for tab in ("Inside", "Surprise", "Runs", "Next token"):
        app.tab(tab)
        assert "layer 24, head 5 switched off. Restore" in starting(app, "The model is changed")
    paris = app.bars()["·Paris"]
    assert paris.reference == pytest.approx(0.02223, abs=1e-4) and paris.notes[1] == "was 12.5%"
    app.find("What comes next?").figure.save(tmp_path / "f.svg")
    app.click("Step", times=6)
    assert "head 5 switched off" in "".join(
        ElementTree.parse(tmp_path / "f.svg").getroot().itertext()
    )
    model = smolviz.load()
    changed = model.sample(CAPITAL, steps=6, seed=2, off="24.5")
    assert CAPITAL + app.generated == changed.texts[0]
    assert [row["off"] for row in app.export(tmp_path / "t.csv")] == [""] * 5 + ["L24.5"] * 6
    app.click(starting(app, "The model is changed"))
    assert not app.generated and app.bars()["·Paris"].reference == pytest.approx(0.0938, abs=1e-4)
    app.click("Step", times=6)
    assert CAPITAL + app.generated == model.sample(CAPITAL, steps=6, seed=2).texts[0]
    assert len(app.session.history.tree.ends()) == 2
    app.click("Branches")
    assert "L24.5 off, 6 tokens" in app.find("Tree of branches").index_of(1).data()
    app.click_item("Tree of branches", 1)
    app.bench.why.ask(app.session.history.context[5], 5)
    app.settle()
    app.click("Use that model")
    assert f"own chance is {changed[5]['model_probability']:.1%}" in app.texts()
    words = app.find("Which words matter?")
    app.choose_from_menu(words, words.rect().center(), "Export as CSV")
    app.answer_file_dialog(tmp_path / "w.csv")
    assert [row["off"] for row in read_csv(tmp_path / "w.csv")] == ["L24.5"] * 5


def test_surprise_and_runs_use_the_changed_model(app):
    app.enter("Seed", 2)
    app.session.change_settings(off="1.2 2.ff")
    app.tab("Surprise")
    bits = [app.session.score_at(at).surprisal_bits for at in range(1, 5)]
    assert bits == pytest.approx(
        expected("why")[DEFAULT_MODEL]["1.2 and 2.ff off"]["surprisal_bits"], rel=1e-3
    )
    assert f"Loss {np.mean(bits):.2f} bits" in app.texts()
    assert [each.surprisal_bits for each in app.session.history.prompt.scores] != bits
    start_runs(app.bench, [0.8], 2, 5)
    app.settle()
    ours = [each.text() for each in app.bench.runs.shown.transcripts()]
    assert ours == smolviz.load().sample(CAPITAL, steps=5, runs=2, seed=2, off="1.2 2.ff").texts


def test_inside_switches_a_part_off_too(app):
    app.tab("Inside")
    app.click("Head off")
    assert app.session.settings.off == "L24.5" and "Switched off: it adds nothing" in app.texts()
    assert app.point_at("Chance of ·the before").endswith("45.1%.")
    app.click("Feed-forward off")
    app.click("Head off")
    assert app.session.settings.off == "L24.ff"


def test_what_was_off_and_waited_for_comes_back(launch, tmp_path):
    app = launch(model="toy", prompt="Alice was beginning")
    app.tab("Why")
    app.click("Switch it off")
    sweep(app, "Try switching off")
    shown, off = app.find("Which parts push for it?").text, app.session.settings.off
    app.save_as(tmp_path / "w.smolviz")
    app.close()
    app = launch(tmp_path / "w.smolviz")
    assert app.session.settings.off == off and app.find("Which parts push for it?").text == shown
    assert "missed most" in shown
    app.paste("Something else")
    app.press("Ctrl+S")
    assert b"sweeps" not in (tmp_path / "w.smolviz").read_bytes()
    app.use_model("toy-early")
    assert not app.session.settings.off


def test_parts_that_a_model_lacks_are_refused(launch, tmp_path):
    (tmp_path / "l.toml").write_text(
        'format = "smolviz-lesson"\nversion = 1\ntitle = "t"\n[[page]]\ntitle = "p"\n'
        'model = "toy"\nprompt = "Alice"\nsettings = { off = "24.5" }\n'
    )
    app = launch(tmp_path / "l.toml")
    assert "There is no layer 24, head 5" in app.problem and app.session.distribution


def test_bars_chips_and_history_offer_why(app):
    app.enter("Seed", 2)
    chart = app.find("What comes next?")
    app.choose_from_menu(chart, chart.row_rect(2).center().toPoint(), "Why ·located?")
    assert "The chance of ·located with" in app.texts()
    app.tab("Next token")
    app.click("Step", times=4)
    chips = app.find("Tokens")
    app.choose_from_menu(chips, chips.rect_of(3).center().toPoint(), "Why ·France?")
    assert "after “The capital of”" in app.texts() and "The chance of ·France with" in app.texts()
    app.tab("Next token")
    rows = app.find("History")
    app.choose_from_menu(rows, rows.visualRect(rows.index_of(3)).center(), "Why ·Paris?")
    assert "is the city of”" in app.texts() and "The chance of ·Paris with" in app.texts()


def test_a_long_text_goes_by_sentence_and_opens(why):
    app = why
    app.paste(STORY)
    assert "one sentence left out" in app.texts()
    app.click_spot(app.find("Which words matter?").spots[0].name)
    assert "one token left out" in app.texts() and "without ·pot" in app.texts()
    app.click("Whole text")
    assert "one sentence left out" in app.texts() and not faults(app.window)


def test_a_sweep_can_be_cancelled_and_holds_up_no_step(why):
    app = why
    app.paste(STORY)
    sweep(app, "Try switching off", settle=False)
    running = app.bench.why.sweeps.running["removal"]
    wait_until(lambda: running.done)
    app.click("Step", times=5, settle=False)
    wait_until(lambda: len(app.session.history.steps) == 5)
    assert not running.sweep.finished
    sweep(app, "Cancel")
    app.click("Reset")
    assert "missed most so far" in app.texts() and starting(app, "Try switching off")


def test_unequal_texts_show_both_sets_of_chips(why):
    why.enter("Second text", "The capital of New Zealand is")
    said = why.find("Where is it decided?").text
    assert "have 5 and 6" in said and "·France ·is" in said and "·New ·Zealand ·is" in said


@pytest.mark.parametrize("name", WHY_EXAMPLES)
def test_each_example_comes_out_clearly(why, name):
    example = WHY_EXAMPLES[name]
    why.bench.why.try_example(example)
    why.settle()
    why.bench.why.start("swap")
    why.settle()
    assert float(re.search(r"own chance is ([\d.]+)", why.texts())[1]) > 9
    assert f"·{example.why} " in why.texts() and "The effect moves from" in why.texts()
    assert not faults(why.window)


def test_an_export_has_the_words_and_says_why_not_the_rest(launch):
    app = launch(model=str(REFERENCE / "exports" / "optimum-llama3"), prompt="Alice said")
    app.tab("Why")
    assert "without" in app.find("Which words matter?").text
    for name in ("Which parts push for it?", "Where is it decided?"):
        assert "only its final scores" in app.find(name).text
    assert not app.find("Switch it off").isEnabled() and not app.problem


@pytest.mark.parametrize("prompt", ["", "<b>A"])
def test_gpt2_with_next_to_no_text(launch, prompt):
    app = launch(model=str(checkpoint("gpt2")), prompt=prompt)
    app.tab("Why")
    sweep(app, "Try switching off")
    app.click("Its score, split")
    assert "biases" in app.texts() and "nan" not in app.texts() and not app.problem
