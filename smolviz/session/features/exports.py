"""Writing tables from the window."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from smolviz.analysis.csv_output import Separators, save_table
from smolviz.analysis.score import score
from smolviz.analysis.table import Table
from smolviz.analysis.tables import Layout, steps_table, unscored_note, upcoming_table
from smolviz.analysis.transcript import Prompt, Scored, Transcript
from smolviz.errors import SmolvizError
from smolviz.sampling.records import shortlist
from smolviz.session.events import Change
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread
from smolviz.session.threads.worker import without_progress


class _Export(NamedTuple):
    table: Table
    path: Path
    separators: Separators
    prompts: Sequence[Prompt]


class Exports:
    """Writes tables on the disk's thread, once their prompts are scored."""

    def __init__(self, session: Session, disk: DiskThread) -> None:
        self._session = session
        self._disk = disk
        self._waiting: list[_Export] = []

    def unwritten(self) -> list[str]:
        return [
            f"{export.path.name} is not written yet, because its prompt is still being scored."
            for export in self._waiting
        ]

    def table_of(self, layout: Layout, runs: Sequence[Transcript]) -> Table:
        """With no step to list candidates for, they are the bars on screen."""
        session, top = self._session, self._session.view.bars
        if layout == "tokens" or any(run.picks for run in runs):
            return steps_table(layout, runs, top)
        distribution = session.distribution
        if not distribution or all(run.prompt is not session.history.prompt for run in runs):
            raise SmolvizError("There are no candidates to export: no token has been picked yet.")
        rows = shortlist(distribution, top, session.watched).rows(top, session.watched)
        return upcoming_table(
            session.vocabulary, len(session.history.context), rows, session.settings
        )

    def write(
        self, table: Table, path: Path, separators: Separators, prompts: Sequence[Prompt] = ()
    ) -> None:
        """Write a table, once the prompts that it shows have been scored."""
        session, predictor = self._session, self._session.models.predictor
        session.notices.clear("export")
        self._waiting.append(_Export(table, path, separators, prompts))
        jobs = [
            zip(itertools.repeat(prompt), without_progress(score(predictor.model.engine, prompt)))
            for export in self._waiting
            for prompt in dict.fromkeys(export.prompts)
            if predictor and prompt.unscored and predictor.model.is_revision(prompt.model.revision)
        ]
        if jobs:
            session.notices.show("scoring", f"Scoring the prompt for {path.name}…", "status")
            scores = ((prompt, item) if item else None for prompt, item in itertools.chain(*jobs))
            session.worker.submit("export", scores, self._add_scores, self._write_waiting)
        else:
            self._write_waiting()

    def _add_scores(self, result: tuple[Prompt, Scored]) -> None:
        prompt, scored = result
        prompt.add(scored)
        self._session.emit(Change.SCORES)

    def _write_waiting(self) -> None:
        self._session.notices.clear("scoring")
        while self._waiting:
            table, path, separators, prompts = self._waiting.pop(0)
            report = partial(self._report, path, unscored_note(prompts))
            self._disk.run("export", partial(save_table, table, path, separators), report)

    def _report(self, path: Path, note: str, _: None) -> None:
        text = f"Exported {path.name}. {note}" if note else f"Exported {path.name}"
        self._session.notices.show("export", text, "caveat" if note else "confirmation")
