"""Arguments in; the window or a headless job out."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from smolviz import __version__
from smolviz.errors import SmolvizError
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.parsing import parse_number
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.settings import ORDERS, RANGES, Settings, random_seed
from smolviz.text import read_prompt

COMMANDS = {
    "sample": "Continue a prompt, one drawn token at a time.",
    "picks": "Draw the next token many times, and count what comes up.",
    "layers": "Show what the model would predict after each layer.",
    "export": "Give every branch of a session or an autosave. It needs no model.",
}
_SAMPLING_COMMANDS = ("sample", "picks")
_SETTING_HELP = {
    "temperature": "0 always takes the top token; higher is more even",
    "top_k": "keep this many tokens; 0 is off",
    "top_p": "keep the fewest tokens that hold this share; 1 is off",
    "min_p": "keep tokens at least this share as likely as the top one; 0 is off",
    "repetition_penalty": "above 1 lowers the tokens already in the text",
}
_MODEL_HELP = f"a hub id, a folder, or toy (default: {DEFAULT_MODEL})"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _number(name: str, limits: tuple[float, float], *, whole: bool) -> Callable[[str], float]:
    """Its refusal is a SmolvizError, which argparse lets through."""
    return partial(parse_number, name=name, limits=limits, whole=whole)


def _window_parser() -> argparse.ArgumentParser:
    listed = "\n".join(f"  smolviz {name:7} {about}" for name, about in COMMANDS.items())
    parser = _Parser(
        prog="smolviz",
        description="See how a real language model picks its next token.",
        epilog=f"without a window (each has its own --help):\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a session or a lesson")
    parser.add_argument("--prompt", metavar="TEXT", help="start from this text")
    parser.add_argument("--model", default="", help=_MODEL_HELP)
    parser.add_argument("--version", action="version", version=f"smolviz {__version__}")
    return parser


def _command_parser(command: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"smolviz {command}", description=COMMANDS[command])

    def count(flag: str, default: int, high: int, about: str, low: int = 1) -> None:
        number = _number(flag, (low, high), whole=True)
        parser.add_argument(
            flag, type=number, default=default, help=f"{about} (default: {default})"
        )

    if command == "export":
        parser.add_argument("file", type=Path, metavar="FILE", help="a session or an autosave")
        about = "the runs of the Runs tab, in place of the branches"
        parser.add_argument("--runs", action="store_true", help=about)
    else:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("prompt", nargs="?", metavar="PROMPT", help="the text to start from")
        source.add_argument("--prompt-file", dest="file", type=Path, help="read it from a file")
        parser.add_argument("--model", default=DEFAULT_MODEL, help=_MODEL_HELP)
        parser.add_argument("--chat", action="store_true", help="use the model's chat template")
    parser.add_argument("--csv", metavar="FILE", help="write CSV; - is standard output")
    most = MOST_CANDIDATES if command == "export" else 1_000_000
    count("--top", 5 if command == "layers" else 10, most, "candidates to list")
    if command == "sample":
        count("--steps", 20, 1_000_000, "tokens to generate", low=0)
        count("--runs", 1, 64, "continuations; run r uses seed + r")
    if command in ("sample", "export"):
        about = "a row for each token, or for each of a step's candidates"
        parser.add_argument(
            "--layout", choices=["tokens", "candidates"], default="tokens", help=about
        )
    if command == "picks":
        count("--count", 1000, 1_000_000, "draws")
    if command in _SAMPLING_COMMANDS:
        for name, about in _SETTING_HELP.items():
            default = getattr(Settings(), name)
            flag, about = "--" + name.replace("_", "-"), f"{about} (default: {default:g})"
            number = _number(flag, RANGES[name], whole=isinstance(default, int))
            parser.add_argument(flag, type=number, default=default, help=about)
        parser.add_argument("--order", choices=ORDERS, default=ORDERS[0], help="of the filters")
        seed = _number("--seed", RANGES["seed"], whole=True)
        parser.add_argument("--seed", type=seed, default=random_seed(), help="(default: random)")
    return parser


def _run_command(command: str, words: Sequence[str]) -> int:
    arguments = _command_parser(command).parse_args(words)
    if command in _SAMPLING_COMMANDS:
        values = {name: getattr(arguments, name) for name in Settings.__struct_fields__}
        arguments.settings = Settings(**values)
    if arguments.file and command != "export":
        arguments.prompt, _, caveat = read_prompt(arguments.file)
        if caveat:
            print(caveat, file=sys.stderr)
    from smolviz.cli.output import check_destination

    check_destination(arguments.csv or None, arguments.file)
    try:
        importlib.import_module(f"smolviz.cli.{command}").run(arguments)
    finally:
        if sys.stdout:
            sys.stdout.flush()
    return 0


def _open_window(words: Sequence[str]) -> int:
    arguments = _window_parser().parse_args(words)
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise SmolvizError(
            "There is no display to open the window on. Run it on a desktop, "
            'or without a window: smolviz sample "The capital of France is"'
        )
    from smolviz.session.workbench import Workbench

    if sys.platform == "win32":
        import onnxruntime  # noqa: F401  It fails to load after Qt's copy of the C++ runtime.

    # The model starts loading first, so that it is ready about when Qt is.
    bench = Workbench()
    bench.start(arguments.file, arguments.prompt, arguments.model)
    try:
        from smolviz.ui.app import run
    except ImportError as error:
        raise SmolvizError(
            f"Qt cannot start: {error}. docs/installation.md lists the system libraries it needs."
        ) from error
    return run(bench)


def main(words: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # Imports make many objects and little garbage.
    words = sys.argv[1:] if words is None else words
    if sys.stderr is None:  # print would take that to mean standard output.
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if words and words[0] in COMMANDS:
            return _run_command(words[0], words[1:])
        return _open_window(words)
    except SmolvizError as error:
        print(f"smolviz: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if sys.stdout:  # Python would complain again when it flushes it at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"smolviz: {error}", file=sys.stderr)
        return 1
