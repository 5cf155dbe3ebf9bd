import csv
import io
import os
import subprocess
import sys
from collections import defaultdict

import pytest

from tests.expected import CAPITAL, REFERENCE, checkpoint


def table(result):
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out, newline="")))


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--temperature 0 --steps 12", " the capital of the country.\n\nThe capital of France"),
        ("--temperature 1 --seed 2 --steps 12", " the city of Marseilles, a rather quiet city,"),
        ("--seed 2 --steps 4", " the city of Paris"),
    ],
)
def test_known_continuations(cli, options, text):
    assert cli("sample", CAPITAL, *options.split()).out.endswith(f"{CAPITAL}{text}\n")


def test_the_tokens_table(cli, tmp_path):
    assert cli("sample", CAPITAL, "--seed", 2, "--steps", 4, "--csv", tmp_path / "t.csv").out == ""
    data = (tmp_path / "t.csv").read_bytes()
    assert data.startswith(
        b"\xef\xbb\xbfrun,position,source,token_id,token,token_hex,rank,logit,model_probability,"
        b"sampling_probability,surprisal_bits,entropy_bits,roll,temperature,top_k,top_p,min_p,"
        b"repetition_penalty,order,seed,model,off,"
    )
    rows = list(csv.DictReader(data.decode("utf-8-sig").splitlines()))
    assert [int(row["token_id"]) for row in rows] == [
        504,
        3575,
        282,
        4649,
        314,
        260,
        2240,
        282,
        7042,
    ]
    assert (rows[0]["rank"], rows[4]["rank"], rows[4]["roll"]) == ("", "1", "")
    assert (rows[5]["token"], rows[5]["token_hex"], rows[5]["source"]) == (
        "·the",
        "0x20746865",
        "sampled",
    )
    assert float(rows[5]["model_probability"]) == pytest.approx(0.2617, abs=5e-5)
    assert float(rows[8]["sampling_probability"]) == pytest.approx(0.941, abs=5e-4)


def test_the_candidates_table(cli):
    options = "--temperature 1.5 --top 8 --steps 5 --seed 3 --layout candidates --csv -"
    steps = defaultdict(list)
    for row in table(cli("sample", CAPITAL, *options.split())):
        steps[row["position"]].append(row)
    for rows in steps.values():
        assert sum(float(row["sampling_probability"]) for row in rows) == pytest.approx(1)
        assert sum(int(row["picked"]) for row in rows) == 1
        assert rows[-1]["token_id"] == ""
    assert sum(float(row["sampling_probability"]) for row in steps["5"][8:]) == pytest.approx(
        0.8477, abs=5e-5
    )


def test_picks_and_layers(cli):
    picks = table(cli("picks", CAPITAL, "--temperature", 1, "--seed", 42, "--csv", "-"))
    assert [(row["token"], row["observed"]) for row in picks[:3]] == [
        ("·the", "272"),
        ("·Paris", "101"),
        ("·located", "71"),
    ]
    layers = table(cli("layers", CAPITAL, "--top", 600, "--csv", "-"))
    ranks = {row["layer"]: row["rank"] for row in layers if row["token"] == "·Paris"}
    assert (ranks["24"], ranks["29"], ranks["30"]) == ("526", "31", "2")


def test_each_batched_run_is_the_single_run_with_its_seed(cli):
    options = CAPITAL, "--steps", 16, "--top-p", 0.95, "--repetition-penalty", 1.1, "--csv", "-"
    together = table(cli("sample", *options, "--seed", 10, "--runs", 7))
    for run in range(7):
        alone = [
            row | {"run": str(run)} for row in table(cli("sample", *options, "--seed", 10 + run))
        ]
        assert [row for row in together if row["run"] == str(run)] == alone


def test_runs_in_groups_give_the_same_text(cli, monkeypatch):
    words = "sample", "Alice", "--model", "toy", "--runs", 7, "--seed", 1
    whole = cli(*words).out
    monkeypatch.setattr("smolviz.model.engines.graph_engine._BATCH_BYTES", 200_000)
    assert cli(*words).out == whole and "Run 6, seed 7" in whole


def test_tokens_stay_text_in_a_spreadsheet(cli):
    rows = table(cli("sample", '=+-@",\n', "--model", "toy", "--steps", 0, "--csv", "-"))
    assert [row["token"] for row in rows] == ["'=", "'+", "'-", "'@", '"', ",", "↵"]
    assert min(float(row["logit"]) for row in rows[1:]) < 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_prompt_file_as_people_save_it(cli, tmp_path, encoding, newline):
    text, options = "At the café,\n“naïve” Alice", ["--model", "toy", "--seed", 1, "--csv", "-"]
    (tmp_path / "p.txt").write_text(text, encoding, newline=newline)
    assert table(cli("sample", "--prompt-file", tmp_path / "p.txt", *options)) == table(
        cli("sample", text, *options)
    )


def test_generation_stops_at_the_context_limit_and_says_so(cli):
    result = cli("sample", "a", "--model", "toy", "--steps", 9999, "--seed", 1, "--csv", "-")
    assert len(table(result)) == 512 and "context of 512 tokens" in result.err


def test_any_end_token_stops_a_run(cli):
    result = cli(
        "sample",
        "a",
        "--model",
        checkpoint("qwen3"),
        "--runs",
        40,
        "--steps",
        100,
        "--temperature",
        5,
        "--seed",
        1,
        "--csv",
        "-",
    )
    last = {row["run"]: row for row in table(result)}
    ends = {row["token"] for row in last.values() if row["position"] != "100"}
    assert ends == {"<|endoftext|>", "<|im_end|>", "<|end_of_tool|>"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sample", "a", "--temperature", "nan"], "temperature must be a number from 0 to 10"),
        (["sample", "a", "--seed", "-1"], "seed must be a whole number from 0"),
        (["sample", "a", "--runs", "65"], "from 1 to 64"),
        (["picks", "a", "--count", "0"], "from 1 to 1,000,000"),
        (["sample"], "PROMPT"),
        (["sample", "--prompt-file", "missing.txt"], "missing.txt"),
        (["sample", "a", "--csv", "no/such/folder.csv"], "folder that exists"),
        (["sample", "a", "--model", "/no/such folder"], "no folder"),
        (["sample", "a", "--model", "toy", "--chat"], "no chat template"),
        (["sample", "a " * 600, "--model", "toy"], "at most 512"),
        (
            ["layers", "a", "--model", REFERENCE / "exports" / "optimum-gpt2"],
            "only its final scores",
        ),
    ],
)
def test_a_failure_is_one_line_naming_the_cause(cli, words, cause):
    result = cli(*words)
    assert result.status and not result.out
    assert cause in result.err and result.err.count("\n") == 1


def test_subcommands_use_neither_qt_nor_the_network(smollm2, tmp_path):
    script = """
import sys
def forbid(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(forbid)
from smolviz.cli import main
assert not any(main([command, "a"]) for command in ("sample", "picks", "layers"))
assert not {"PySide6", "pyqtgraph", "torch"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display():
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {key: value for key, value in os.environ.items() if key not in screens}
    done = subprocess.run(
        [sys.executable, "-m", "smolviz"], env=environment, capture_output=True, check=False
    )
    assert done.returncode == 1 and done.stderr.startswith(b"smolviz: There is no display")


def test_only_the_gui_thread_loads_qt(toy):
    """PySide6 crashes now and then if one thread makes Qt's classes while another runs events."""
    script = """
import os, sys, threading
def watch(event, arguments):
    is_qt = event == "import" and arguments[0].startswith(("PySide6", "pyqtgraph"))
    if is_qt and threading.current_thread() is not threading.main_thread():
        os._exit(3)
sys.addaudithook(watch)
from PySide6.QtWidgets import QApplication
from tests.driver import Driver
qt = QApplication(["smolviz", "-platform", "offscreen"])
app = Driver(model="toy")
assert app.bars()
app.close()
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=REFERENCE.parents[1], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
