"""Where the subcommands write, what stops them, and smolviz export."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from smolviz.files import atomic_write
from tests.expected import CAPITAL, FIXTURES
from tests.headless import Headless, start_runs
from tests.test_cli import table

SAMPLE = "sample", "Alice", "--model", "toy", "--seed", "1", "--steps", "3"
COMMAND = sys.executable, "-m", "smolviz", *SAMPLE
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")
windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")


def refused(result, cause):
    return result.status == 1 and cause in result.err and result.err.count("\n") == 1


def test_a_read_only_file_is_refused_before_the_work(cli, tmp_path):
    (path := tmp_path / "kept.csv").write_text("precious")
    path.chmod(0o444)
    assert refused(cli(*SAMPLE, "--csv", path), "it is read-only")
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@windows
def test_a_file_that_is_open_in_another_program_is_refused(cli, tmp_path):
    (path := tmp_path / "open.csv").write_text("precious")
    with path.open():
        assert refused(cli(*SAMPLE, "--csv", path), "another program has it open")
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@windows
def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path):
    (path := tmp_path / "scanned").write_text("old")
    with atomic_write(path) as file:
        file.write(b"new")
        threading.Timer(0.2, path.open().close).start()
    assert path.read_text() == "new"


def test_piped_text_is_utf8():
    words = "sample", "Alice\n", "--model", "toy", "--temperature", "0", "--steps", "1"
    done = subprocess.run([*COMMAND[:3], *words], capture_output=True, check=True)
    assert "↵" in done.stdout.decode()


def test_a_reader_that_leaves_early_is_no_error():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "--csv", "-"], **pipes) as process:
        process.stdout.close()
        assert b"smolviz:" not in process.stderr.read() and process.wait() == 1


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_another_users_file_is_refused(cli, tmp_path):
    (path := tmp_path / "theirs.csv").write_text("precious")
    os.chown(path, 12345, 12345)
    assert refused(cli(*SAMPLE, "--csv", path), "belongs to another user")
    assert path.read_text() == "precious"


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/dev/stderr"])
def test_a_log_is_added_to(cli, tmp_path, name):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("ab") as file:
        stream = {"stderr" if name == "/dev/stderr" else "stdout": file}
        subprocess.run([*COMMAND, "--csv", name], check=True, **stream)
    data = log.read_bytes()
    assert data.startswith(b"earlier\n") and data.endswith(cli(*SAMPLE, "--csv", "-").out.encode())


@posix
def test_a_pipe_and_the_null_device(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    assert cli(*SAMPLE, "--csv", pipe).status == cli(*SAMPLE, "--csv", os.devnull).status == 0
    reader.join(10)
    assert received == [cli(*SAMPLE, "--csv", "-").out.encode()]


@posix
def test_a_link_loop_and_a_closed_output_get_one_line(cli, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert refused(cli(*SAMPLE, "--csv", tmp_path / "loop"), "symbolic links")
    closed = ["sh", "-c", '"$@" >&-', "sh", *COMMAND]
    done = subprocess.run(closed, capture_output=True, check=False)
    assert done.stderr.startswith(b"smolviz: Standard output is closed") and done.returncode == 1
    assert done.stderr.count(b"\n") == 1
    subprocess.run([*closed, "--csv", tmp_path / "t.csv"], capture_output=True, check=True)
    assert (tmp_path / "t.csv").read_bytes().count(b"sampled") == 3


@posix
def test_a_long_job_shows_progress_and_keeps_what_it_made(cli, smollm2, tmp_path):
    import pty
    import termios

    terminal, child = pty.openpty()
    termios.tcsetwinsize(child, (24, 80))
    words = "sample", CAPITAL, "--runs", "4", "--temperature", "0", "--seed", "1"
    command = [*COMMAND[:3], *words, "--steps", "3000", "--csv", tmp_path / "t.csv"]
    # A program that a shell put in the background ignores Ctrl+C, and so do those that it starts.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=child, preexec_fn=heed) as process:
        os.close(child)
        shown = b""
        while b"Generating" not in shown:
            shown += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    os.close(terminal)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "t.csv").read_text("utf-8-sig"))))
    steps = len(rows) // 4 - 5
    assert steps > 0 and rows == table(cli(*words, "--steps", steps, "--csv", "-"))


def test_the_highest_seed_with_several_runs(cli):
    result = cli(*SAMPLE, "--runs", 2, "--seed", 999_999_999_999_999)
    assert refused(result, "with 2 runs the seed can be at most 999999999999998")
    assert "1000000000000000" not in result.err


def test_candidates_before_any_step(cli):
    options = "--steps", 0, "--temperature", 1, "--layout", "candidates", "--top", 2, "--csv", "-"
    rows = table(cli("sample", CAPITAL, *options))
    assert [(row["token"], row["position"], row["picked"]) for row in rows] == [
        (token, "5", "0") for token in ("·the", "·Paris", "")
    ]
    assert float(rows[1]["sampling_probability"]) == pytest.approx(0.0938, abs=5e-5)


@pytest.mark.parametrize("command", ["picks", "layers"])
def test_every_token_column_has_its_bytes(cli, command):
    rows = table(cli(command, CAPITAL, "--csv", "-"))
    assert list(rows[0])[-2:] == ["token_hex", "off"]
    assert {row["token_hex"] for row in rows if row["token"] == "·the"} == {"0x20746865"}


def test_options_take_numbers_as_fields_do(cli):
    typed = cli(*SAMPLE, "--top-k", "40,0", "--temperature", "0,5")
    assert typed.out == cli(*SAMPLE, "--top-k", 40, "--temperature", 0.5).out != ""
    assert refused(cli(*SAMPLE, "--top-k", "1,5"), "must be a whole number")


# smolviz export


@pytest.mark.parametrize("name", ["version-1.smolviz", "version-1.autosave"])
def test_export_needs_no_model(cli, empty_cache, name):
    rows = table(cli("export", FIXTURES / name, "--csv", "-"))
    assert [(row["run"], row["token"]) for row in rows if row["source"] != "prompt"] == [
        *(("0", token) for token in ("·the", "·city", "·of", "·Paris")),
        *(("1", token) for token in ("·Paris", ".")),
    ]
    assert float(rows[5]["model_probability"]) == pytest.approx(0.2617, abs=5e-5)
    assert f"{CAPITAL} the city of Paris\n" in cli("export", FIXTURES / name).out
    assert not empty_cache.exists()


@pytest.mark.parametrize("layout", ["tokens", "candidates"])
def test_export_gives_what_sample_gives(cli, tmp_path, layout):
    app = Headless(model="toy", prompt="Alice")
    app.session.change_settings(seed=1)
    start_runs(app.bench, [0.8], 2, 3)
    app.step(3)
    app.documents.save(path := tmp_path / "s.smolviz", replace=True)
    app.quit()
    options = "--layout", layout, "--csv", "-"
    exported = cli("export", path, *options)
    assert table(exported) == table(cli(*SAMPLE, *options)) and "also holds 2 runs" in exported.err
    runs = [
        row | {"experiment": "1", "in_run": str(int(row.get("source") != "prompt"))}
        for row in table(cli(*SAMPLE, "--runs", 2, *options))
    ]
    assert table(cli("export", path, "--runs", *options)) == runs
    assert refused(cli("export", path, "--csv", path), "it is the file being read")
    assert refused(cli("export", app.documents.current.journal.path), f"saved as {path}")


def test_export_of_work_on_a_lesson_names_each_page(cli):
    rows = table(cli("export", FIXTURES / "version-2.smolviz", "--csv", "-"))
    assert {(row["run"], row["page"]) for row in rows} == {("0", "1"), ("1", "1"), ("2", "2")}


@pytest.mark.parametrize("text", ["The capital of Italy is", CAPITAL + " ", "The capital"])
def test_a_text_edited_to_disagree_with_its_tokens(cli, tmp_path, text):
    content = json.loads((FIXTURES / "version-1.smolviz").read_bytes())
    content["prompts"][0]["text"] = text
    (tmp_path / "edited.smolviz").write_text(json.dumps(content))
    said = cli("export", tmp_path / "edited.smolviz").err
    assert f"says “{text}”, but its tokens spell “{CAPITAL}”" in said
