"""Writing tables from the window."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from smolviz.analysis.tables import (
    Layout,
    Separators,
    Table,
    save_table,
    steps_table,
    unscored_note,
    upcoming_table,
)
from smolviz.errors import SmolvizError
from smolviz.sampling.draw import shortlist
from smolviz.session.history.tree import Prompt, Transcript
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread


class _Export(NamedTuple):
    table: Table
    path: Path
    separators: Separators
    prompts: Sequence[Prompt]


class Exports:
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
        scoring = [
            predictor.score(prompt.tokens, prompt.scores)
            for export in self._waiting
            for prompt in dict.fromkeys(export.prompts)
            if predictor and prompt.unscored and predictor.model.is_revision(prompt.model.revision)
        ]
        if scoring:
            session.notices.show("scoring", f"Scoring the prompt for {path.name}…", "status")
            session.worker.submit("export", itertools.chain(*scoring), on_end=self._write_waiting)
        else:
            self._write_waiting()

    def _write_waiting(self) -> None:
        self._session.notices.clear("scoring")
        while self._waiting:
            table, path, separators, prompts = self._waiting.pop(0)
            report = partial(self._report, path, unscored_note(prompts))
            self._disk.run("export", partial(save_table, table, path, separators), report)

    def _report(self, path: Path, note: str, _: None) -> None:
        text = f"Exported {path.name}. {note}" if note else f"Exported {path.name}"
        self._session.notices.show("export", text, "caveat" if note else "confirmation")
