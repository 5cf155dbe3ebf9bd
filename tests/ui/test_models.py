"""Getting, switching and comparing models."""

import gc
import threading
import weakref

import psutil
import pytest

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.paths import RESOURCES
from tests.driver import wait_until
from tests.expected import CAPITAL, REFERENCE, checkpoint, expected

TOY = RESOURCES / "toy"


def test_the_first_launch_downloads_with_cancel_retry_and_the_toy(launch, hub):
    hub.serve(DEFAULT_MODEL, TOY / "early")
    hub.fault = "held"
    app = launch(settle=False)
    app.wait_for_text("only this once")
    app.click("Cancel")
    assert "was cancelled" in app.texts()
    app.click("Retry", settle=False)
    app.wait_for_text("Try the toy meanwhile")
    app.click("Try the toy meanwhile", settle=False)
    wait_until(lambda: app.session.distribution)
    assert app.session.model.title == "Toy (trained)"
    hub.release.set()
    app.settle()
    assert app.session.model.name == DEFAULT_MODEL and app.session.distribution


def test_quitting_mid_download_leaves_no_half_model(launch, hub, empty_cache):
    hub.serve(DEFAULT_MODEL, TOY / "early")
    hub.fault = "held"
    app = launch(settle=False)
    wait_until(lambda: "model.safetensors" in hub.fetched)
    app.close()
    hub.release.set()
    wait_until(lambda: not list(empty_cache.glob("models/*")))
    assert app.session.model is None


def test_with_no_network_the_toy_plays(launch, hub):
    hub.__exit__()
    app = launch()
    assert "Check the network" in app.texts()
    app.click("Use the toy")
    app.enter("Seed", 1)
    app.play(30)
    assert len(app.session.history.steps) == 30 and "Toy (trained)" in app.texts()


def test_switching_keeps_the_prompt_and_a_failure_keeps_the_model(app, tmp_path):
    app.click("Step", times=2)
    app.use_model(tmp_path)
    assert "holds no model.safetensors" in app.texts()
    app.click("Step")
    generated = app.generated
    app.use_model("toy")
    assert (app.find("Prompt").text(), app.generated) == (CAPITAL, "")
    assert app.find("Tokens").tokens == tuple(
        expected("next_token")["toy/trained"]["prompts"]["capital"]["ids"]
    )
    app.press("Ctrl+Z")
    assert (app.generated, app.session.model.name) == (generated, DEFAULT_MODEL)


def test_the_picker_lists_what_is_on_disk_and_frees_it(launch, hub):
    hub.serve("some/model", TOY / "early")
    app = launch(model="some/model")
    app.use_model("toy")
    app.menu("Choose a model")
    listed = app.find("Models")
    rows = [listed.topLevelItem(index) for index in range(listed.topLevelItemCount())]
    assert [rows[0].text(column) for column in (0, 2, 3, 4)] == [
        "SmolLM2-135M (base)",
        "271 MB",
        "Apache 2.0",
        "No",
    ]
    assert rows[-1].text(4).startswith("Yes, takes")
    listed.setCurrentItem(rows[-1])
    app.click("Free space")
    assert listed.topLevelItemCount() == len(rows) - 1


def test_twenty_switches_leave_memory_flat(app):
    sizes = []
    for name in ["toy", DEFAULT_MODEL] * 10:
        app.use_model(name)
        app.click("Step")
        wait_until(lambda: "loader" not in [thread.name for thread in threading.enumerate()])
        sizes.append(psutil.Process().memory_info().rss)
    assert max(sizes[-4:]) - max(sizes[:6]) < 100e6
    assert sizes[-1] - sizes[-2] > 300e6  # The toy's turn gave the large model's memory back.


def test_the_chat_switch_shows_every_template_token(launch):
    case = expected("chat")["llama-sentencepiece"][0]
    app = launch(model=str(checkpoint("llama-sentencepiece")), prompt=case["message"])
    assert list(app.find("Tokens").tokens) == case["ids"]
    assert app.find("Tokens").labels.count("<s>") == 1
    app.click("Chat")
    assert len(app.find("Tokens").tokens) < len(case["ids"])


def test_an_export_runs_and_says_what_it_cannot_show(launch):
    app = launch(model=str(checkpoint("llama3")), prompt="the cat")
    original = {label: bar.share for label, bar in app.bars().items()}
    app.use_model(REFERENCE / "exports" / "optimum-llama3")
    assert {label: bar.share for label, bar in app.bars().items()} == pytest.approx(
        original, abs=1e-4
    )
    app.tab("Runs")
    app.click("Run")
    assert all(run.picks for run in app.bench.runs.shown.runs)
    app.tab("Inside")
    assert "only its final scores" in app.texts()


def test_comparing_two_models(app, cli):
    app.enter("Temperature", 1)
    app.enter("Seed", 2)
    app.tab("Compare")
    case = expected("next_token")["toy/trained"]["prompts"]["capital"]
    assert list(app.find("Tokens of the second model").tokens) == case["ids"]
    shares = [bar.share for bar in app.find("Next token of the second model").bars[:10]]
    assert shares == pytest.approx(case["top_probabilities"][:10], abs=1e-4)
    assert (
        app.find("Continuation by the first model")
        .toPlainText()
        .startswith("… capital of France is the city of Marseilles")
    )
    alone = cli(
        "sample", CAPITAL, "--model", "toy", "--temperature", 1, "--seed", 2, "--steps", 32
    ).out
    assert app.find("Continuation by the second model").toPlainText()[1:] in alone.replace(
        "\n", "↵"
    )


def test_a_replaced_model_and_its_tree_are_let_go(launch):
    app = launch(model="toy")
    app.click("Step", times=2)
    app.tab("Inside")
    app.click("Attention")
    engine, tree = weakref.ref(app.session.model.engine), weakref.ref(app.session.history.tree)
    app.use_model("toy-early")
    assert engine() is None
    app.press("Ctrl+N")
    gc.collect()
    assert tree() is None
