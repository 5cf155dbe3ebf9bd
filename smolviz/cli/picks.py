"""Draw the next token many times, and count what comes up."""

from argparse import Namespace

from smolviz import api
from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_columns
from smolviz.formatting import percent
from smolviz.sampling.tally import likely_range


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    parser.add_numbers(api.COUNT, api.TOP)
    parser.add_settings()


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments)
    table = model.picks(**keywords)
    if arguments.csv:
        return
    lines = [("token", "chance", "expected", "observed", "95% range")]
    for row in table:
        low, high = likely_range(arguments.count, chance := row["sampling_probability"])
        counts = f"{row['expected']:,.1f}", f"{row['observed']:,}", f"{low:,} to {high:,}"
        lines.append((row["token"] or "others", percent(chance), *counts))
    print_columns(lines, left=[0])
