"""The options that subcommands share, and how they become a call to the API."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, get_args

import msgspec

from smolviz import api
from smolviz.analysis.csv_output import check_destination
from smolviz.analysis.given import Given
from smolviz.analysis.tables import Layout
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.parsing import Option
from smolviz.sampling.filters.bias import bias_from
from smolviz.sampling.filters.table import Filter
from smolviz.sampling.settings import NUMBERS, ORDERS, SEED, parse_off
from smolviz.text import Decoded, read_prompt

MODEL_HELP = f"A hub id, a folder, a GGUF file, or toy. Default: {DEFAULT_MODEL}"
TOKENIZER_HELP = "Whose tokenizer to use, for a checkpoint that has none."


class Parser(ArgumentParser):
    """Its refusals are one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")

    def add_numbers(self, *options: Option[Any]) -> None:
        for option in options:
            flag, is_seed = "--" + option.key.replace("_", "-"), option is SEED
            default = "random" if is_seed else f"{option.default:g}"
            is_off = isinstance(option, Filter) and option.default not in option.stops
            self.add_argument(
                flag,
                type=partial(option.parse, name=flag),  # argparse lets its SmolvizError through.
                default=None if is_seed else option.default,
                help=f"{option.help} Default: {default}{', off' * is_off}",
            )

    def add_prompt(self) -> None:
        source = self.add_mutually_exclusive_group(required=True)
        source.add_argument("prompt", nargs="?", metavar="PROMPT", help="The text to start from.")
        source.add_argument("--prompt-file", metavar="FILE", type=Path, help="Read it from a file.")
        about = "A chat, as an OpenAI-style JSON list. A last reply in it is continued."
        source.add_argument("--messages", metavar="FILE", type=Path, help=about)
        self.add_argument("--model", default=DEFAULT_MODEL, help=MODEL_HELP)
        self.add_argument("--tokenizer", metavar="MODEL", help=TOKENIZER_HELP)
        about = "If the model is an adapter whose base is not here, download that too."
        self.add_argument("--download-base", action="store_true", help=about)
        self.add_argument("--chat", action="store_true", help="Use the model's chat template.")
        self.add_argument("--system", metavar="TEXT", help="The chat's system message.")
        self.add_argument("--prefill", metavar="TEXT", help="Begin the chat's reply with this.")
        about = "Switch off a head (24.5 is layer 24, head 5) or a feed-forward (3.ff). Repeatable."
        self.add_argument("--off", metavar="PART", action="append", help=about)

    def add_settings(self) -> None:
        self.add_numbers(*NUMBERS)
        about = "Add to one token's score. -inf bans it. Repeatable."
        self.add_argument("--logit-bias", metavar="ID=VALUE", action="append", help=about)
        about = "Stop once the model has written this. Repeatable."
        self.add_argument("--stop", metavar="TEXT", action="append", help=about)
        about = "Whose order the filters go in. llama.cpp applies the temperature last."
        self.add_argument("--order", choices=ORDERS, default=ORDERS[0], help=about)

    def add_layout(self) -> None:
        about = "A row for each token, or for each of a step's candidates."
        self.add_argument("--layout", choices=get_args(Layout), default="tokens", help=about)


def load(keywords: dict[str, Any]) -> api.LanguageModel:
    """Takes its own options out of the keywords."""
    name, options = (
        keywords.pop("model"),
        {key: keywords.pop(key) for key in ("tokenizer", "download_base")},
    )
    return api.load(name, **options)


def prepare(
    arguments: Namespace, read_file: Callable[[Path], Decoded] = read_prompt
) -> tuple[api.LanguageModel, dict[str, Any]]:
    """The model, and its method's keywords. A bad file is refused before any download."""
    keywords = dict(vars(arguments))
    given = Given(*(keywords[key] for key in Given._fields))
    text, chat, around = given.read(api.log.warning, read_file)
    if given.prompt and Path(given.prompt).is_file():
        api.log.warning(
            f"The prompt is the words “{given.prompt}”. For that file's text, use --prompt-file."
        )
    parse_off(arguments.off)
    bias_from(keywords.get("logit_bias"))
    check_destination(arguments.csv or None, Path(given.file) if given.file else None)
    # A pipe can be read only once.
    keywords |= {"prompt": text, "prompt_file": None}
    if chat:
        listed = msgspec.to_builtins(around.messages(text))
        keywords |= {"prompt": None, "messages": listed, "system": None, "prefill": around.prefill}
    return load(keywords), keywords


@contextmanager
def printing_notes() -> Iterator[None]:
    """The API's warnings, and the seed that it chose, go to standard error."""
    handler, level = logging.StreamHandler(sys.stderr), api.log.level
    api.log.addHandler(handler)
    api.log.setLevel(logging.INFO)
    try:
        yield
    finally:
        api.log.removeHandler(handler)
        api.log.setLevel(level)
