"""smolviz export"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from smolviz.analysis.tables import Table, steps_table, unscored_note
from smolviz.cli.console import printable, say
from smolviz.cli.output import emit
from smolviz.cli.transcripts import print_candidates
from smolviz.errors import SmolvizError
from smolviz.formatting import counted
from smolviz.model.files.catalog import title_of
from smolviz.session.history.tree import Transcript, transcript
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.document import file_of
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.journal import Journal


class _Text(NamedTuple):
    transcript: Transcript
    origin: dict[str, int]  # its page and experiment, if it has them, counted from 1
    about: str


def run(arguments: Namespace) -> None:
    path: Path = arguments.file
    if path.is_file() and (bookmark := Journal(path).bookmark()):
        raise SmolvizError(
            f"The work of {path.name} was saved as {file_of(bookmark)}. Export that file."
        )
    opened = read(path)
    texts = list(_texts(opened.contents, arguments.runs))
    transcripts = [text.transcript for text in texts]
    if not texts:
        raise SmolvizError(f"{path.name} holds no runs. Leave out --runs to export its branches.")
    if arguments.layout == "candidates" and not any(each.picks for each in transcripts):
        raise SmolvizError(f"{path.name} holds no steps, so it has no candidates.")
    prompts = dict.fromkeys(each.prompt for each in transcripts)
    notes = [opened.caveat, *(prompt.contradiction() for prompt in prompts)]
    if arguments.csv and arguments.layout == "tokens":
        notes.append(unscored_note(prompts))
    if not arguments.runs and (count := len(list(_texts(opened.contents, runs=True)))):
        notes.append(f"{path.name} also holds {counted(count, 'run')}, which --runs exports.")
    for note in filter(None, notes):
        say(printable(note))
    if arguments.csv:
        table = steps_table(arguments.layout, transcripts, arguments.top)
        emit(_with_origins(table, texts), arguments.csv)
    else:
        _print(texts, arguments)


def _texts(contents: Contents, runs: bool) -> Iterator[_Text]:
    for index, workspace in sorted(contents.workspaces.items()):
        page = {"page": index + 1} if contents.lesson else {}
        if not runs:
            for each in map(transcript, workspace.history.tree.ends()):
                yield _Text(each, page, counted(len(each.picks), "step"))
            continue
        for number, experiment in enumerate(workspace.experiments, 1):
            for each, run in zip(experiment.transcripts(), experiment.runs, strict=True):
                length = counted(len(run.picks), "token") + " (cut short)" * (not run.finished)
                about = f"{length}, {run.settings.describe()}"
                yield _Text(each, page | {"experiment": number}, about)


def _with_origins(table: Table, texts: Sequence[_Text]) -> Table:
    rows = iter(table)
    yield *next(rows), *texts[0].origin
    for row in rows:
        yield *row, *texts[cast(int, row[0])].origin.values()


def _print(texts: Sequence[_Text], arguments: Namespace) -> None:
    for index, (text, origin, about) in enumerate(texts):
        facts = [f"{name} {number}" for name, number in origin.items()]
        facts += [title_of(text.prompt.model.name), about]
        name = "Run" if arguments.runs else "Branch"
        print(printable(f"{chr(10) if index else ''}{name} {index}: {', '.join(facts)}"))
        if arguments.layout == "candidates" and text.picks:
            print_candidates(text, arguments.top)
        print(printable(text.text()))
