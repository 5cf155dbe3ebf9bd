"""Arguments in; the window or a subcommand out. Each subcommand is a thin call to the API."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from smolviz.errors import SmolvizError

# Each is a file here, with `add_options` and `run`. Its docstring is its help.
COMMANDS = ("sample", "picks", "layers", "attention", "why", "score", "train", "export")


def _run(words: Sequence[str]) -> int:
    # These libraries read their switches on import. smolviz has this process to itself.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle, they spin on the model's cores.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from smolviz.cli import options, window

    commands = {name: import_module(f"{__name__}.{name}") for name in COMMANDS}
    if not words or words[0] not in commands:
        return window.run(words, {name: str(each.__doc__) for name, each in commands.items()})
    command = commands[words[0]]
    parser = options.Parser(prog=f"smolviz {words[0]}", description=command.__doc__)
    command.add_options(parser)
    parser.add_argument("--csv", metavar="FILE", help="Write CSV. - is standard output.")
    with options.printing_notes():
        try:
            command.run(parser.parse_args(words[1:]))
        finally:
            if sys.stdout:
                sys.stdout.flush()
    return 0


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    if sys.stderr is None:  # print would take that to mean standard output.
        sys.stderr = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return _run(words)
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
