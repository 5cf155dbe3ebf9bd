"""Find which words and which parts of the model make a token likely."""

from argparse import Namespace
from operator import itemgetter
from typing import Any, get_args

from smolviz import api
from smolviz.cli.options import Parser, prepare
from smolviz.cli.printing import print_columns
from smolviz.formatting import percent
from smolviz.model.text.vocabulary import printable

_LISTED = 15
_TITLES = {
    "words": "Its chance with each token left out:",
    "parts": "The largest terms of its score, which add up to {total:.3f} in all:",
    "removal": "The parts without which its {measure} is lowest:",
    "swap": "The borrowed states with which its {measure} is highest:",
}


def add_options(parser: Parser) -> None:
    parser.add_prompt()
    about = 'The token to explain, with its space: " Paris". A label or an #id works too.'
    parser.add_argument("--token", metavar="TEXT", required=True, help=about)
    parser.add_argument("--against", metavar="TEXT", help="A rival token.")
    about = "Leave out each token, split the score, switch off each part, or borrow each state."
    parser.add_argument("--by", choices=get_args(api.Method), default="words", help=about)
    parser.add_argument("--other", metavar="PROMPT", help="For swap: a prompt of the same length.")


def _cell(key: str, value: Any) -> str:
    if key.endswith(("probability", "share")):
        return percent(value)
    return f"{value:+.3f}" if key == "contribution" else str(value)


def run(arguments: Namespace) -> None:
    model, keywords = prepare(arguments)
    table, by = model.why(**keywords), arguments.by
    if arguments.csv:
        return
    rows, columns = list(table), [key for key in table.columns if key not in ("length", "off")]
    key = "share" if "against_probability" in columns else "probability"
    if key == "share":
        columns.append(key)
        for row in rows:
            row[key] = row["probability"] / (row["probability"] + row["against_probability"] or 1)
    measure = "share of the two tokens' chances" if key == "share" else "chance"
    title = _TITLES[by].format(
        measure=measure, total=sum(row.get("contribution", 0) for row in rows)
    )
    if by == "parts":
        rows = sorted(rows, key=lambda row: -abs(row["contribution"]))[:_LISTED]
    elif by != "words":
        rows = sorted(rows, key=itemgetter(key), reverse=by == "swap")[:_LISTED]
    print(printable(f"{table.caption}. {title}"))
    lines = [columns, *([_cell(key, row[key]) for key in columns] for row in rows)]
    print_columns(lines, left=[at for at, key in enumerate(columns) if key.endswith("token")])
