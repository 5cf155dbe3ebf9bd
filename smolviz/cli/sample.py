"""smolviz sample"""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from smolviz.analysis.generate import full_notice, generate, stop_reason
from smolviz.analysis.predictor import Predictor, distribution_of
from smolviz.analysis.tables import steps_table, upcoming_table
from smolviz.cli.console import finish, prepare, printable, results, say
from smolviz.cli.output import emit
from smolviz.cli.transcripts import print_candidate_rows, print_candidates, print_steps
from smolviz.formatting import counted
from smolviz.model.progress import Progress
from smolviz.sampling.draw import shortlist
from smolviz.session.history.experiment import Run, plan
from smolviz.session.history.tree import Prompt, Transcript


def run(arguments: Namespace) -> None:
    runs = plan(arguments.settings, [arguments.settings.temperature] * arguments.runs)
    predictor, prompt = prepare(arguments)
    say(f"{predictor.model.title}, {arguments.settings.describe()}")
    with _noting_interrupt() as interrupted:
        finish(_fill(runs, predictor, prompt, arguments, interrupted))
    made = sum(len(each.picks) for each in runs)
    if interrupted.is_set():
        if not made:
            raise KeyboardInterrupt
        say(f"Interrupted after {counted(made, 'token')}. Writing those.")
    for index, each in enumerate(runs):
        why = stop_reason if each.picks else full_notice
        reason = why(predictor.model, (*prompt.tokens, *each.tokens))
        if reason and len(each.picks) < arguments.steps:
            say(f"{f'Run {index} stopped' if len(runs) > 1 else 'Stopped'}: {reason}.")
    if arguments.layout == "candidates" and not made:
        _show_upcoming(predictor, prompt, arguments)
    else:
        _show(runs, predictor, prompt, arguments)
    if interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def _noting_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl+C lets the pass end, so that the model stays usable. A second does not."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)


def _fill(
    runs: Sequence[Run],
    predictor: Predictor,
    prompt: Prompt,
    arguments: Namespace,
    interrupted: threading.Event,
) -> Iterator[Progress]:
    keep = arguments.top if arguments.layout == "candidates" else 1
    all_settings = [each.settings for each in runs]
    room = predictor.model.engine.context_limit - len(prompt.tokens)
    made, most = 0, min(arguments.steps, room) * len(runs)
    for item in generate(predictor, prompt.tokens, all_settings, range(arguments.steps), keep):
        if isinstance(item, Progress):
            yield item
        else:
            for index, pick in item.items():
                runs[index].picks.append(pick)
            yield Progress("Generating", made := made + len(item), most, "tokens")
        if interrupted.is_set():
            return


def _show(runs: Sequence[Run], predictor: Predictor, prompt: Prompt, arguments: Namespace) -> None:
    transcripts = [Transcript(prompt, each.picks) for each in runs]
    if arguments.csv:
        if arguments.layout == "tokens":
            finish(predictor.score(prompt.tokens, prompt.scores))
        emit(steps_table(arguments.layout, transcripts, arguments.top), arguments.csv)
        return
    for index, transcript in enumerate(transcripts):
        if len(runs) > 1:
            print(f"{chr(10) if index else ''}Run {index}, seed {runs[index].settings.seed}")
        if arguments.layout == "candidates":
            print_candidates(transcript, arguments.top)
        elif len(runs) == 1:
            print_steps(transcript)
        print(printable(transcript.text()))


def _show_upcoming(predictor: Predictor, prompt: Prompt, arguments: Namespace) -> None:
    """With no step taken, the candidates are those for the first."""
    (cached,) = results(predictor.predicting(prompt.tokens))
    settings, top, vocabulary = arguments.settings, arguments.top, prompt.model.vocabulary
    rows = shortlist(distribution_of(cached, settings), top).rows(top)
    if arguments.csv:
        emit(upcoming_table(vocabulary, len(prompt.tokens), rows, settings), arguments.csv)
    else:
        print_candidate_rows(vocabulary.label, [(rows, -1)])
        print(printable(Transcript(prompt, []).text()))
