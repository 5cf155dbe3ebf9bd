"""smolviz layers"""

from argparse import Namespace

from smolviz.analysis.tables import layers_table
from smolviz.analysis.trace import lens, require_inspectable
from smolviz.cli.console import finish, prepare, print_columns
from smolviz.cli.output import emit
from smolviz.formatting import percent


def run(arguments: Namespace) -> None:
    predictor, prompt = prepare(arguments)
    engine, vocabulary = require_inspectable(predictor.model.engine), prompt.model.vocabulary
    finish(engine.read(prompt.tokens))
    predictions = lens(engine, prompt.tokens)
    if arguments.csv:
        emit(layers_table(vocabulary, predictions, arguments.top), arguments.csv)
        return
    rows = []
    for layer, prediction in enumerate(predictions):
        tokens = prediction.top(arguments.top).tolist()
        cells = [
            f"{vocabulary.label(token)} {percent(chance)}"
            for token, chance in zip(tokens, prediction.probabilities(tokens), strict=True)
        ]
        rows.append([f"layer {layer}" if layer else "embedding", *cells])
    print_columns(rows, left=range(len(rows[0])))
