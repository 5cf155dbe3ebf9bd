"""Arguments in; the window or a subcommand out. Each subcommand is a thin call to the API."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from smolviz.errors import SmolvizError
from smolviz.failures import announce_failed_launch

# Each is a file here, with `add_options` and `run`. Its docstring is its help.
COMMANDS = ("sample", "picks", "layers", "attention", "why", "score", "train", "export")


def _is_for_window(words: Sequence[str]) -> bool:
    return not words or words[0] not in COMMANDS


def _run(words: Sequence[str]) -> int:
    # These libraries read their switches on import. smolviz has this process to itself.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle, they spin on the model's cores.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from smolviz.cli import options, window

    commands = {name: import_module(f"{__name__}.{name}") for name in COMMANDS}
    if _is_for_window(words):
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


def _prepare_streams() -> None:
    if sys.stderr is None:  # print would take that to mean standard output.
        sys.stderr = io.StringIO()
    # Windows gives a pipe or a file an old code page, which lacks most of what tokens hold.
    needs_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="backslashreplace")


def _reader_has_gone(error: OSError) -> bool:
    is_windows_pipe = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_pipe


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    _prepare_streams()
    try:
        try:
            return _run(words)
        except Exception as error:
            if _is_for_window(words):
                announce_failed_launch(error)
            raise
    except SmolvizError as error:
        print(f"smolviz: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if sys.stdout:  # Python would complain again when it flushes it at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not _reader_has_gone(error):
            print(f"smolviz: {error}", file=sys.stderr)
        return 1
