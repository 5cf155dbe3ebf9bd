"""Show what the model would predict after each layer."""

import itertools
from argparse import Namespace

from smolviz import api
from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_columns
from smolviz.formatting import percent


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    parser.add_numbers(api.TOP_BY_LAYER)


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments)
    table = model.layers(**keywords)
    if arguments.csv:
        return
    lines = []
    for layer, rows in itertools.groupby(table, lambda row: row["layer"]):
        cells = [f"{row['token']} {percent(row['probability'])}" for row in rows]
        lines.append([f"layer {layer}" if layer else "embedding", *cells])
    print_columns(lines, left=range(len(lines[0])))
