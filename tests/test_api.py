"""The Python API."""

import csv
import doctest
import inspect
import io
import os
import pickle
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import smolviz
from smolviz.cli import COMMANDS
from smolviz.sampling.settings import Settings
from tests.expected import REFERENCE

ROOT = Path(__file__).parents[1]
SESSION = ROOT / "tests" / "fixtures" / "version-2.smolviz"


@pytest.fixture(scope="module")
def model():
    return smolviz.load("toy")


def run_script(script, **options):
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr.decode()


def test_the_examples_in_the_docs(smollm2):
    result = doctest.testfile(str(ROOT / "docs" / "python.md"), False, encoding="utf-8")
    assert result.attempted > 10 and not result.failed
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    run_script(example)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("sample", {"steps": 4, "seed": 2, "runs": 2, "top_p": 0.9, "repetition_penalty": 1.2}),
        ("sample", {"steps": 3, "seed": 2, "layout": "candidates", "top": 3, "order": "llama.cpp"}),
        ("picks", {"count": 50, "seed": 1, "top_k": 4}),
        ("layers", {"top": 2}),
    ],
)
def test_a_table_has_what_the_subcommand_writes(model, cli, tmp_path, command, options):
    table = getattr(model, command)("Alice", **options, csv=tmp_path / "t.csv")
    flags = [
        word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)
    ]
    written = cli(command, "Alice", "--model", "toy", *flags, "--csv", "-").out
    assert (tmp_path / "t.csv").read_bytes().decode("utf-8-sig") == written
    spelled = [
        {key: "" if cell is None else str(cell) for key, cell in row.items()} for row in table
    ]
    assert spelled == list(csv.DictReader(io.StringIO(written)))
    assert {type(cell) for row in table for cell in row.values()} <= {int, float, str, type(None)}
    assert {type(row["token_id"]) for row in table} <= {int, type(None)}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_a_subcommand_is_a_keyword(model, cli, command):
    call = getattr(smolviz if command in ("export", "train") else model, command)
    keywords = set(inspect.signature(call).parameters)
    if "settings" in keywords:
        keywords |= set(Settings.__struct_fields__)
    flags = set(re.findall(r"--([a-z-]+)", cli(command, "--help").out)) - {
        "help",
        "model",
        "tokenizer",
        "download-base",
    }
    assert {flag.replace("-", "_") for flag in flags} == keywords - {"settings", "prompt", "file"}


def test_export_needs_no_model():
    assert "5 €" in smolviz.export(SESSION).texts
    assert {row["experiment"] for row in smolviz.export(SESSION, runs=True)} == {1}


def test_numpy_numbers_and_prompt_files_are_taken(model, tmp_path):
    (tmp_path / "p.txt").write_text("Alice", "utf-16")
    plain = model.sample("Alice", steps=3, seed=2, temperature=0.5)
    options = {"steps": np.int64(3), "seed": np.int32(2), "temperature": np.float32(0.5)}
    assert list(model.sample(prompt_file=tmp_path / "p.txt", **options)) == list(plain)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": -1}, "steps must be a whole number from 0"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"temperature": float("nan")}, "temperature must be a number from 0 to 10"),
        ({"topk": 5}, "no option topk.*steps.*top_k"),
        ({"order": "tgi"}, "transformers or llama.cpp or vllm"),
        ({"layout": "wide"}, "tokens or candidates"),
        ({"chat": True}, "no chat template"),
        ({"prompt": ["a", "b"]}, "a string"),
        ({"prompt_file": "also.txt"}, "one prompt"),
        ({"csv": "no/such/folder.csv"}, "folder that exists"),
    ],
)
def test_bad_input_is_refused_by_name(model, options, cause):
    with pytest.raises(smolviz.SmolvizError, match=cause):
        model.sample(**{"prompt": "a"} | options)


def test_a_table_shows_itself_as_text(model):
    table, cells = model.sample("=<b> " + "a " * 60, steps=1, seed=7), []
    parser = HTMLParser()
    parser.handle_data = cells.append
    parser.feed(table._repr_html_())
    assert {"token_id", "=", "<", "b", ">", "…"} <= set(cells) and "seed 7" in cells[-2]
    assert [row["token"] for row in table[:2]] == ["=", "<"]
    assert len(repr(table).splitlines()) == 44 and f"{len(table)} rows" in repr(table)


def test_rows_can_be_labelled_compared_and_pickled(model):
    table, again = (model.sample("Alice", steps=2, seed=1) for _ in range(2))
    assert table == again
    for row in table:
        row["sweep"] = "A"
    copy = pickle.loads(pickle.dumps(table))
    assert (copy[-1]["sweep"], copy.texts, repr(copy)) == ("A", table.texts, repr(table))
    assert "others" in repr(model.picks("Alice"))


def test_notes_are_logged(model, caplog):
    model.sample("Alice ", steps=600, seed=1)
    assert "space at the end" in caplog.text and "context of 512 tokens" in caplog.text


def test_using_it_leaves_the_callers_process_as_it_was(hub):
    hub.serve("some/model", REFERENCE / "checkpoints" / "gpt2")
    script = """
import gc, os, sys
before, settings = dict(os.environ), (gc.get_threshold(), sys.getswitchinterval())
import smolviz
from huggingface_hub import constants
hub = dict(vars(constants))
assert len(smolviz.load("some/model").sample("a", steps=2, seed=1)) == 3
changed = {key for key, value in os.environ.items() if before.get(key) != value}
assert changed == {"HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"}, changed
assert vars(constants) == hub and not constants.HF_HUB_DISABLE_XET
assert settings == (gc.get_threshold(), sys.getswitchinterval())
assert not {"PySide6", "shiboken6", "pyqtgraph"} & set(sys.modules)
"""
    ours = ("TELEMETRY", "OPENBLAS", "XET", "VERBOSITY")
    clean = {key: value for key, value in os.environ.items() if not any(map(key.count, ours))}
    run_script(script, env=clean | {"HF_HUB_CACHE": os.environ["SMOLVIZ_CACHE_DIR"] + "/shared"})


def test_a_new_filter_needs_only_its_entry(tmp_path):
    script = f"""
from smolviz.sampling.filters.table import FILTERS, Filter
FILTERS.append(Filter(
    key="skip_top", name="skip-top", help="Cut the best.", default=0, limits=(0, 9), stops=[1, 2],
    apply=lambda tokens, count: ~tokens.best(count),
    spelled={{"llama.cpp": "skip"}}, sampler="skip",
))
from pathlib import Path
from PySide6.QtWidgets import QApplication
import smolviz
from smolviz.cli import main
from tests.driver import Driver
qt = QApplication(["smolviz", "-platform", "offscreen"])
app, file = Driver(model="toy", prompt="Alice"), {str(tmp_path / "t.smolviz")!r}
first, second = list(app.bars())[:2]
app.menu("Skip-top")
app.find("Skip-top").setValue(1)
app.settle()
assert next(iter(app.bars())) == second and "skip-top keeps" in app.texts()
app.menu("As llama.cpp flags")
assert "--skip 1" in qt.clipboard().text()
app.click("Step")
app.bench.documents.save(Path(file), replace=True)
app.settle()
app.close()
table = smolviz.export(file)
assert table[-1]["skip_top"] == 1
assert smolviz.load("toy").picks("Alice", skip_top=1)[0]["token"] == second
assert main(["sample", "Alice", "--model", "toy", "--skip-top", "2"]) == 0
"""
    run_script(script)
