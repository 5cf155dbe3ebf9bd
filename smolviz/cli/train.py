"""Train a small model on a text file."""

from argparse import Namespace
from pathlib import Path
from typing import get_args

from smolviz import api
from smolviz.cli.options import Parser
from smolviz.cli.printing import print_columns
from smolviz.training.options import LAYERS, LEARNING_RATE, STEPS, TRAINING_SEED, Start


def add_options(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="TEXTFILE", help="The text to learn from.")
    about = "Where to save the model. It must not hold one already."
    parser.add_argument("--out", type=Path, metavar="FOLDER", required=True, help=about)
    parser.add_numbers(STEPS, LAYERS, LEARNING_RATE, TRAINING_SEED)
    parser.set_defaults(layers=None)
    about = "From random weights, or from the built-in toy's, to fine-tune it."
    parser.add_argument("--start", choices=get_args(Start), default="random", help=about)


def run(arguments: Namespace) -> None:
    try:
        table = api.train(**vars(arguments))
    except api.Interrupted as interrupted:
        api.log.warning(f"Interrupted. {interrupted.table.caption}")
        raise
    if arguments.csv:
        api.log.info(table.caption)
        return
    lines = [
        [f"{cell:,.3f}" if isinstance(cell, float) else f"{cell:,}" for cell in row.values()]
        for row in table
    ]
    print_columns([table.columns, *lines], left=())
    print(table.caption)
