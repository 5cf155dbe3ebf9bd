"""Two models over a whole text, whole answers, and opening one's own model in the window."""

import json
import math
import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from tests.driver import read_csv
from tests.expected import REFERENCE, checkpoint, expected

KNOWN = expected("score")


def export(app, path):
    app.click("Export CSV…")
    app.answer_file_dialog(path)
    return read_csv(path)


def test_the_whole_text_is_compared_and_a_chip_shows_both_distributions(launch, tmp_path):
    app = launch(model="toy", prompt=KNOWN["text"][:50])
    app.tab("Compare")
    app.bench.compare.choose("toy-early")
    app.click("Whole text")
    count = len(app.session.history.context) - 2  # The cut may change the last token.
    rows = export(app, tmp_path / "both.csv")[1 : count + 1]
    for column, key in (("other_surprisal_bits", "other_bits"), ("kl_bits", "kl_bits")):
        assert [float(row[column]) for row in rows] == pytest.approx(KNOWN[key][:count], abs=1e-4)
    assert "Mean KL divergence" in app.texts() and "Toy (trained): loss" in app.texts()
    app.click_item("Both models on the text", 5)
    real = app.bench.whole_text.both.result.candidates[0]
    known = [2 ** -KNOWN[key][4] for key in ("bits", "other_bits")]
    assert [real.first, real.second] == pytest.approx(known, rel=1e-3)
    app.click("Step")
    assert len(export(app, tmp_path / "more.csv")) == count + 3


def test_paris_leaves_the_top_four_at_four_bits_with_no_download(app, monkeypatch):
    monkeypatch.setattr("socket.create_connection", None)
    app.tab("Compare")
    app.menu("This model against itself, quantised to 4 bits")
    assert "·Paris" in list(app.bars("Next token of the first model"))[:4]
    assert "·Paris" not in list(app.bars("Next token of the second model"))[:4]
    app.bench.compare.choose("toy")
    app.click("Whole text")
    assert "bits per byte" in app.texts() and "tokenizers differ" in app.texts()


def test_answers_are_whole_and_are_kept(app, launch, tmp_path):
    app.enter("Find a token", "Marseille", confirm=False)
    assert "The whole word: 0.0506%" in app.texts()
    app.tab("Compare")
    app.click("Answers")
    app.click("Show an example")
    rows = export(app, tmp_path / "answers.csv")
    assert len(rows) == 9
    for row, (answer, parts) in zip(rows, KNOWN["answers"].items(), strict=False):
        assert row["answer"] == answer
        assert float(row["probability"]) == pytest.approx(math.prod(parts), rel=1e-4)
    app.save_as(tmp_path / "kept.smolviz")
    app.close()
    again = launch(tmp_path / "kept.smolviz")
    assert export(again, tmp_path / "again.csv") == rows


def test_a_gguf_file_is_dropped_and_a_folder_of_them_offers_a_choice(launch):
    app, data = launch(model="toy"), QMimeData()
    data.setUrls([QUrl.fromLocalFile(REFERENCE / "gguf" / "qwen3.gguf")])
    buttons = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, *buttons))
    app.settle()
    assert "F32" in app.session.model.title and "fp32" in app.texts()
    app.use_model(REFERENCE / "gguf")
    assert "gguf holds 7 models" in app.texts()
    (menu := app.find("Choose one ▾").menu()).aboutToShow.emit()
    next(each for each in menu.actions() if "gpt2" in each.text()).trigger()
    app.settle()
    assert app.session.model.name.endswith("gpt2.gguf")


def test_an_adapters_base_comes_only_when_asked_for(launch, hub, tmp_path):
    hub.serve("some/base", checkpoint("llama3"))
    shutil.copytree(REFERENCE / "adapters" / "plain", folder := tmp_path / "tuned")
    config = folder / "adapter_config.json"
    named = {"base_model_name_or_path": "some/base"}
    config.write_text(json.dumps(json.loads(config.read_bytes()) | named))
    app = launch(model="toy")
    app.use_model(folder)
    assert "some/base" in app.texts() and not hub.fetched
    app.click("Get it")
    assert "tuned" in app.session.model.title and app.session.distribution
