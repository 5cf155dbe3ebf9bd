"""A saved session as a table, with no window and no model."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from smolviz.analysis.table import Row, Table, TextTable
from smolviz.analysis.tables import Layout, extended, marking_runs, steps_table, unscored_note
from smolviz.analysis.transcript import Transcript
from smolviz.errors import SmolvizError
from smolviz.formatting import counted
from smolviz.model.files.names import title_of
from smolviz.model.text.vocabulary import printable
from smolviz.session.history.tree import transcript
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.document import file_of
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.journal import Journal


class _Text(NamedTuple):
    transcript: Transcript
    origin: dict[str, int]  # its page and experiment, if it has them, counted from 1
    about: str
    start: Transcript  # what a run began from

    def title(self, kind: str, index: int) -> str:
        facts = [f"{name} {number}" for name, number in self.origin.items()]
        model = title_of(self.transcript.prompt.model.name)
        return f"{kind} {index}: {', '.join([*facts, model, self.about])}"


def saved_texts(
    path: Path, layout: Layout, top: int, runs: bool, warn: Callable[[str], object]
) -> TextTable:
    if path.is_file() and (bookmark := Journal(path).bookmark()):
        raise SmolvizError(
            f"The work of {path.name} was saved as {file_of(bookmark)}. Export that file."
        )
    opened = read(path)
    texts = list(_texts(opened.contents, runs))
    transcripts = [text.transcript for text in texts]
    if not texts:
        raise SmolvizError(f"{path.name} holds no runs. Leave out --runs to export its branches.")
    if layout == "candidates" and not any(each.picks for each in transcripts):
        raise SmolvizError(f"{path.name} holds no steps, so it has no candidates.")
    prompts = dict.fromkeys(each.prompt for each in transcripts)
    notes = [opened.caveat, *(prompt.contradiction() for prompt in prompts)]
    if not runs and (count := len(list(_texts(opened.contents, runs=True)))):
        notes.append(f"{path.name} also holds {counted(count, 'run')}, which --runs exports.")
    if any(each.response.given for each in opened.contents.workspaces.values()):
        notes.append(f"{path.name} also holds answers, which --answers exports.")
    for note in filter(None, notes):
        warn(printable(note))
    steps = steps_table(layout, transcripts, top)
    steps = extended(steps, texts[0].origin, lambda run, _: list(texts[run].origin.values()))
    if runs:
        steps = marking_runs(steps, [text.start for text in texts])

    def rows() -> Iterable[Row]:
        if layout == "tokens" and (note := unscored_note(prompts)):
            warn(note)
        return steps.stream()

    titles = [text.title("Run" if runs else "Branch", index) for index, text in enumerate(texts)]
    return TextTable(Table(steps.columns, rows), transcripts, titles)


def _texts(contents: Contents, runs: bool) -> Iterator[_Text]:
    for index, workspace in sorted(contents.workspaces.items()):
        page = {"page": index + 1} if contents.lesson else {}
        if not runs:
            for each in map(transcript, workspace.history.tree.ends()):
                yield _Text(each, page, counted(len(each.picks), "step"), each)
            continue
        for number, experiment in enumerate(workspace.experiments, 1):
            for each, run in zip(experiment.transcripts(), experiment.runs, strict=True):
                length = counted(len(run.picks), "token") + " (cut short)" * (not run.finished)
                about = f"{length}, {run.settings.describe()}"
                yield _Text(each, page | {"experiment": number}, about, experiment.start)
