"""Give a text's loss or an answer's chance, by one model or two."""

from argparse import Namespace

from smolviz import api
from smolviz.analysis.compare.answers import as_product
from smolviz.analysis.compare.table import ScoreTable
from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_columns
from smolviz.model.text.vocabulary import label_of, printable
from smolviz.text import read_long_text


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    about = "A whole continuation, with its leading space. Repeatable."
    parser.add_argument("--answer", metavar="TEXT", action="append", help=about)
    about = "A second model. Add #Q4_0 or #Q8_0 to a name for that model with its weights rounded."
    parser.add_argument("--against", metavar="MODEL", help=about)
    parser.add_numbers(api.WINDOW)


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments, read_long_text)
    if arguments.against:
        keywords["against"] = api.load(arguments.against, download_base=arguments.download_base)
    table = model.score(**keywords)
    if isinstance(table, ScoreTable):
        (api.log.info if arguments.csv else print)(printable(table.summary))
    elif not arguments.csv:
        lines = [("answer", "chance", "token by token", "model")]
        for row in table:
            each = as_product(row["pieces"].split(), map(float, row["token_probabilities"].split()))
            lines.append(
                (
                    label_of(row["answer"].encode()),
                    f"{100 * row['probability']:.4g}%",
                    each,
                    printable(row["model"]),
                )
            )
        print_columns([line[: 3 + bool(arguments.against)] for line in lines], left=[0, 2, 3])
