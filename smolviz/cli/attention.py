"""Show which tokens each attention head reads."""

from argparse import Namespace

from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_columns
from smolviz.formatting import percent

_LISTED = 3


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    parser.add_argument("--layer", metavar="L", help="Only this layer, from 1. Default: all")
    parser.add_argument("--head", metavar="H", help="Only this head, from 1. Default: all")


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments)
    table = model.attention(**keywords)
    if arguments.csv:
        return
    lines = [["layer", "head", "position", "token", "reads most", *[""] * (_LISTED - 1)]]
    for rows in table.read_most(_LISTED):
        reader = [str(rows[0][key]) for key in lines[0][:4]]
        read = [
            f"{row['source_token']} ({row['source_position']}) {percent(row['weight'])}"
            for row in rows
        ]
        lines.append([*reader, *read, *[""] * (_LISTED - len(read))])
    print_columns(lines, left=range(3, len(lines[0])))
