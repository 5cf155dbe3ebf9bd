"""Continue a prompt, one drawn token at a time."""

from argparse import Namespace
from typing import cast

from smolviz import api
from smolviz.analysis.csv_output import send_table
from smolviz.analysis.table import TextTable
from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_texts
from smolviz.formatting import counted


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    parser.add_numbers(api.STEPS, api.RUNS, api.TOP)
    parser.add_layout()
    parser.add_settings()


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments)
    try:
        table = model.sample(**keywords)
    except api.Interrupted as interrupted:
        table = cast(TextTable, interrupted.table)
        made = sum(len(text.picks) for text in table.transcripts)
        api.log.warning(f"Interrupted after {counted(made, 'token')}. Writing those.")
        if arguments.csv:
            send_table(table, arguments.csv)
        else:
            print_texts(table, arguments.layout)
        raise
    if not arguments.csv:
        print_texts(table, arguments.layout)
