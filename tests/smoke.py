"""Uses built products as a stranger would: python -m tests.smoke ARCHIVE|SETUP|WHEEL|git+URL ..."""

import csv
import hashlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

if sys.platform == "win32":
    from tests.desktop import Desktop as Screen
    from tests.smoke_installer import check_installer
else:
    from tests.screen import Screen

PROMPT = "The capital of France is"
GGUF = Path(__file__).parent / "reference" / "gguf" / "llama-sentencepiece.gguf"
LINUX, WINDOWS = sys.platform == "linux", sys.platform == "win32"
WINES_OWN = r"Failed to create DXGI factory\.\s*"  # Qt says this where there is no Direct3D.
PINS = Path(__file__).parents[1] / "packaging" / "pins.txt"


class Stranger:
    """Someone with an empty home folder and no Python."""

    def __init__(self, home, command, online):
        self.home, self.command = home, command
        kept = ("SYSTEMROOT", "TEMP", "TMP", *(("HF_HUB_", "SSL_", "HTTPS_PROXY") * online))
        self.environment = {
            key: value for key, value in os.environ.items() if key.upper().startswith(kept)
        }
        self.environment |= {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "PATH": str(home),
            "LANG": "C.UTF-8",
        }
        if not LINUX:  # These systems do not take their folders from the environment alone.
            self.environment |= {
                "SMOLVIZ_CACHE_DIR": str(home / "cache"),
                "SMOLVIZ_DATA_DIR": str(home / "data"),
            }

    @contextmanager
    def offline(self):
        """Any request would land on a listener of ours, and Linux can take the network away too."""
        unshare = [shutil.which("unshare") or "false", "--net", "--map-root-user"]
        if (
            LINUX
            and not subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode
        ):
            self.command = [*unshare, *self.command]
        with socket.create_server(("127.0.0.1", 0)) as tripwire:
            self.environment["HF_ENDPOINT"] = f"http://127.0.0.1:{tripwire.getsockname()[1]}"
            yield
            tripwire.setblocking(False)
            try:
                tripwire.accept()
            except BlockingIOError:
                return
            raise AssertionError("it used the network")

    def table(self, *arguments):
        command = [*self.command, *arguments, "--csv", "-"]
        done = subprocess.run(
            command, env=self.environment, cwd=self.home, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        return list(csv.DictReader(done.stdout.decode().splitlines()))

    def check_commands(self):
        rows = self.table("sample", PROMPT, "--temperature", "1", "--seed", "2", "--steps", "12")
        text = b"".join(bytes.fromhex(row["token_hex"][2:]) for row in rows).decode()
        assert text == f"{PROMPT} the city of Marseilles, a rather quiet city,", text
        assert round(float(rows[5]["model_probability"]), 4) == 0.2617
        picks = self.table("picks", PROMPT, "--temperature", "1", "--seed", "42")
        assert [row["observed"] for row in picks[:3]] == ["272", "101", "71"]
        assert (
            len(self.table("why", "Alice", "--token", "a", "--by", "parts", "--model", "toy")) > 9
        )
        assert self.table("layers", "Alice", "--model", "toy")[-1]["layer"] == "5"
        (answer,) = self.table("score", PROMPT, "--answer", " the city of Paris")
        assert round(float(answer["probability"]), 5) == 0.01412
        for model in (GGUF, "toy#Q4_0"):
            assert float(self.table("score", "the cat sat", "--model", model)[-1]["surprisal_bits"])
        words = "sample", "Alice\n", "--model", "toy", "--temperature", "0", "--steps", "1"
        piped = subprocess.run([*self.command, *words], env=self.environment, capture_output=True)
        assert "↵" in piped.stdout.decode(), piped
        (Path(self.home) / "text.txt").write_text("The cat sat on the mat. " * 50)
        curve = self.table("train", "text.txt", "--out", "cat", "--steps", "60")
        assert float(curve[-1]["loss"]) < float(curve[0]["loss"]) / 2
        assert self.table("layers", "The cat", "--model", "cat")[-1]["layer"] == "2"

    def check_window(self):
        with tempfile.TemporaryFile() as output:
            options = {"cwd": self.home, "stdout": output, "stderr": output}
            if LINUX or WINDOWS:
                try:
                    self._step_and_quit(options)
                except AssertionError as error:
                    output.seek(0)
                    error.add_note(f"It printed: {output.read().decode()}")
                    raise
            else:  # With no tool to press keys, it need only stay up.
                with subprocess.Popen(self.command, env=self.environment, **options) as process:
                    time.sleep(30)
                    assert process.poll() is None
                    process.terminate()
            output.seek(0)
            stray = re.sub(WINES_OWN, "", output.read().decode())
        assert not stray, stray
        assert not list(self.home.rglob("smolviz.log"))

    def _step_and_quit(self, options):
        with Screen() as screen:
            # On Windows, the one with no console is the one that people open.
            command = [str(word).replace("smolviz.com", "smolviz.exe") for word in self.command]
            process = subprocess.Popen(
                command, env=self.environment | screen.environment, **options
            )
            try:
                screen.follow(process)
                screen.wait_for(screen.shows_bars, process)
                screen.keys("Right", "Right", "Right")
                time.sleep(1)
                for tab in "23456781":
                    before = screen.pixels[330:800, 240:1100].copy()
                    screen.keys(f"ctrl+{tab}")
                    time.sleep(1)
                    assert (screen.pixels[330:800, 240:1100] != before).any(), f"tab {tab} is dead"
                screen.keys("F1")  # Its pages can be turned only once it has been read from disk.
                screen.wait_for(self._lesson_is_open, process, 30)
                screen.keys(*["alt+Right"] * 4)  # These open the Inside pages.
                time.sleep(2)
                screen.keys("ctrl+q")
                assert process.wait(20) == 0
            finally:
                process.kill()
        lines = [
            json.loads(line)
            for journal in self.home.rglob("*.autosave")
            for line in journal.read_bytes().splitlines()
            if line.strip()
        ]
        summaries = [line["summary"] for line in lines if "summary" in line]
        own, lesson = sorted(summaries, key=lambda summary: "lesson_digest" in summary)
        assert (own["steps"], lesson["page"]) == (3, 4), summaries

    def _lesson_is_open(self):
        journals = self.home.rglob("*.autosave")
        return any(b'"lesson_autosave"' in journal.read_bytes() for journal in journals)

    def check_install_script(self, folder):
        def run(*arguments):
            environment = {"HOME": str(self.home), "PATH": os.defpath}
            subprocess.run(
                [folder / "install.sh", *arguments],
                env=environment,
                check=True,
                capture_output=True,
            )

        command = self.home / ".local/bin/smolviz"
        entry = self.home / ".local/share/applications/smolviz.desktop"
        run()
        assert subprocess.check_output([command, "--version"], env=self.environment).startswith(
            b"smolviz "
        )
        assert f'Exec="{folder}/smolviz" %f' in entry.read_text("utf-8")
        run("--remove")
        assert not command.is_symlink() and not entry.exists()


def _listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def _check_sum(product):
    with product.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    assert Path(f"{product}.sha256").read_text().split() == [checksum, product.name]


def check_archive(archive, place, home):
    _check_sum(archive)
    if archive.suffix == ".zip":
        shutil.unpack_archive(archive, place)
    else:
        subprocess.run(["tar", "-xf", archive, "-C", place], check=True)
    (folder,) = place.iterdir()
    program = {"linux": "smolviz", "win32": "smolviz.com", "darwin": "Contents/MacOS/smolviz"}[
        sys.platform
    ]
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)
    before = _listing(folder)
    licences = {path.stem for path in folder.rglob("licences/*.txt")}
    assert {"Qt and PySide6", "SmolLM2 model", "Python", "numpy", "onnxruntime"} <= licences
    is_full = "-full-" in archive.name
    stranger = Stranger(home, [folder / program], online=not is_full)
    if not is_full:
        stranger.check_window()  # This first launch downloads the model.
    with stranger.offline():
        if is_full:
            stranger.check_window()
        stranger.check_commands()
    if LINUX:
        stranger.check_install_script(folder)
    assert _listing(folder) == before, "it wrote into its own folder"


def check_package(requirement, place, home):
    programs = place / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([sys.executable, "-m", "venv", place], check=True)
    install = [
        programs / "python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        PINS,
        requirement,
    ]
    subprocess.run(install, cwd=home, check=True)
    stranger = Stranger(home, [programs / "smolviz"], online=True)
    stranger.check_commands()
    stranger.check_window()
    call = f"import smolviz; print(smolviz.load().sample({PROMPT!r}, steps=4, seed=2).texts[0])"
    said = subprocess.check_output(
        [programs / "python", "-c", call], env=stranger.environment, cwd=home
    )
    assert said.decode().strip() == f"{PROMPT} the city of Paris", said


def main():
    for product in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            place, home = Path(scratch, "Leçon numéro 1"), Path(scratch, "home")
            place.mkdir()
            home.mkdir()
            if product.startswith("git+") or product.endswith(".whl"):
                check_package(product, place, home)
            elif product.endswith("-setup.exe"):
                _check_sum(Path(product))
                stranger = Stranger(home, [place / "smolviz.com"], online=False)
                with stranger.offline():
                    check_installer(Path(product).resolve(), place, stranger)
            else:
                check_archive(Path(product), place, home)
        print(f"Smoke test passed: {product.rpartition(os.sep)[2]}", flush=True)


if __name__ == "__main__":
    main()
