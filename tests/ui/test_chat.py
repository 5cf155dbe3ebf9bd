"""Conversations, added samplers, the chain and experiments, through the window."""

import json
import statistics

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import smolviz
from smolviz.sampling.programs.presets import preset
from tests.expected import checkpoint, expected

CHAT = str(checkpoint("qwen3"))
INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def chat(launch):
    app = launch(model=CHAT, prompt="Name a colour.")
    app.enter("Seed", 1)
    return app


def force(app, text):
    app.press("Ctrl+T")
    QTest.keyClicks(app.find("Text to force"), text)
    app.answer("Force it")


def send(app, text):
    app.enter("Next message", text)
    QTest.keyClick(app.find("Next message"), Qt.Key.Key_Return)
    app.bench.player.pause()
    app.settle()


def table(app):
    model = app.find("Groups of runs").model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def choose(app, name, text):
    box = app.find(name)
    box.activated.emit(box.findText(text))
    app.settle()


def test_a_conversation_is_typed_edited_and_kept(chat, launch, tmp_path):
    app = chat
    assert app.find("Chat").isChecked() and "end token" in app.texts()
    app.enter("System message", "Be brief.")
    app.enter("The model's reply", "It is ")
    assert list(app.session.history.context) == expected("conversations")["qwen3"][-1]["ids"]
    force(app, "red")
    assert app.generated == "red" and all(step.pick.forced for step in app.session.history.steps)
    send(app, "Another?")
    app.click("Reset")
    app.menu("Copy as a list")
    listed = json.loads(QApplication.clipboard().text())
    assert [each["content"] for each in listed] == [
        "Be brief.",
        "Name a colour.",
        "It is red",
        "Another?",
    ]
    asked = app.session.history.prompt
    assert [row["token_id"] for row in smolviz.load(CHAT).sample(messages=listed, steps=0)] == list(
        asked.tokens
    )
    app.enter("Message 2", "Name a fruit.")
    assert asked in app.session.history.tree.prompts and len(app.session.history.tree.prompts) == 3
    app.enter("Next message", "Unsent")
    edited = app.session.history.prompt
    app.close()
    app = launch()
    assert app.session.history.prompt.conversation == edited.conversation and not app.problem
    assert (app.find("Message 2").text(), app.find("Next message").text()) == (
        "Name a fruit.",
        "Unsent",
    )
    app.click("Ask again")
    assert app.session.history.prompt.text == "Name a fruit."


def test_a_reply_that_is_tokenised_again_is_reported(chat):
    app = chat
    for letter in "the":
        force(app, letter)
    send(app, "More")
    assert "tokenised the reply again" in app.problem


def test_a_list_of_messages_opens_and_its_replies_are_scored_apart(chat, tmp_path):
    app, case = chat, expected("conversations")["qwen3"][1]
    (file := tmp_path / "chat.json").write_text(case["messages"])
    app.open(file)
    assert list(app.session.history.context) == case["ids"]
    app.tab("Surprise")
    span = app.bench.scoring.replies[0]
    mean = statistics.fmean(app.session.score_at(at).surprisal_bits for at in span)
    assert f"Replies' loss {mean:.2f} bits" in app.texts()
    app.use_model("toy")
    app.open(file)
    assert "has no chat template" in app.problem


def test_samplers_are_added_followed_down_the_chain_and_kept(app, launch):
    assert not [each for each in app.controls() if each.accessibleName() in ("DRY", "Chain")]
    app.paste("The capital of France is the capital of France is")
    chart = app.find("What comes next?")
    app.choose_from_menu(
        chart, chart.row_rect(list(app.bars()).index("·Paris")).center().toPoint(), "Ban"
    )
    assert app.find("Logit bias").text() == "7042=-inf" and "·Paris banned" in app.texts()
    app.menu("DRY")
    app.enter("DRY value", 0.8)
    app.enter("Top-k value", 3)
    app.click("Chain")
    assert "cut by ban" in app.point_at("·Paris after ban")
    old, new = map(
        float, app.point_at("·the after DRY").rstrip(".").split("went from ")[1].split(" to ")
    )
    assert old - new == pytest.approx(0.8 * 1.75**2, abs=0.02)  # Four tokens are repeated.
    app.click("Step")
    settings = app.session.settings
    app.close()
    app = launch()
    assert app.session.history.steps[0].pick.settings == app.session.settings == settings
    app.menu("DRY")
    assert not app.session.settings.dry_multiplier
    app.use_model("toy")
    assert not app.session.settings.logit_bias and "7042=-inf" in app.problem


def test_play_ends_at_a_stop_string(launch):
    app = launch(model="toy", prompt="Alice said")
    app.menu("Stop strings")
    app.enter("Stop strings", "e ")
    app.play(300)
    assert "the stop string “e ”" in app.texts() and "e " in app.generated[-10:]


def test_settings_go_to_and_come_from_other_programs(launch):
    app = launch(model="toy")
    app.enter("Seed", 0)
    app.menu("Defaults of Ollama")
    assert (
        app.session.settings == preset("Ollama") and app.find("Penalty window value").text() == "64"
    )
    app.menu("As an OpenAI")
    assert "cannot express: top-k" in app.problem
    app.menu("As an Ollama Modelfile")
    assert "PARAMETER top_p 0.9\n" in QApplication.clipboard().text() and not app.problem
    app.menu("Boost the end token")
    QApplication.clipboard().setText("--temp 0.5 --xtc-probability 0.3 --mirostat 2")
    app.menu("Paste settings")
    assert app.find("XTC value").text() == "0.30" and "Not used: mirostat" in app.problem
    assert app.find("Logit bias").text() == "0=2"
    app.menu("The model's recommended")
    assert "recommends no sampling" in app.problem


def test_a_sweep_and_a_pair_share_their_seeds_and_a_run_brings_its_settings(launch):
    app = launch(model="toy", prompt="Alice said")
    app.enter("Seed", 4)
    app.tab("Runs")
    choose(app, "Vary", "Vary top-k")
    app.enter("Values", "0, 2")
    runs = app.bench.runs.shown.runs
    assert [(run.settings.top_k, run.settings.seed) for run in runs] == [
        (k, seed) for k in (0, 2) for seed in (4, 5, 6)
    ]
    assert [row[:3] for row in table(app)] == [
        ["top-k off", "0 of 3", "48 ± 0"],
        ["top-k 2", "0 of 3", "48 ± 0"],
    ]
    choose(app, "Vary", "A beside B")
    app.click("Run")
    assert "Keep as A" in app.problem
    app.click("Keep as A")
    app.session.change_settings(temperature=0.5, stop=("e",))
    app.click("Run")
    summary = table(app)
    assert [(row[0][0], row[1]) for row in summary] == [("A", "0 of 3"), ("B", "3 of 3")]
    app.close()
    app = launch()
    assert table(app) == summary
    app.click_item("Runs", 2)
    assert (
        app.session.settings.temperature,
        app.session.settings.seed,
        app.session.settings.stop,
    ) == (0.8, 5, ())


@pytest.mark.all_models
def test_a_penalty_that_hits_the_end_token_shows_in_the_runs(launch):
    app = launch(model=INSTRUCT, prompt="What is the capital of France?")
    app.enter("Seed", 1)
    app.tab("Runs")
    app.enter("Runs each", 8)
    choose(app, "Vary", "Vary repetition penalty")
    app.enter("Values", "1, 1.5")
    plain, penalised = table(app)
    app.click_item("Runs", 0)
    app.tab("Runs")
    app.click("Run")
    assert table(app) == [plain, penalised]  # It does not go on past the opened run's end.
    assert int(plain[1][0]) > int(penalised[1][0]) + 2
    assert float(plain[-1].split()[0]) < float(penalised[-1].split()[0])
