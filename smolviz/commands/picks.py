"""smolviz picks"""

from argparse import Namespace

from smolviz.commands.console import prepare, print_columns, results, say
from smolviz.commands.output import emit
from smolviz.numbers import percent
from smolviz.sampling.tally import likely_range, sorted_rolls, tally
from smolviz.session.predictor import distribution_of
from smolviz.session.tables import picks_table


def run(arguments: Namespace) -> None:
    predictor, prompt = prepare(arguments)
    settings, vocabulary = arguments.settings, prompt.model.vocabulary
    say(f"{predictor.model.title}, {settings.describe()}")
    (forecast,) = results(predictor.forecast(prompt.tokens))
    rolls = sorted_rolls(settings.seed, arguments.count)
    tallies = tally(distribution_of(forecast, settings), rolls, arguments.top)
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
