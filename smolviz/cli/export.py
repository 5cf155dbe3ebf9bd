"""Give every branch of a session, or the answers in several. It needs no model."""

from argparse import Namespace
from pathlib import Path

from smolviz import api
from smolviz.analysis.csv_output import check_destination
from smolviz.analysis.table import TextTable
from smolviz.cli.options import Parser
from smolviz.cli.printing import print_columns, print_texts
from smolviz.model.text.vocabulary import printable


def add_options(parser: Parser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", nargs="+", help="A session or an autosave."
    )
    about = "The answers to a lesson's questions. Several files imply this."
    parser.add_argument("--answers", action="store_true", help=about)
    about = "The runs of the Runs tab, in place of the branches."
    parser.add_argument("--runs", action="store_true", help=about)
    parser.add_numbers(api.TOP_SAVED)
    parser.add_layout()


def run(arguments: Namespace) -> None:
    if not arguments.csv:
        check_destination(None, None)
    table = api.export(**vars(arguments))
    if arguments.csv:
        return
    if isinstance(table, TextTable):
        print_texts(table, arguments.layout)
        return
    marks = {1: "right", 0: "wrong", None: ""}
    lines = (
        (
            row["student"] or row["file"],
            str(row["page"]),
            marks[row["correct"]],
            row["answer"] or "(no answer)",
        )
        for row in table
    )
    plain = ([printable(" ".join(cell.split())) for cell in line] for line in lines)
    print_columns([("student", "page", "mark", "answer"), *plain], left=[0, 2, 3])
