"""smolviz sample"""

from argparse import Namespace

from smolviz.commands.console import emit, finish, prepare, print_columns, printable, results, say
from smolviz.numbers import percent
from smolviz.session.generation import full_notice, generate, stop_reason
from smolviz.session.runs import plan
from smolviz.session.tables import steps_table
from smolviz.session.tree import Transcript


def run(arguments: Namespace) -> None:
    runs = plan(arguments.settings, [arguments.settings.temperature] * arguments.runs)
    predictor, prompt = prepare(arguments)
    model = predictor.model
    say(f"{model.title}, {arguments.settings.describe()}")
    keep = arguments.top if arguments.layout == "candidates" else 1
    all_settings = [each.settings for each in runs]
    rounds = generate(predictor, prompt.tokens, all_settings, range(arguments.steps), keep)
    for picks in results(rounds):
        for index, pick in picks.items():
            runs[index].picks.append(pick)
    for index, each in enumerate(runs):
        why = stop_reason if each.picks else full_notice
        if len(each.picks) < arguments.steps:
            reason = why(model, (*prompt.tokens, *each.tokens))
            say(f"{f'Run {index} stopped' if len(runs) > 1 else 'Stopped'}: {reason}.")
    transcripts = [Transcript(prompt, each.picks) for each in runs]
    if arguments.csv:
        if arguments.layout == "tokens":
            finish(predictor.score(prompt.tokens, prompt.verdicts))
        emit(steps_table(arguments.layout, transcripts, arguments.top), arguments.csv)
        return
    for index, transcript in enumerate(transcripts):
        if len(runs) > 1:
            print(f"{chr(10) if index else ''}Run {index}, seed {runs[index].settings.seed}")
        if arguments.layout == "candidates":
            _print_candidates(transcript, arguments.top)
        elif len(runs) == 1:
            _print_steps(transcript)
        print(printable(transcript.text()))


def _print_steps(transcript: Transcript) -> None:
    label = transcript.prompt.model.vocabulary.label
    rows = [("step", "token", "chance", "model's own", "rank")]
    for number, pick in enumerate(transcript.picks, 1):
        chances = percent(pick.probability), percent(pick.verdict.probability)
        rows.append((str(number), label(pick.token), *chances, f"{pick.verdict.rank:,}"))
    print_columns(rows, left=[1])
    print()


def _print_candidates(transcript: Transcript, top: int) -> None:
    label = transcript.prompt.model.vocabulary.label
    rows = [("step", "token", "chance", "model's own", "")]
    for number, pick in enumerate(transcript.picks, 1):
        for row in pick.rows(top):
            name = "others" if row.token is None else label(row.token)
            chances = percent(row.probability), percent(row.model_probability)
            rows.append((str(number), name, *chances, "picked" * (row.token == pick.token)))
    print_columns(rows, left=[1, 4])
    print()
