"""smolviz with no subcommand."""

import os
import sys
from argparse import RawDescriptionHelpFormatter
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from smolviz import __version__
from smolviz.cli.options import MODEL_HELP, TOKENIZER_HELP, Parser
from smolviz.errors import SmolvizError
from smolviz.model.files.names import Name


def run(words: Sequence[str], commands: Mapping[str, str]) -> int:
    listed = "\n".join(f"  smolviz {name:9} {about}" for name, about in commands.items())
    parser = Parser(
        prog="smolviz",
        description="See how a real language model picks its next token.",
        epilog=f"without a window (each has its own --help):\n{listed}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="A session or a lesson.")
    parser.add_argument("--prompt", metavar="TEXT", help="Start from this text.")
    parser.add_argument("--model", default="", help=MODEL_HELP)
    parser.add_argument("--tokenizer", metavar="MODEL", default="", help=TOKENIZER_HELP)
    parser.add_argument("--version", action="version", version=f"smolviz {__version__}")
    arguments = parser.parse_args(words)
    if arguments.tokenizer and not arguments.model:
        parser.error("--tokenizer needs --model")
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise SmolvizError(
            "There is no display to open the window on. Run it on a desktop, "
            'or without a window: smolviz sample "The capital of France is"'
        )
    from smolviz.session.workbench import Workbench

    if sys.platform == "win32":
        import onnxruntime  # noqa: F401  It fails to load after Qt's copy of the C++ runtime.

    _import("smolviz.ui")
    # The model starts loading first, so that it is ready about when Qt is.
    bench = Workbench()
    bench.start(arguments.file, arguments.prompt, str(Name(arguments.model, arguments.tokenizer)))
    return int(_import("smolviz.ui.app").run(bench))


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise SmolvizError(
            f"Qt cannot start: {error}. docs/installation.md lists the system libraries it needs."
        ) from error
