"""Give every branch of a session or an autosave. It needs no model."""

from argparse import Namespace
from pathlib import Path

from smolviz import api
from smolviz.analysis.csv_output import check_destination
from smolviz.cli.options import Parser
from smolviz.cli.printing import print_texts


def add_options(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="A session or an autosave.")
    about = "The runs of the Runs tab, in place of the branches."
    parser.add_argument("--runs", action="store_true", help=about)
    parser.add_numbers(api.TOP_SAVED)
    parser.add_layout()


def run(arguments: Namespace) -> None:
    if not arguments.csv:
        check_destination(None, None)
    table = api.export(**vars(arguments))
    if not arguments.csv:
        print_texts(table, arguments.layout)
