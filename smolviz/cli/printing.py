"""Results, printed for a person to read."""

import itertools
from collections.abc import Container, Sequence
from typing import Any

from smolviz.analysis.table import TextTable
from smolviz.analysis.tables import Layout
from smolviz.analysis.transcript import Transcript
from smolviz.formatting import aligned, percent
from smolviz.model.text.vocabulary import printable

_HEADINGS = "step", "token", "chance", "model's own"


def print_columns(rows: Sequence[Sequence[str]], left: Container[int]) -> None:
    print(*aligned(rows, left), sep="\n")


def print_texts(table: TextTable, layout: Layout) -> None:
    """Each text, under its candidates or, if it stands alone, its steps."""
    rows = table if layout == "candidates" else []
    candidates = {run: list(own) for run, own in itertools.groupby(rows, lambda row: row["run"])}
    for index, text in enumerate(table.transcripts):
        if table.titles:
            print(printable("\n" * bool(index) + table.titles[index]))
        if index in candidates:
            _print_candidates(candidates[index], len(text.prompt.tokens))
        elif not table.titles:
            _print_steps(text)
        print(printable(text.text()))


def _print_steps(text: Transcript) -> None:
    label, lines = text.prompt.model.vocabulary.label, [(*_HEADINGS, "rank")]
    for number, pick in enumerate(text.picks, 1):
        chances = percent(pick.probability), percent(pick.score.probability)
        lines.append((str(number), label(pick.token), *chances, f"{pick.score.rank:,}"))
    print_columns(lines, left=[1])
    print()


def _print_candidates(rows: Sequence[dict[str, Any]], first: int) -> None:
    lines = [(*_HEADINGS, "")]
    for row in rows:
        step, name = str(row["position"] - first + 1), row["token"] or "others"
        chances = percent(row["sampling_probability"]), percent(row["model_probability"])
        lines.append((step, name, *chances, "picked" * row["picked"]))
    print_columns(lines, left=[1, 4])
    print()
