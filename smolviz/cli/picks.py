"""smolviz picks"""

from argparse import Namespace

from smolviz.analysis.predictor import distribution_of
from smolviz.analysis.tables import picks_table
from smolviz.cli.console import prepare, print_columns, results, say
from smolviz.cli.output import emit
from smolviz.formatting import percent
from smolviz.sampling.tally import likely_range, sorted_rolls, tally


def run(arguments: Namespace) -> None:
    predictor, prompt = prepare(arguments)
    settings, vocabulary = arguments.settings, prompt.model.vocabulary
    say(f"{predictor.model.title}, {settings.describe()}")
    (cached,) = results(predictor.predicting(prompt.tokens))
    rolls = sorted_rolls(settings.seed, arguments.count)
    tallies = tally(distribution_of(cached, settings), rolls, arguments.top)
    if arguments.csv:
        emit(picks_table(vocabulary, tallies), arguments.csv)
        return
    rows = [("token", "chance", "expected", "observed", "95% range")]
    for row, expected, observed in tallies:
        low, high = likely_range(arguments.count, row.probability)
        name = "others" if row.token is None else vocabulary.label(row.token)
        counts = f"{expected:,.1f}", f"{observed:,}", f"{low:,} to {high:,}"
        rows.append((name, percent(row.probability), *counts))
    print_columns(rows, left=[0])
